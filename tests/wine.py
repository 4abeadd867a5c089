"""A pytest plugin for `make test-windows`, which deals with what Wine lacks."""

import _winapi
import sys

import pytest


def skip_what_wine_lacks(event, arguments):
    if event == "subprocess.Popen" and str(arguments[1]).startswith("git "):
        pytest.skip("there is no git for Windows under Wine")
    # pytest tries to link "…current" to each temporary folder, and does without.
    if event == "os.symlink" and not str(arguments[1]).endswith("current"):
        pytest.skip("Wine makes no symbolic links")


def pytest_configure():
    sys.addaudithook(skip_what_wine_lacks)
    del _winapi.CopyFile2  # Wine 8 crashes on it, and shutil copies files another way without it
