import sys

from tokenloupe_server.cli import main

sys.exit(main())
