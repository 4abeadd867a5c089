"""Saved requests in the editor, and the `request` budget."""

import json

import pytest

from tests.server.test_chat import HELLO, SAME_EXCHANGE, asking, chat, json_lines


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
async def test_each_tool_and_message_has_its_cost_and_the_lens_the_total(editor, cli, line_end):
    for shape, body in SAME_EXCHANGE.items():
        text = json.dumps(body, indent=2).replace("\n", line_end)
        uri, cost = editor.open(f"{shape}.json", text, "json"), chat(cli, body)
        labels = await editor.labels(uri)
        for part in cost["parts"]:
            if part["kind"] != "framing":
                ending = f"· {part['kind'].replace('-', ' ')}: {part['tokens']}"
                assert any(label.replace("≈", "").endswith(ending) for label in labels.values())
        ((_, lens),) = await editor.lenses(uri)
        assert lens.startswith(f"As a chat: ≈{cost['total']} tokens")
        assert ("context window" in lens) == ("model" in body)


async def test_a_cost_stands_where_its_message_starts(editor):
    text = '[\n{"role": "system",\n"content": "Be brief"},\n{"role": "user", "content": "Hello"}]'
    labels = await editor.labels(editor.open("a.json", text, "json"))
    costs = {line: label.split(" · ")[-1] for line, label in labels.items() if ": " in label}
    assert costs == {1: "system: 2", 3: "message: 1"}


async def test_a_long_batch_has_costs_in_the_view(editor):
    text = json_lines(*(asking(100 + number % 2, model="gpt-4") for number in range(500)))
    uri = editor.open("a.jsonl", text, "jsonl")
    labels = await editor.labels(uri, text.index("\n", len(text) // 2) + 1, len(text) // 2 + 3000)
    assert labels
    assert all(label.endswith(f"message: {100 + line % 2}") for line, label in labels.items())
    assert "500 requests: 53,750 tokens · median 107.5 · largest 108 on line 2 · 1%" in (await editor.lenses(uri))[0][1]


async def test_other_json_is_left_alone(editor):
    others = [{"input": "a.txt"}, [{"name": "Ada", "role": "user"}], {"tools": [{"name": "saw"}]}, {"contents": ["a"]}]
    for number, text in enumerate([*map(json.dumps, others), '{"messages": [{"role": "us']):
        uri = editor.open(f"{number}.json", text, "json")
        assert (await editor.lenses(uri), ": " in (await editor.labels(uri))[0]) == ([], False)


async def test_the_budget_judges_each_request_alike_in_the_editor_and_in_check(start, cli):
    cli.write("tokenloupe.toml", "budget = { request = 20 }")
    text = json_lines(asking(13), asking(14), "oops", asking(1))
    done = cli("check", "--format", "json", cli.write("a.jsonl", text))
    found = [(finding["line"], finding["message"]) for finding in json.loads(done.out)["findings"]]
    assert done.status == 1
    assert found[0] == (
        2,
        "This request is over budget by 1 token: 21 of 20 with o200k_base. Largest parts: “user messages” (14).",
    )
    assert (len(found), found[1][0], found[1][1].startswith("Not judged")) == (2, 3, True)
    editor = await start()
    shown = await editor.diagnostics(editor.open("a.jsonl", text, "jsonl"))
    assert [(each.range.start.line + 1, each.message) for each in shown] == found


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (json.dumps(asking(80, model="gpt-4")), "87 of 81"),
        (json.dumps(asking(80, model="gpt-4o")), None),
        (json.dumps(asking(1, model="mine")), "Not judged"),
        (json.dumps({"messages": [HELLO]})[:-1], "Not judged"),
        ('{"input": "a.txt"}', None),
    ],
    ids=["over", "fits", "unknown window", "broken", "no request"],
)
def test_a_budget_may_be_a_share_of_each_models_window(cli, text, said):
    cli.write("tokenloupe.toml", 'budget = { request = "1%" }')
    done = cli("check", cli.write("a.json", text))
    assert done.status == (1 if said else 0)
    assert said is None or said in done.out
