"""Runs the command line as `python -m tokenloupe_server`."""

import sys

from tokenloupe_server.cli import main

if __name__ == "__main__":
    sys.exit(main())
