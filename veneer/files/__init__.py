"""Bytes into values: YAML, settings, prices and scrapes."""
