from pathlib import PurePath

import pytest

from tests.server.rule_pages import wanted_files
from tests.support import indexed
from tokenloupe_server.rules import PASSAGE_RULES, RULES, over_budget
from tokenloupe_server.rules.check_and_fix import check
from tokenloupe_server.syntax.languages import language_of
from tokenloupe_server.syntax.source_file import SourceFile


def example_file(rule):
    path = PurePath(rule.example.file_name)
    return SourceFile(indexed(rule.example.text, rule.example.tokenizer), language_of(path), path)


def test_the_pages_are_made_from_the_rules():
    for path, text in wanted_files().items():
        assert path.read_text(encoding="utf-8") == text, "run python -m tests.server.rule_pages"
    assert set(over_budget.RULE.page.parent.iterdir()) == {rule.page for rule in RULES.values()}


@pytest.mark.parametrize("rule", PASSAGE_RULES, ids=lambda rule: rule.name)
def test_each_example_triggers_its_rule_alone(rule):
    (finding,) = check(example_file(rule), {})
    assert (finding.rule, finding.severity) == (rule.name, rule.severity)
    assert (finding.fix is not None) == (rule.fix_title is not None)
    assert rule.fix_safety.startswith("Safe") == rule.fix_is_safe


def test_a_page_spells_out_what_cannot_be_seen():
    assert "Keep it sh<U+200B>ort." in RULES["invisible-character"].explanation
