"""Programs written against a release keep working, and what it stored still opens. `record.py` adds a release."""

import json
from pathlib import Path

import pytest

from tests.released import questions

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/answers.jsonl"))


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def recorded(request, tmp_path):
    """The answers of one release, with its project laid out in the test's folder."""
    questions.lay_out(tmp_path, request.param)
    rows = map(json.loads, (request.param / "answers.jsonl").read_text().splitlines())
    return {row["question"]: row["answer"] for row in rows}


def without_additions(now, then):
    """Return today's answer without the fields that the release did not have."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: without_additions(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [without_additions(*pair) for pair in zip(now, then, strict=True)]
    return now


def assert_kept(now, then):
    assert without_additions(json.loads(json.dumps(now)), then) == then


@pytest.mark.parametrize("command", questions.COMMANDS)
def test_a_command(cli, recorded, command):
    done = cli(*questions.arguments_of(command))
    assert_kept(questions.command_answer(cli.folder, done.status, done.out), recorded[command])


def test_every_tokenizer_is_still_listed(cli, recorded):
    assert set(recorded["tokenizer names"]) <= set(questions.tokenizer_names(cli.json("tokenizers")))


def test_the_library(tmp_path, recorded):
    assert_kept(questions.library_answer(tmp_path), recorded["library"])


async def test_the_server(tmp_path, recorded):
    assert_kept(await questions.server_answer(tmp_path), recorded["server"])
