import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.editors.workbench import workbench
from tests.support import ROOT, count

EXAMPLE = (ROOT / "examples" / "support.prompt.md").read_text(encoding="utf-8")
PROMPT = "You are a careful assistant. Answer every question in one sentence.\n"
INSTALLING = 400_000


@pytest.fixture(scope="module")
def window(browser, tmp_path_factory):
    """No server path is set, so the extension installs its own."""
    folder = tmp_path_factory.mktemp("prompts")
    (folder / "support.prompt.md").write_text(EXAMPLE, encoding="utf-8")
    for arguments in ("init", "add .", "-c user.name=t -c user.email=t@example.org commit -m first"):
        subprocess.run(["git", *arguments.split()], cwd=folder, check=True, capture_output=True)
    with workbench(browser, tmp_path_factory.mktemp("profile"), folder) as opened:
        opened.open("support.prompt.md")
        expect(opened.page.locator(".notification-toast")).to_contain_text("Setting up Tokenloupe")
        expect(opened.hints.first).to_be_visible(timeout=INSTALLING)
        yield opened


@pytest.fixture
def code(window, snap, request):
    yield window
    snap(window.page, f"after-{request.node.name}")
    window.page.keyboard.press("Escape")
    (window.folder / "tokenloupe.toml").unlink(missing_ok=True)
    window.close_all()


def test_hints_hover_and_a_fix(code, snap):
    code.open("support.prompt.md")
    expect(code.hints.first).to_have_text("4 tok")
    expect(code.status).to_have_text(f"{count(EXAMPLE)} tokens · o200k_base")
    expect(code.page.locator(".squiggly-info")).to_have_count(2)

    code.go_to(10, 59)
    code.hover("in 3 tokens")
    snap(code.page, "hover")
    code.page.keyboard.press("Escape")

    code.go_to(8, 24)
    fix = code.page.locator(".action-widget .monaco-list-row.focused", has_text="Use one space (saves 1 token)")
    code.until(fix, lambda: code.page.keyboard.press("Control+."))
    code.page.keyboard.press("Enter")
    expect(code.page.locator(".squiggly-info")).to_have_count(1)
    expect(code.status).to_contain_text(f"{count(EXAMPLE) - 1} tokens (−1)")


def test_typing_selecting_and_switching(code, snap):
    code.open("typed.txt", "Tokenization")
    expect(code.hints).to_have_text(["2 tok"])
    code.page.keyboard.press("End")
    code.page.keyboard.type(" in 2026")
    expect(code.hints).to_have_text(["6 tok"])
    expect(code.status).to_contain_text("6 tokens")
    code.page.keyboard.press("Control+Shift+ArrowLeft")
    expect(code.status).to_contain_text("2 of 6 tokens")

    code.status.click()
    expect(code.page.locator(".quick-input-list")).to_contain_text("WordPiece")
    snap(code.page, "picker")
    code.pick("wordpiece")
    expect(code.hints).to_have_text(["5 tok"])
    expect(code.status).to_contain_text("bert-base-uncased (switched)")

    (crashed,) = code.servers()
    crashed.kill()
    code.line("Tokenization").click()
    code.page.keyboard.press("End")
    code.page.keyboard.type(" and on")
    expect(code.hints).to_have_text(["7 tok"])

    code.status.click()
    code.pick("As configured")
    expect(code.hints).to_have_text(["8 tok"])
    code.run("Tokenloupe: Toggle Hints")
    expect(code.hints).to_have_count(0)
    code.run("Tokenloupe: Toggle Hints")
    expect(code.hints).to_have_count(1)


def test_sections_a_budget_and_fix_all(code, snap):
    code.open("support.prompt.md")
    expect(code.lenses.first).to_contain_text(f"{count(EXAMPLE)} tokens in all")
    expect(code.lenses.nth(1)).to_have_text(re.compile(r"\d+\stokens\s·\s\d+%"))
    budget = code.folder / "tokenloupe.toml"
    budget.write_text(f'[[files]]\nmatch = ["support.*"]\ntokenizer = "gpt-4o"\nbudget = {count(EXAMPLE) - 3}\n')
    expect(code.page.locator(".squiggly-error")).to_have_count(1)
    expect(code.status).to_contain_text("103% of budget · o200k_base (tokenloupe.toml)")
    snap(code.page, "budget")
    code.until(code.line("| Express | 1 | 12 € |"), lambda: code.run("Fix All"))
    expect(code.page.locator(".squiggly-error")).to_have_count(0)


def test_hints_are_toggled_where_they_are_set(code):
    settings = code.folder / ".vscode" / "settings.json"
    code.open("toggled.txt", "Tokenization")
    expect(code.hints).to_have_count(1)
    settings.parent.mkdir()
    settings.write_text('{"[plaintext]": {"tokenloupe.hints": false}}')
    expect(code.hints).to_have_count(0)
    code.run("Tokenloupe: Toggle Hints")
    expect(code.hints).to_have_count(1)
    assert json.loads(settings.read_text()) == {"[plaintext]": {"tokenloupe.hints": True}}


