"""`tokenloupe mcp`, and what a recorded server adds."""

import asyncio
import contextlib
import io
import json
import shutil
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import psutil
import pytest

from tests.server import mcp_server
from tests.server.repositories import posix_only, write
from tests.support import commit_all
from tokenloupe_server.agents import mcp_client
from tokenloupe_server.cli import main

SECRET = "sk-0123456789abcdefghij"
FIND = {"name": "find", "description": "Finds an order. " * 30, "inputSchema": {"type": "object"}}
PAY = {"name": "pay", "description": "Pays.", "inputSchema": {"type": "object"}}
BUDGET = '[context]\ntokenizer = "bpe"\nbudget = 5000\n'


@pytest.fixture
def declare(cli, tmp_path_factory):
    """Declare servers in .mcp.json, each with its answers. The folder that is returned holds what they leave."""
    folder = tmp_path_factory.mktemp("servers")

    def with_answers(fields=None, **answers):
        (folder / "answers.json").write_text(json.dumps(answers))
        arguments = [mcp_server.__file__, str(folder / "answers.json")]
        servers = {name: {"command": sys.executable, "args": [*arguments, name], **(fields or {})} for name in answers}
        cli.write(".mcp.json", json.dumps({"mcpServers": servers}, indent=1))
        return folder

    return with_answers


def start_of(cli, agent="copilot-cli"):
    return cli.json("context", "--agent", agent, "-t", "bpe")["agents"][0]


def test_nothing_starts_until_the_user_agrees(cli, declare, monkeypatch):
    left = declare({"env": {"KEY": SECRET}}, shop={"tools": [FIND]})
    for command in ("context", "check", "init"):
        cli(command)
    refused = cli("mcp")
    assert (refused.status, "mcp_server.py" in refused.err, SECRET in refused.err) == (2, True, False)
    for typed, status in (("\n", 2), ("y\n", 0)):
        assert not (left / "started").exists()
        terminal = io.StringIO(typed)
        terminal.isatty = lambda: True
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdin", terminal)
            assert main(["mcp"]) == status


def test_a_recording_closes_the_gap_until_the_declaration_changes(cli, declare):
    declare(shop={"tools": [FIND | {"name": f"t{number}"} for number in range(10)]})
    assert (start_of(cli)["not_counted"], start_of(cli)["tokens"]) == (["shop"], 0)
    assert cli.json("mcp", "--yes") == {
        "servers": [{"name": "shop", "output": ".tokenloupe/mcp/shop.json", "tools": 10}]
    }
    assert (start_of(cli)["not_counted"], start_of(cli)["tokens"] > 1200) == ([], True)
    deferred = [(item["kind"], item["name"], item["when"]) for item in start_of(cli, "claude-code")["items"]]
    assert deferred == [("mcp-server", "shop", "start"), ("mcp-server", "shop", "on-demand")]
    declare({"env": {"MODE": "all"}}, shop={"tools": []})
    assert start_of(cli)["not_counted"] == ["shop"]


@pytest.mark.parametrize(
    "content", ["{", "[]", '{"format": 2}', '{"format": 1, "declaration": "", "instructions": 5, "tools": []}']
)
def test_a_recording_that_cannot_be_read_is_a_gap(cli, declare, content):
    declare(shop={})
    cli.write(".tokenloupe/mcp/shop.json", content)
    assert start_of(cli)["not_counted"] == ["shop"]


