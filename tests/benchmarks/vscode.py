"""How long the total of a large file takes to appear in real VS Code. It needs code-server, Chromium and the .vsix."""

import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.benchmarks.documents import prose
from tests.editors.workbench import workbench
from tests.support import COMMAND, count

ROUNDS = 3
SETTLING_MILLISECONDS = 5000
TIMEOUT_MILLISECONDS = 120_000


def total_in_vscode():
    """The time from a click on a 10 MB Markdown file to its total in the status bar, as a ratio to `count`."""
    text = prose(10**7)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary, "project")
        folder.mkdir()
        (folder / "small.md").write_text("Tokenization")
        # VS Code keeps a closed file in memory, so each round opens another.
        paths = [folder / f"large-{number}.md" for number in range(ROUNDS)]
        for path in paths:
            path.write_text(text, encoding="utf-8")
        on_command_line = statistics.median(seconds_to_count(path) for path in paths)

        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            with workbench(browser, Path(temporary, "profile"), folder) as code:
                total = f"{count(text):,} tokens"
                in_editor = statistics.median(seconds_to_total(code, path.name, total) for path in paths)
    ratio = in_editor / on_command_line
    print(f"The total of 10 MB in VS Code: {ratio:.2f} times a `count` of {on_command_line:.2f} s.")


def seconds_to_count(path):
    began = time.perf_counter()
    subprocess.run([*COMMAND, "count", path], check=True, capture_output=True)
    return time.perf_counter() - began


def seconds_to_total(code, name, total):
    code.open("small.md")
    expect(code.status).to_contain_text("2 tokens", timeout=TIMEOUT_MILLISECONDS)
    code.page.wait_for_timeout(SETTLING_MILLISECONDS)

    began = time.perf_counter()
    code.file_row(name).dblclick()
    # This looks at every frame, where `expect` would wait up to a second between looks.
    is_shown = "total => document.querySelector('.statusbar').textContent.includes(total)"
    code.page.wait_for_function(is_shown, arg=total, timeout=TIMEOUT_MILLISECONDS)
    seconds = time.perf_counter() - began

    expect(code.line("##").first).to_be_visible(timeout=TIMEOUT_MILLISECONDS)
    code.close_all()
    return seconds
