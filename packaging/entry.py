"""The start of the frozen `tokenloupe` program, which also stands in for Python in the processes that it starts."""

import multiprocessing
import os
import sys

# These are the arguments with which requests/template.py starts `sys.executable`.
SANDBOX_ARGUMENTS = ["-P", "-m", "tokenloupe.requests.sandbox"]


def restore_library_path() -> None:
    """Keep the bundled libraries away from other programs, such as git, which need the system's own."""
    os.environ.pop("LD_LIBRARY_PATH", None)
    if "LD_LIBRARY_PATH_ORIG" in os.environ:
        os.environ["LD_LIBRARY_PATH"] = os.environ.pop("LD_LIBRARY_PATH_ORIG")
    # Another copy of this program must then find the bundled libraries for itself.
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"


def main() -> int:
    """Run as a worker process, as the sandbox of a chat template, or as the command line."""
    if sys.platform == "linux":
        restore_library_path()
    multiprocessing.freeze_support()
    if sys.argv[1:] == SANDBOX_ARGUMENTS:
        from tokenloupe.requests import sandbox

        sandbox.main()
        return 0

    from tokenloupe_server import cli

    return cli.main()


if __name__ == "__main__":
    sys.exit(main())