def test_colours_reach_every_editor_in_sight(code):
    coloured = code.page.locator(".editor-group-container").filter(has=code.colours)
    code.open("coloured.txt", "Tokenization")
    expect(code.hints).to_have_count(1)
    code.run("Tokenloupe: Toggle Token Colours")
    expect(coloured).to_have_count(1)
    code.run("View: Split Editor Right")
    expect(coloured).to_have_count(2)
    code.run("Tokenloupe: Toggle Token Colours")
    expect(coloured).to_have_count(0)


def test_a_prompt_inside_python(code):
    code.open("agent.py", f'import os\n\nSYSTEM = {PROMPT!r}\nTASK = f"{PROMPT.strip()} {{os.name}}"\n')
    expect(code.hints).to_have_text([f"{count(PROMPT)} tok", f"{count(PROMPT.strip() + ' ')} tok + 1 placeholder"])


def test_a_chat_file(code):
    code.open("chat.json", json.dumps([{"role": "user", "content": PROMPT}], indent=2))
    expect(code.lenses).to_contain_text(f"As a chat: {count(PROMPT) + 7} tokens")
    expect(code.line("content")).to_contain_text(f"{count(PROMPT)} as sent")


def test_notebook_cells(code):
    cells = [
        {"cell_type": "markdown", "metadata": {}, "source": ["Be brief"]},
        {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None, "source": [f"x = {PROMPT!r}"]},
    ]
    notebook = {"cells": cells, "metadata": {"language_info": {"name": "python"}}, "nbformat": 4, "nbformat_minor": 2}
    code.open("cells.ipynb", json.dumps(notebook))
    expect(code.hints).to_have_text([f"{count(PROMPT)} tok"])
    code.page.keyboard.press("Enter")
    expect(code.line("Be brief")).to_contain_text("2 tok")


def test_the_panel_follows_the_editor(code, snap):
    code.open("support.prompt.md")
    expect(code.hints.first).to_be_visible()
    code.run("Tokenloupe: Toggle Token Colours")
    code.run("Tokenloupe: Open Explorer")
    expect(code.panel.locator(".chip")).to_have_count(count(EXAMPLE))
    expect(code.colours.first).to_be_attached()
    code.run("Tokenloupe: Toggle Token Colours")
    code.go_to(1, 1)
    code.page.keyboard.type("Hello ")
    expect(code.panel.locator(".chip").first).to_have_text("Hello")

    code.panel.locator(".chip").filter(has_text="bicycle").click()
    expect(code.panel.locator("#inspector")).to_contain_text("Ġbicycle")
    expect(code.page.locator(".selected-text").first).to_be_attached()
    code.tabs.first.click()
    expect(code.page.locator('[id="status.editor.selection"]')).to_contain_text("(8 selected)")
    snap(code.page, "panel")

    code.line("Quote prices").click()
    code.go_to(9, 35)
    code.hover("Show the steps")
    code.page.locator(".monaco-hover a").filter(has_text="Show the steps").click()
    expect(code.panel.locator('.chip[aria-pressed="true"]')).to_contain_text("Fahrrad")
    snap(code.page, "panel-steps")

    code.line("Quote prices").click()
    code.go_to(1, 1)
    code.page.keyboard.press("Shift+End")
    expect(code.panel.locator("h1")).to_contain_text("Selection in")
    code.run("Tokenloupe: Copy Statistics")
    expect(code.page.locator(".statusbar")).to_contain_text("copied")
    assert "Characters: 25" in code.page.evaluate("navigator.clipboard.readText()")


def test_an_untrusted_workspace_chooses_nothing(browser, tmp_path):
    folder = tmp_path / "cloned"
    (folder / ".vscode").mkdir(parents=True)
    (folder / ".vscode" / "settings.json").write_text(
        '{"tokenloupe.serverPath": "./x", "tokenloupe.tokenizer": "bytes"}'
    )
    (folder / "tokenloupe.toml").write_text('tokenizer = "./theirs.json"')
    (folder / "a.md").write_text("Tokenization")
    installed = shutil.which("tokenloupe", path=Path(sys.executable).parent)
    with workbench(browser, tmp_path, folder, {"tokenloupe.serverPath": installed}, trusted=False) as code:
        code.open("a.md")
        expect(code.hints).to_have_text(["2 tok"])
        expect(code.page.locator(".notification-toast")).to_contain_text("ignored in an untrusted workspace")


def test_a_missing_python_says_what_to_do(browser, tmp_path):
    folder = tmp_path / "prompts"
    folder.mkdir()
    (folder / "a.md").touch()
    # VSCODE_CLI keeps VS Code from asking a login shell for its PATH.
    with workbench(browser, tmp_path, folder, environment={"PATH": str(folder), "VSCODE_CLI": "1"}) as code:
        code.open("a.md")
        expect(code.page.locator(".notifications-toasts")).to_contain_text("Install Python from python.org")
