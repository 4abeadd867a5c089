"""What coding agents load, counted: the report, its findings, and what an editor shows of it."""
