"""Reads AWS once for a whole organization, and writes the reading where its clusters find it."""
