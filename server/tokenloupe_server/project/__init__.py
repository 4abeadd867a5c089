"""Settings, and finding, reading and writing files."""
