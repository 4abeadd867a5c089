"""A prompt's structure: prose and code, sections, strings and messages."""
