"""The language server and the command line. Nothing here is a public Python API."""
