"""Checks a file, and works out its safe fixes."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from tokenloupe.errors import NotCountedError
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.rules import PASSAGE_RULES, not_counted
from tokenloupe_server.rules.base import Edit, Finding, apply_edits, is_at_least
from tokenloupe_server.rules.runner import RuleRunner
from tokenloupe_server.rules.savings import saving
from tokenloupe_server.syntax.languages import Language
from tokenloupe_server.syntax.source_file import SourceFile

_MOST_ROUNDS = 10


def check(
    file: SourceFile,
    severities: Mapping[str, str],
    *,
    spans: Sequence[tuple[int, int]] | None = None,
    most_per_rule: int | None = None,
    on_failure: Callable[[Exception], None] | None = None,
    least_severity: str = "hint",
    may_fix: bool = True,
) -> list[Finding]:
    """Return the findings in file order.

    Rules under `least_severity` are not run. A string that is not a prompt gets only warnings, and no fixes. `spans`
    are the parts to read; by default, all. With `on_failure`, a rule that fails is told to it, and the others go on.
    """
    runner = RuleRunner(
        severities=severities,
        least_severity=least_severity,
        may_fix=may_fix,
        most_per_rule=most_per_rule,
        on_failure=on_failure,
    )
    refused = not_counted.find(file.text, severities)
    try:
        findings = [refused] if refused else runner.run(file, PASSAGE_RULES, spans)
    except NotCountedError as error:
        findings = [not_counted.at(file.text, 0, str(error), severities)]
    shown = (finding for finding in findings if is_at_least(finding.severity, least_severity))
    return sorted(shown, key=lambda finding: (finding.start, finding.end))


def safe_edits(findings: Iterable[Finding]) -> list[Edit]:
    """Return the edits of those safe fixes that can be applied together."""
    edits: list[Edit] = []
    for fix in sorted(finding.fix.edits for finding in findings if finding.fix and finding.fix.safe):
        if not edits or fix[0].start > edits[-1].end:
            edits += fix
    return edits


def fix_all(file: SourceFile, severities: Mapping[str, str], least_severity: str = "hint") -> list[list[Edit]]:
    """Return rounds of edits, each to the result of the one before, that leave no safe fix."""
    runner = RuleRunner(severities=severities, least_severity=least_severity)
    safe_rules = [rule for rule in PASSAGE_RULES if rule.fix_is_safe]
    engine = file.text.engine
    rounds: list[list[Edit]] = []
    while len(rounds) < _MOST_ROUNDS and not_counted.find(file.text, severities) is None:
        try:
            findings = runner.run(file, safe_rules)
        except NotCountedError:
            break  # `check` reports it
        edits = safe_edits(findings)
        if not edits:
            break
        text = str(file.text)
        # Each saving was measured alone. Should neighbours undo each other, go one fix at a time.
        if file.language is Language.PROSE and saving(engine, text, edits) is None:
            first_with_fix = next(finding for finding in findings if finding.fix)
            edits = safe_edits([first_with_fix])
        rounds.append(edits)
        file = file.revised(IndexedText(apply_edits(text, edits), engine))
    return rounds
