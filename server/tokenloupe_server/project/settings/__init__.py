"""The settings model, and which settings hold for a file."""
