"""What is true of a project before anything is counted: its files, its history, its settings, and each file's role."""
