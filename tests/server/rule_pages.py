"""Writes each rule's page, and the table of them in docs/rules.md: python -m tests.server.rule_pages"""

import os
import re
from pathlib import Path

from tests.support import ROOT
from tokenloupe_server.rules import RULES

REFERENCE = ROOT / "docs" / "rules.md"


def wanted_files():
    """Return the text that each generated file should have, by its path."""
    files = {}
    table = "| Rule | Default | Finds | Fix |\n|---|---|---|---|\n"
    for rule in RULES.values():
        files[rule.page] = f"# {rule.name}\n\nDefault severity: {rule.severity}.\n\n{rule.explanation}\n"
        link = Path(os.path.relpath(ROOT / "server/tokenloupe_server/rules/pages" / rule.page.name, REFERENCE.parent))
        first_sentence = rule.finds.partition(". ")[0].removesuffix(".")
        table += f"| [`{rule.name}`]({link.as_posix()}) | {rule.severity} | {first_sentence} | {kind_of_fix(rule)} |\n"
    files[REFERENCE] = re.sub(r"\| Rule \|.*\n(?:\|.*\n)*", lambda _: table, REFERENCE.read_text(encoding="utf-8"))
    return files


def kind_of_fix(rule):
    if getattr(rule, "fix_title", None) is None:
        return "None"
    return "Safe" if rule.fix_is_safe else "Offered"


if __name__ == "__main__":
    for path, text in wanted_files().items():
        path.write_text(text, encoding="utf-8", newline="\n")
