"""The structure of a file: Markdown, templates, and the strings in code."""
