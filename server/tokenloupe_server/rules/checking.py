"""Runs the rules over a file, and works out their safe fixes."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from tokenloupe.cancellation import checkpoint
from tokenloupe.errors import NotCountedError
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.formatting import amount
from tokenloupe_server.rules import PASSAGE_RULES, not_counted, over_budget
from tokenloupe_server.rules.base import SEVERITIES, Edit, Finding, Fix, Passage, Problem, apply_edits, shifted
from tokenloupe_server.rules.passages import passages, source_edits
from tokenloupe_server.rules.rule import PassageRule
from tokenloupe_server.rules.savings import saving
from tokenloupe_server.syntax.languages import Language
from tokenloupe_server.syntax.source_file import SourceFile

_MOST_ROUNDS = 10


@dataclass(frozen=True)
class _Options:
    severities: Mapping[str, str]
    least_severity: str
    least_severity_outside_prompts: str = "warning"
    may_fix: bool = True
    only_remove_ascii_spaces: bool = False
    most_a_rule: int | None = None
    on_failure: Callable[[Exception], None] | None = None


def check(
    file: SourceFile,
    severities: Mapping[str, str],
    budget: Mapping[str, int] | None = None,
    judged: SourceFile | None = None,
    spans: Sequence[tuple[int, int]] | None = None,
    most_a_rule: int | None = None,
    on_failure: Callable[[Exception], None] | None = None,
    *,
    least_severity: str = "hint",
    least_severity_outside_prompts: str = "warning",
    may_fix: bool = True,
    only_remove_ascii_spaces: bool = False,
) -> list[Finding]:
    """Return the findings in file order.

    Rules under `least_severity` are not run. A string that is not a prompt is also spared those under
    `least_severity_outside_prompts`, and has no fixes. `spans` are the parts to read; by default, all.
    With `on_failure`, a rule that fails is reported to it, and the others go on.
    """
    options = _Options(
        severities,
        least_severity,
        least_severity_outside_prompts,
        may_fix,
        only_remove_ascii_spaces,
        most_a_rule,
        on_failure,
    )
    refused = not_counted.find(file.text, severities)
    try:
        findings = [refused] if refused else _run(file, PASSAGE_RULES, options, spans)
    except NotCountedError as error:
        findings = [not_counted.at(file.text, 0, str(error), severities)]
    if budget and not refused:
        judged = judged or file
        unjudged = not_counted.find(judged.text, severities)
        findings += [unjudged] if unjudged else over_budget.find(judged, budget, severities)
    shown = (finding for finding in findings if _is_at_least(finding.severity, least_severity))
    return sorted(shown, key=lambda finding: (finding.start, finding.end))


def _is_at_least(severity: str, least: str) -> bool:
    return severity != "off" and SEVERITIES.index(severity) >= SEVERITIES.index(least)


def safe_edits(findings: Iterable[Finding]) -> list[Edit]:
    """The safe fixes that can be applied together."""
    edits: list[Edit] = []
    for fix in sorted(found.fix.edits for found in findings if found.fix and found.fix.safe):
        if not edits or fix[0].start > edits[-1].end:
            edits += fix
    return edits


def fix_all(
    file: SourceFile,
    severities: Mapping[str, str],
    *,
    least_severity: str = "hint",
    only_remove_ascii_spaces: bool = False,
) -> list[list[Edit]]:
    """Rounds of edits, each to the result of the one before, until no safe fix is left."""
    rounds: list[list[Edit]] = []
    options = _Options(severities, least_severity, only_remove_ascii_spaces=only_remove_ascii_spaces)
    safe_rules = [rule for rule in PASSAGE_RULES if rule.fix_is_safe]
    while len(rounds) < _MOST_ROUNDS and not_counted.find(file.text, severities) is None:
        try:
            findings = _run(file, safe_rules, options)
        except NotCountedError:
            break  # check reports it
        edits = safe_edits(findings)
        if not edits:
            break
        # Each saving was measured alone. Should neighbours undo each other, go one fix at a time.
        if file.language is Language.PROSE and saving(file.text, edits) is None:
            edits = safe_edits([next(found for found in findings if found.fix)])
        rounds.append(edits)
        file = file.revised(IndexedText(apply_edits(str(file.text), edits), file.text.engine))
    return rounds


def _run(
    file: SourceFile, rules: Sequence[PassageRule], options: _Options, spans: Sequence[tuple[int, int]] | None = None
) -> list[Finding]:
    found: dict[PassageRule, dict[tuple[int, int], Finding]] = {
        rule: {} for rule in rules if _is_at_least(rule.severity_in(options.severities), options.least_severity)
    }
    said_once: set[PassageRule] = set()

    def findings(rule: PassageRule, passage: Passage) -> Iterator[Finding]:
        severity = rule.severity_in(options.severities)
        if not _is_prompt(passage) and not _is_at_least(severity, options.least_severity_outside_prompts):
            return
        for problem in rule.find(passage):
            checkpoint()
            if problem.once and rule in said_once:
                continue
            if problem.once:
                said_once.add(rule)
            if finding := _finding(file, passage, rule, options, problem):
                yield finding

    for start, end in [(0, len(file.text))] if spans is None else spans:
        for passage in passages(file, start, end):
            for rule, by_span in found.items():  # by span, because two passages may overlap
                room = None if options.most_a_rule is None else options.most_a_rule - len(by_span)
                try:
                    by_span |= {(each.start, each.end): each for each in islice(findings(rule, passage), room)}
                except Exception as error:
                    if options.on_failure is None:
                        raise
                    options.on_failure(error)
    return [finding for by_span in found.values() for finding in by_span.values()]


def _is_prompt(passage: Passage) -> bool:
    return getattr(passage.literal, "is_prompt", True)


def _finding(
    file: SourceFile, passage: Passage, rule: PassageRule, options: _Options, problem: Problem
) -> Finding | None:
    severity = rule.severity_in(options.severities)
    edits = shifted(problem.edits, passage.base)
    saves = saving(passage.whole, edits) if edits else None
    if rule.fix_title and (saves or 0) < rule.least_saving and rule.severity != "warning":
        return None
    may_fix = options.may_fix and _is_prompt(passage)
    if options.only_remove_ascii_spaces:
        may_fix = may_fix and not any(new or passage.text[start:end].strip(" ") for start, end, new in problem.edits)
    start, end = passage.base + problem.start, passage.base + problem.end
    if passage.literal:
        start, end = passage.literal.source_span(start, end)
        edits = source_edits(file, passage.literal, edits) if may_fix and saves is not None else ()

    message = problem.message
    if saves:
        message += f" Fixing this saves {amount(saves, estimate=passage.engine.estimate)}."
    if may_fix and rule.fix_title and edits and saves is not None:
        return Finding(rule.name, severity, start, end, message, saves, Fix(rule.fix_title, edits, rule.fix_is_safe))
    return Finding(rule.name, severity, start, end, message)
