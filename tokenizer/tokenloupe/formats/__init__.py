"""Reads a model's own files into an engine, with the model's chat template and context window."""