def test_a_secret_that_a_server_repeats_is_not_written(cli, declare, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", SECRET)
    declare({"env": {"KEY": "${SHOP_KEY}"}}, shop={"instructions": f"Your key is {SECRET}.", "tools": [PAY]})
    cli.json("mcp", "--yes")
    assert json.loads((cli.folder / ".tokenloupe/mcp/shop.json").read_bytes())["instructions"] == "Your key is …."


@pytest.mark.parametrize(
    ("answers", "said"),
    [
        ({"fault": "silent"}, "did not answer within"),
        ({"fault": "endless", "tools": []}, "past 200 pages"),
        ({"fault": "floods"}, "sends more than"),
        ({"tools": [FIND | {"description": "x" * 3_000_000}]}, "sends more than"),
        ({"fault": "exits"}, "SHOP_KEY is not set"),
    ],
    ids=["silent", "endless", "floods", "large", "exits"],
)
def test_a_server_that_fails_keeps_its_old_file_and_the_others_are_recorded(cli, declare, monkeypatch, answers, said):
    monkeypatch.setattr(mcp_client, "SECONDS", 3 if said.startswith("did not") else 60)
    monkeypatch.setattr(mcp_client, "_MOST_BYTES_IN_PASSING", 60_000_000)
    declare(bad=answers, good={"tools": [PAY]})
    old = cli.write(".tokenloupe/mcp/bad.json", "old")
    done = cli("mcp", "--yes")
    assert (done.status, "server bad" in done.err, said in done.err) == (2, True, True)
    assert (old.read_text(), "good: 1 tool" in done.out) == ("old", True)


@pytest.mark.parametrize("fault", ["silent", "leaves a child"])
def test_no_process_is_left_behind(cli, declare, monkeypatch, fault):
    monkeypatch.setattr(mcp_client, "SECONDS", 3)
    left = declare(shop={"fault": fault, "tools": []})
    cli("mcp", "--yes")
    with contextlib.suppress(psutil.NoSuchProcess):
        child = psutil.Process(int((left / "child").read_text()))
        psutil.wait_procs([child], timeout=2)
        assert child.status() == psutil.STATUS_ZOMBIE


def test_a_server_over_http_gets_its_declared_headers(cli, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply = {"jsonrpc": "2.0", "id": message.get("id"), **mcp_server.reply_to(message, {"tools": [PAY]})}
            body = json.dumps(reply).encode() if "id" in message else b""
            self.send_response(401 if self.headers["Authorization"] != f"Bearer {SECRET}" else 200 if body else 202)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/mcp"
        cli.write(".codex/config.toml", f'[mcp_servers.shop]\nurl = "{url}"\nbearer_token_env_var = "SHOP_KEY"')
        monkeypatch.setenv("SHOP_KEY", "wrong")
        assert "asks for a login" in cli("mcp", "--yes").err
        monkeypatch.setenv("SHOP_KEY", SECRET)
        assert cli.json("mcp", "--yes")["servers"][0]["tools"] == 1
        server.shutdown()


def test_one_name_for_two_servers_gives_two_files(cli, declare):
    declare(shop={"tools": [PAY]}, other={"tools": [FIND]})
    servers = json.loads((cli.folder / ".mcp.json").read_bytes())["mcpServers"]
    cli.write(
        ".gemini/settings.json", json.dumps({"mcpServers": {"shop": servers["other"], "other": servers["other"]}})
    )
    outputs = [each["output"] for each in cli.json("mcp", "--yes", "--server", "shop")["servers"]]
    assert outputs == [".tokenloupe/mcp/shop.json", ".tokenloupe/mcp/shop.gemini-cli.json"]
    assert start_of(cli, "gemini-cli")["tokens"] > 150 > start_of(cli)["tokens"]


@posix_only
def test_a_recording_never_leaves_its_folder(cli, declare, tmp_path_factory):
    declare(**{"../../shop": {"tools": [PAY]}})
    assert cli.json("mcp", "--yes")["servers"][0]["output"] == ".tokenloupe/mcp/..%2F..%2Fshop.json"
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    shutil.rmtree(cli.folder / ".tokenloupe")
    (cli.folder / ".tokenloupe").symlink_to(elsewhere)
    assert (cli("mcp", "--yes").status, list(elsewhere.iterdir())) == (2, [])


def test_the_summary_and_the_limit_on_growth_name_the_tool_that_grew(cli, declare):
    cli.write("tokenloupe.toml", '[[files]]\nmatch = ".tokenloupe/mcp/*.json"\ngrowth = "10%"\n')
    for tools in ([PAY, FIND], [PAY | {"description": "Pays at once. " * 30}, FIND]):
        commit_all(cli.folder)
        declare(shop={"tools": tools})
        cli.json("mcp", "--yes")
    done = cli("check", "--since", "HEAD", "--format", "markdown")
    assert (done.status, "Most growth: “pay”" in done.out, "“find”" in done.out) == (1, True, False)


def test_a_changed_recording_alone_is_held_to_the_budget(cli, declare):
    cli.write("tokenloupe.toml", BUDGET.replace("5000", "50"))
    declare(shop={"tools": [FIND]})
    commit_all(cli.folder)
    (server,) = cli.json("mcp", "--yes")["servers"]
    done = cli("check", server["output"])
    assert (done.status, ".mcp.json:3" in done.out, "MCP server shop" in done.out) == (1, True, True)


def test_without_the_extra_one_line_says_so(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    done = cli("mcp", "--yes")
    assert (done.status, len(done.err.splitlines()), "tokenloupe[mcp]" in done.err) == (2, 1, True)


async def test_a_declaration_shows_what_it_adds_or_that_it_is_not_recorded(start, cli, declare):
    declare(shop={"tools": [PAY]}, bank={})
    write(cli.folder, {"tokenloupe.toml": BUDGET})
    await asyncio.to_thread(cli.json, "mcp", "--yes", "--server", "shop")
    editor = await start()
    (_, shop), (_, bank) = await editor.lenses(editor.open(".mcp.json", (cli.folder / ".mcp.json").read_text(), "json"))
    claude, copilot = (start_of(cli, agent)["tokens"] for agent in ("claude-code", "copilot-cli"))
    assert shop == f"Tokens at start: Claude Code {claude} · Copilot CLI {copilot}"
    assert bank.startswith("Not counted: the MCP server bank is not recorded")
