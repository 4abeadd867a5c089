"""Checks a file, and works out its safe fixes."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from tokenloupe.errors import NotCountedError
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.rules import PASSAGE_RULES, RULES, not_counted
from tokenloupe_server.rules.base import Edit, Finding, apply_edits, is_at_least
from tokenloupe_server.rules.passages import passages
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
    rules = [rule for rule in PASSAGE_RULES if is_at_least(rule.severity_in(severities), least_severity)]
    runners = [RuleRunner(rule, file, severities, may_fix, most_per_rule) for rule in rules]
    refused = not_counted.find(file.text, severities)
    try:
        findings = [refused] if refused else _run(runners, file, spans, on_failure)
    except NotCountedError as error:
        findings = [not_counted.at(file.text, 0, str(error), severities)]
    shown = (finding for finding in findings if is_at_least(finding.severity, least_severity))
    return sorted(shown, key=lambda finding: (finding.start, finding.end))


def _run(
    runners: list[RuleRunner],
    file: SourceFile,
    spans: Sequence[tuple[int, int]] | None,
    on_failure: Callable[[Exception], None] | None,
) -> list[Finding]:
    for start, end in [(0, len(file.text))] if spans is None else spans:
        for passage in passages(file, start, end):
            for runner in runners:
                try:
                    runner.read(passage)
                except Exception as error:
                    if on_failure is None:
                        raise
                    on_failure(error)
    return [finding for runner in runners for finding in runner.findings.values()]


def safe_edits(findings: Iterable[Finding]) -> list[Edit]:
    """Return the edits of those safe fixes that can be applied together."""
    edits: list[Edit] = []
    for fix in sorted(finding.fix.edits for finding in findings if finding.fix and finding.fix.safe):
        if not edits or fix[0].start > edits[-1].end:
            edits += fix
    return edits


def fix_all(file: SourceFile, severities: Mapping[str, str], least_severity: str = "hint") -> list[list[Edit]]:
    """Return rounds of edits, each to the result of the one before, that leave no safe fix."""
    only_safe_rules = {**severities, **{rule.name: "off" for rule in PASSAGE_RULES if not rule.fix_is_safe}}
    engine = file.text.engine
    rounds: list[list[Edit]] = []
    for _ in range(_MOST_ROUNDS):
        findings = check(file, only_safe_rules, least_severity=least_severity)
        edits = safe_edits(findings)
        if not edits:
            break
        text = str(file.text)
        # Each saving was measured alone. If they do harm together, make only the first rule's first fix.
        if file.language is Language.PROSE and saving(engine, text, edits) is None:
            fixable = [finding for finding in findings if finding.fix]
            edits = safe_edits([min(fixable, key=lambda finding: list(RULES).index(finding.rule))])
        rounds.append(edits)
        file = file.revised(IndexedText(apply_edits(text, edits), engine))
    return rounds
