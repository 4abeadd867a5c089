"""Listing, reading and writing files, and reading their history from git."""
