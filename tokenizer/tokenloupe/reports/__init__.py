"""Answers to questions about tokens, as plain frozen data."""
