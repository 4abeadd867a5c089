"""The language server and the command line. Nothing here is a public Python API."""

VERSION = "0.1.0"
