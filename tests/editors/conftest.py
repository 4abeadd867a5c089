import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.editors.workbench import EXAMPLE, workbench
from tests.support import absent


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome") or absent("Chromium is not on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


@pytest.fixture(scope="session")
def snap():
    """Return a function that saves a screenshot, if TOKENLOUPE_SCREENSHOTS names a folder for them."""

    def save(page, name):
        if folder := os.environ.get("TOKENLOUPE_SCREENSHOTS"):
            page.wait_for_timeout(600)
            page.screenshot(path=Path(folder) / f"{name}.png")

    return save


@pytest.fixture(scope="module")
def window(browser, tmp_path_factory):
    """Open VS Code on a git repository that holds the example prompt."""
    folder = tmp_path_factory.mktemp("prompts")
    (folder / "support.prompt.md").write_text(EXAMPLE, encoding="utf-8")
    for arguments in ("init", "add .", "-c user.name=t -c user.email=t@example.org commit -m first"):
        subprocess.run(["git", *arguments.split()], cwd=folder, check=True, capture_output=True)
    with workbench(browser, tmp_path_factory.mktemp("profile"), folder) as opened:
        opened.open("support.prompt.md")
        expect(opened.hints.first).to_be_visible(timeout=90_000)
        opened.close_all()
        yield opened


@pytest.fixture
def code(window, snap, request):
    """Give a test the window, and afterwards remove the test's files and close its tabs."""
    yield window
    snap(window.page, f"after-{request.node.name}")
    window.page.keyboard.press("Escape")
    window.close_all()
    subprocess.run(["git", "clean", "-dfq"], cwd=window.folder, check=True)
