"""Terraform, evaluated as far as its files go. No provider, state or program is run or read."""
