import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import absent


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome") or absent("Chromium is not on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


@pytest.fixture(scope="session")
def snap():
    """Saves a screenshot, if TOKENLOUPE_SCREENSHOTS names a folder for them."""

    def save(page, name):
        if folder := os.environ.get("TOKENLOUPE_SCREENSHOTS"):
            page.wait_for_timeout(600)
            page.screenshot(path=Path(folder) / f"{name}.png")

    return save
