"""Each agent's module against what the real agent sent."""

import json

from tokenloupe_server.agents.disk_tree import DiskTree
from tokenloupe_server.agents.project import Project, Reach

from tests.server.repositories import posix_only, write
from tests.support import shared
from tokenloupe_server.agents.repository import Repository


def written_out(content):
    return content if isinstance(content, str) else "".join(text * times for text, times in content["parts"])


def wrong_markers(case, root):
    write(root, {name: written_out(content) for name, content in case["files"].items()})
    for name, target in case.get("links", {}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).symlink_to(target)
    (root / case["folder"]).mkdir(parents=True, exist_ok=True)

    project = Project(Repository(DiskTree(10**8, use_git=False), root))
    load = project.load(case["agent"], root / case["folder"], Reach.EVERYTHING)
    sent = "\n".join(item.text for item in load.start_items())
    expected = dict.fromkeys(case["not_sent"], 0) | dict.fromkeys(case["sent"], 1) | case.get("times", {})
    return [marker for marker, times in expected.items() if sent.count(marker) != times]


@posix_only
def test_each_observed_case(tmp_path):
    cases = json.loads(shared("agents/cases.json").read_text(encoding="utf-8"))
    wrong = {case["name"]: wrong_markers(case, tmp_path.resolve() / case["name"]) for case in cases}
    assert cases
    assert {name: markers for name, markers in wrong.items() if markers} == {}
