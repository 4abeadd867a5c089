import json
import sys
from importlib.util import find_spec

import pytest

from tests.support import HUB_BPE, count, engine
from tests.tokenizer.homemade import roberta_like
from tokenloupe_server.chat import template as chat_template

HELLO = {"role": "user", "content": "Hello"}
NAMED = {"role": "system", "name": "guide", "content": [{"type": "text", "text": "Be brief"}]}
needs_ctok = pytest.mark.skipif(not find_spec("ctok"), reason="the claude extra is absent; it needs Python 3.12")


def chat(cli, content, *flags):
    text = content if isinstance(content, str) else json.dumps(content)
    return cli.json("count", "--chat", "--text", text, *flags)["files"][0]["chat"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ([HELLO], {"content": 1, "total": 8}),
        (f"{json.dumps(NAMED)}\r\n{json.dumps(HELLO)}\r\n", {"content": 3, "total": 16}),
        (f"{json.dumps({'messages': [HELLO]})}\n" * 2, {"content": 2, "total": 16}),
        ({"model": "gpt-5", "messages": [HELLO]}, {"content": 1, "total": 8, "estimate": True}),
        (
            {"tools": [{}], "messages": [{"role": "user", "content": [{"type": "image_url"}]}]},
            {"content": 0, "total": 7, "not_counted": ["image_url", "tools"]},
        ),
    ],
)
def test_openai_framing(cli, content, expected):
    assert chat(cli, content) == expected


def test_later_models_are_estimates(cli):
    assert ["estimate" in chat(cli, [HELLO], "-t", name) for name in ("gpt-4", "gpt-4o-mini", "gpt-4.1")] == [
        False,
        False,
        True,
    ]


@pytest.mark.parametrize("text", ["", "{", "[1]", '{"a": 1}', "[" * 100_000], ids=range(5))
def test_other_json_is_refused(cli, text):
    done = cli("count", "--chat", "--text", text)
    assert (done.status, "not chat messages" in done.err) == (2, True)


def test_a_hub_models_own_template(cli):
    engine(HUB_BPE)
    assert chat(cli, [HELLO], "-t", HUB_BPE) == {"content": 1, "total": 31}


@pytest.mark.parametrize(
    ("template", "said"),
    [
        ("{{ bos_token }}{% generation %}{{ messages[0].content[:0] }}{% endgeneration %}", "As a chat: 1 token "),
        ("{{ messages.__class__.__mro__ }}", "unsafe"),
        ("{% for i in range(99999) %}{{ 'x' * 999 }}{% endfor %}", "wrote more than"),
        ("{{ 9 ** (9 ** (9 + messages|length)) }}", "ran for more than"),
        ("{{ raise_exception('roles must alternate') }}", "roles must alternate"),
        (None, "has no chat template"),
    ],
)
def test_templates_are_sandboxed(cli, monkeypatch, template, said):
    monkeypatch.setattr(chat_template, "SECONDS", 2 if said == "ran for more than" else 60)
    cli.write("model/tokenizer.json", roberta_like().to_str())
    cli.write(
        "model/tokenizer_config.json", json.dumps({"chat_template": template, "bos_token": {"content": "<mask>"}})
    )
    done = cli("count", "--chat", "-t", "model", "--text", json.dumps([HELLO]))
    assert said in done.out + done.err


def test_claude_without_the_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "ctok", None)
    done = cli("count", "-t", "claude", "--text", "hi")
    assert (done.status, 'pip install ".[claude]"' in done.err) == (2, True)


@needs_ctok
@pytest.mark.parametrize(
    ("name", "version", "frame"), [("claude-3", "3.0", 7), ("claude-4.7", "4.7", 11), ("claude", "4.8", 6)]
)
def test_claude_counts_leave_out_the_frame(cli, name, version, frame):
    import ctok

    text = "# Rules\n\nNASA says: answer in 日本語, 12345 times.\n" * 99
    report = cli.json("count", "--lines", "--sections", "-t", name, "--text", text)
    (file,) = report["files"]
    assert (report["estimate"], file["distinct"], file["tokens"]) == (
        True,
        None,
        ctok.token_count(text, version) - frame,
    )
    assert file["lines"][:2] == [count("# Rules", name), 0]
    assert sum(section["tokens"] for section in file["sections"]) == file["tokens"]
    assert chat(cli, [HELLO], "-t", name)["total"] == ctok.token_count("Hello", version)


@needs_ctok
async def test_claude_is_always_marked(start, cli):
    cli.write("tokenloupe.toml", 'tokenizer = "claude"\nbudget = 2')
    editor = await start()
    uri = editor.open("a.md", "# One two three")
    hover, (over,) = await editor.hover(uri, "two"), await editor.diagnostics(uri)
    shown = [(await editor.labels(uri))[0], *(title for _, title in await editor.lenses(uri)), hover, over.message]
    assert all("≈" in each for each in [*shown, cli("compare", "-t", "claude", "--text", "hi").out])
    assert all(
        "not public" in each for each in (hover, cli("trace", "--text", "hi").err, cli("tokens", "--text", "hi").err)
    )
