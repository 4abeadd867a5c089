"""The explorer: one page, which is either a file with its data inside or a panel that asks the server."""
