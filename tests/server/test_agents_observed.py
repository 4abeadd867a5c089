"""Each agent's module against what the real agent sent."""

import json

from tests.server.agent_projects import sent
from tests.server.repositories import posix_only, write
from tests.support import shared


def written_out(content):
    return content if isinstance(content, str) else "".join(text * times for text, times in content["parts"])


def wrong_markers(cli, case):
    root = cli.folder / case["name"]
    write(root, {name: written_out(content) for name, content in case["files"].items()} | {"tokenloupe.toml": ""})
    for name, target in case.get("links", {}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).symlink_to(target)
    (root / case["folder"]).mkdir(parents=True, exist_ok=True)

    text = sent(cli, case["agent"], root / case["folder"])
    expected = dict.fromkeys(case["not_sent"], 0) | dict.fromkeys(case["sent"], 1) | case.get("times", {})
    return [marker for marker, times in expected.items() if text.count(marker) != times]


@posix_only
def test_each_observed_case(cli):
    cases = json.loads(shared("agents/cases.json").read_text(encoding="utf-8"))
    wrong = {case["name"]: wrong_markers(cli, case) for case in cases}
    assert cases
    assert {name: markers for name, markers in wrong.items() if markers} == {}
