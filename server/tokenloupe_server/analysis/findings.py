"""What the rules find in a document, and what their safe fixes make of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

from tokenloupe.errors import TokenloupeError
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.analysis.budgets import budget_limits
from tokenloupe_server.analysis.document import LARGEST_WITH_STRINGS, Document
from tokenloupe_server.analysis.policy import Policy, editor_policy
from tokenloupe_server.analysis.request_budget import request_budget_findings
from tokenloupe_server.rules import RULES, not_counted, over_budget
from tokenloupe_server.rules.base import SEVERITIES, Edit, Finding, apply_edits
from tokenloupe_server.rules.check_and_fix import check, fix_all, safe_edits
from tokenloupe_server.rules.rule import Rule
from tokenloupe_server.span import Span

__all__ = ["Edit", "Finding"]

LARGEST_CHECKED_WHOLE = 200_000
"""In characters. In a longer document, an editor checks only near the view and the last edit."""
CHECKED_AROUND = 20_000
"""How many characters either side of a line are near it."""


@dataclass(frozen=True)
class AllFixes:
    """The safe fixes of a document, as edits that can be applied together."""

    edits: Sequence[Edit]
    saves: int
    is_whole: bool = True
    """False if the document is long, and only part of it was read."""


def find(
    document: Document,
    policy: Policy,
    spans: Sequence[Span] | None = None,
    most_per_rule: int | None = None,
    on_failure: Callable[[Exception], None] | None = None,
) -> list[Finding]:
    """Return the findings in file order. With `on_failure`, a rule that fails is told to it, and the others go on."""
    findings = []
    if policy.reported is not None:
        findings = check(
            document.file,
            document.settings.rules,
            least_severity=policy.reported,
            least_severity_outside_prompts=policy.reported_outside_prompts,
            spans=spans,
            most_per_rule=most_per_rule,
            on_failure=on_failure,
            may_fix=policy.fixed is not None,
            only_remove_ascii_spaces=policy.only_remove_ascii_spaces,
        )
    findings += [finding for finding in _budget_findings(document) if finding not in findings]
    findings += request_budget_findings(document)
    shown = (finding for finding in findings if finding.severity != "off")
    return sorted(shown, key=lambda finding: (finding.start, finding.end))


def find_in_editor(
    document: Document, near_lines: Sequence[int], most_per_rule: int, on_failure: Callable[[Exception], None]
) -> list[Finding]:
    """Return the findings in the whole of a short document, or near some lines of a long one."""
    if document.settings.is_excluded:
        return []
    policy = editor_policy(document)
    if not document.file.language.has_strings or document.has_strings_in_editor:
        return find(document, policy, _spans_near(document, near_lines), most_per_rule, on_failure)

    findings = find(document, policy, spans=[])
    reason = f"strings are not looked for in a file of more than {LARGEST_WITH_STRINGS:,} bytes"
    too_large = not_counted.at(document.text, 0, reason, document.settings.rules)
    if policy.reported is not None and too_large.severity != "off":
        findings.append(too_large)
    return findings


def most_severe(findings: list[Finding], most: int) -> list[Finding]:
    """Return at most so many of the findings."""
    if len(findings) <= most:
        return findings
    return sorted(findings, key=lambda finding: -SEVERITIES.index(finding.severity))[:most]


def all_fixes(document: Document, policy: Policy) -> AllFixes:
    """Return the edits that leave nothing for a safe fix to do."""
    if policy.fixed is None:
        return AllFixes([], 0)
    rounds = fix_all(
        document.file,
        document.settings.rules,
        least_severity=policy.fixed,
        only_remove_ascii_spaces=policy.only_remove_ascii_spaces,
    )
    if not rounds:
        return AllFixes([], 0)
    fixed = reduce(apply_edits, rounds, str(document.text))
    saves = document.text.count() - IndexedText(fixed, document.text.engine).count()
    # Later rounds have offsets into a text that the caller never saw.
    edits = rounds[0] if len(rounds) == 1 else [Edit(0, len(document.text), fixed)]
    return AllFixes(edits, saves)


def all_fixes_in_editor(document: Document, findings: Sequence[Finding]) -> AllFixes:
    """Return the safe fixes for an editor: all of them, or in a long document, those of these findings."""
    edits = safe_edits(findings)
    if not edits:
        return AllFixes([], 0)
    if len(document.text) <= LARGEST_CHECKED_WHOLE:
        return all_fixes(document, editor_policy(document))
    applied = set(edits)
    saves = sum(finding.saves for finding in findings if finding.fix and finding.fix.edits[0] in applied)
    return AllFixes(edits, saves, is_whole=False)


def rule_named(name: str) -> Rule:
    """Return a rule with its explanation, or raise with the nearest name."""
    if name not in RULES:
        from difflib import get_close_matches

        (nearest,) = get_close_matches(name, RULES, n=1, cutoff=0)
        raise TokenloupeError(f"there is no rule called {name[:100]!r}; the nearest is {nearest}")
    return RULES[name]


def all_rules() -> list[Rule]:
    """Return every rule."""
    return list(RULES.values())


def _spans_near(document: Document, lines: Sequence[int]) -> list[Span] | None:
    text = document.text
    if len(text) <= LARGEST_CHECKED_WHOLE:
        return None
    starts = sorted({text.index.line_start(line) for line in lines})
    if starts[-1] - starts[0] < CHECKED_AROUND // 2:
        starts = starts[:1]
    return [Span(max(0, start - CHECKED_AROUND), min(len(text), start + CHECKED_AROUND)) for start in starts]


def _budget_findings(document: Document) -> list[Finding]:
    """Return where the budget is crossed, or why it cannot be judged."""
    file, severities = document.budget_file, document.settings.rules
    try:
        limits = budget_limits(document)
    except TokenloupeError as error:
        severity = over_budget.RULE.severity_in(severities)
        first_line_end = file.text.index.line_end(0)
        return [Finding(over_budget.RULE.name, severity, 0, first_line_end, f"Not judged: {error}.")]
    if not limits:
        return []
    if refused := not_counted.find(file.text, severities):
        return [refused]
    return over_budget.find(file, limits, severities)
