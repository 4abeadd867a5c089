"""How the extension finds its server, in real VS Code with no Python on the path."""

import json
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.editors.workbench import workbench
from tests.frozen import CHAT, run_alone, write_many_prompts, write_model


def write_server(path):
    """Write a working `tokenloupe`. Return the file that it creates whenever it is run."""
    marker = path.with_name("was-run")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'#!/bin/sh\n: >"{marker}"\nexec "{sys.executable}" -m tokenloupe_server "$@"\n')
    path.chmod(0o755)
    return marker


def bare_environment(root):
    # VSCODE_CLI keeps VS Code from asking a login shell for its PATH.
    return {"PATH": f"{root}/project/bin:{root}/bin", "HOME": str(root / "home"), "VSCODE_CLI": "1"}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("machine")
    (folder / "home").mkdir()
    (folder / "project" / ".vscode").mkdir(parents=True)
    (folder / "project" / "a.md").write_text("Tokenization")
    return folder


@pytest.fixture(scope="module")
def window(browser, root):
    with workbench(browser, root / "profile", root / "project", environment=bare_environment(root)) as opened:
        yield opened


@pytest.fixture
def bundled(window, root):
    """The program as VS Code installed it."""
    (program,) = (root / "profile" / "extensions").glob("*/bundled/tokenloupe")
    return program


@pytest.fixture
def code(window):
    window.open("a.md")
    window.page.mouse.move(640, 500)  # the tooltip of the file would cover the next one
    expect(window.hints).to_have_text(["2 tok"], timeout=90_000)
    yield window
    window.close_all()
    window.run("Notifications: Clear All Notifications")
    configure(window)


def configure(code, **settings):
    named = {f"tokenloupe.{name}": value for name, value in settings.items()}
    (code.folder / ".vscode" / "settings.json").write_text(json.dumps(named))


def wait_for(code, marker):
    """Wait until the server that leaves this marker has started, and has given hints."""
    for _ in range(600):
        if marker.exists():
            break
        code.page.wait_for_timeout(100)
    assert marker.exists()
    expect(code.hints).to_have_text(["2 tok"])


def test_an_untrusted_folder_cannot_supply_the_server(browser, tmp_path):
    marker = write_server(tmp_path / "project" / "bin" / "tokenloupe")
    (tmp_path / "project" / "a.md").write_text("Tokenization")
    settings = {"tokenloupe.serverPath": "${workspaceFolder}/bin/tokenloupe"}
    with workbench(browser, tmp_path / "profile", tmp_path / "project", settings, trusted=False) as code:
        code.open("a.md")
        expect(code.hints).to_have_text(["2 tok"], timeout=90_000)
    assert not marker.exists()


def test_the_bundled_server_runs(code, bundled):
    assert [Path(server.exe()) for server in code.servers()] == [bundled]


@pytest.mark.skipif(sys.version_info < (3, 12), reason="the estimates need Python 3.12")
def test_it_estimates_for_claude_and_accepts_a_python_path(code):
    configure(code, tokenizer="claude")
    expect(code.hints).to_contain_text(["≈"])


def test_it_renders_a_chat_template(code, root):
    total = write_model(root / "model")
    configure(code, tokenizer=str(root / "model"))
    code.open("chat.json", CHAT)
    expect(code.lenses.first).to_contain_text(f" {total} tokens")


def test_it_shares_a_folder_among_worker_processes(bundled, tmp_path):
    files = write_many_prompts(tmp_path / "prompts")
    done = run_alone(bundled, "check", "prompts", "--format", "json", cwd=tmp_path)
    assert [finding["rule"] for finding in json.loads(done.stdout)["findings"]] == ["double-space"] * files


@pytest.mark.parametrize(("variable", "folder"), [("~", "home"), ("${workspaceFolder}", "project")])
def test_the_server_path_is_expanded(code, root, variable, folder):
    marker = write_server(root / folder / "my tools" / "tokenloupe")
    configure(code, serverPath=f"{variable}/my tools/tokenloupe")
    wait_for(code, marker)


def test_a_wrong_server_path_says_what_to_do(code, root):
    configure(code, serverPath="~/nothing")
    message = f"{root}/home/nothing is missing or does not run. Correct the setting tokenloupe.serverPath"
    expect(code.page.locator(".notification-toast")).to_contain_text([message])
    expect(code.page.locator(".notification-toast")).to_have_count(1)


def test_where_it_cannot_run_one_on_the_path_is_used_but_never_the_projects(code, root, bundled):
    projects_marker = write_server(root / "project" / "bin" / "tokenloupe")
    bundled.chmod(0o644)
    try:
        code.run("Tokenloupe: Restart Server")
        expect(code.page.locator(".notification-toast")).to_contain_text(["put tokenloupe on your PATH"])
        expect(code.page.locator(".notification-toast")).to_have_count(1)

        marker = write_server(root / "bin" / "tokenloupe")
        code.page.get_by_role("button", name="Try Again").click()
        wait_for(code, marker)
        assert not projects_marker.exists()
    finally:
        bundled.chmod(0o755)
