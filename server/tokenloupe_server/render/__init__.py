"""From data to what people and programs read: hovers, JSON, terminal output and the explorer page."""
