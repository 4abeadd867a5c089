"""Turns the answers of `analysis` into what people and programs read: JSON, terminal text, labels and pages."""
