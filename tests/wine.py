"""A pytest plugin for `make test-windows`, which skips a test at the moment that it needs what Wine lacks."""

import sys

import pytest


def skip_what_wine_lacks(event, arguments):
    if event == "subprocess.Popen" and str(arguments[1]).startswith("git "):
        pytest.skip("there is no git for Windows under Wine")
    if event == "os.symlink":
        pytest.skip("Wine makes no symbolic links")


def pytest_configure():
    sys.addaudithook(skip_what_wine_lacks)
