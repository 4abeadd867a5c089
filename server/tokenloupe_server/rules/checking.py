"""Runs the rules over a file, and applies their safe fixes."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice

from tokenloupe.cancellation import checkpoint
from tokenloupe.errors import NotCountedError
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.config.settings import Budget
from tokenloupe_server.formatting import amount
from tokenloupe_server.rules import PASSAGE_RULES, not_counted, over_budget
from tokenloupe_server.rules.base import Edit, Finding, Fix, Passage, Problem, Rule, apply_edits, shifted
from tokenloupe_server.rules.passages import passages, source_edits
from tokenloupe_server.rules.savings import saving
from tokenloupe_server.syntax.languages import Language
from tokenloupe_server.syntax.source_file import SourceFile

_MOST_PASSES = 10


def check(
    prompt: SourceFile,
    severities: Mapping[str, str],
    budget: Budget,
    judged: SourceFile | None = None,
    spans: Sequence[tuple[int, int]] | None = None,
    most_a_rule: int | None = None,
    on_failure: Callable[[Exception], None] | None = None,
) -> list[Finding]:
    """Findings in file order.

    `judged` is the file under the budget's tokenizer, and `spans` the parts to read.
    With `on_failure`, a rule that fails is reported to it, and the others go on.
    """
    refused = not_counted.find(prompt.text, severities)
    try:
        findings = [refused] if refused else _run(prompt, PASSAGE_RULES, severities, spans, most_a_rule, on_failure)
    except NotCountedError as error:
        findings = [not_counted.at(prompt.text, 0, str(error), severities)]
    if budget and not refused:
        judged = judged or prompt
        unjudged = not_counted.find(judged.text, severities)
        findings += [unjudged] if unjudged else over_budget.find(judged, budget, severities)
    shown = (finding for finding in findings if finding.severity != "off")
    return sorted(shown, key=lambda finding: (finding.start, finding.end))


def safe_edits(findings: Iterable[Finding]) -> list[Edit]:
    """The safe fixes that can be applied together."""
    edits: list[Edit] = []
    for fix in sorted(found.fix.edits for found in findings if found.fix and found.fix.safe):
        if not edits or fix[0].start > edits[-1].end:
            edits += fix
    return edits


def fix_all(prompt: SourceFile, severities: Mapping[str, str]) -> list[list[Edit]]:
    """Rounds of edits, each to the result of the one before, until no safe fix is left."""
    rounds: list[list[Edit]] = []
    safe_rules = [rule for rule in PASSAGE_RULES if rule.safe]
    while len(rounds) < _MOST_PASSES and not_counted.find(prompt.text, severities) is None:
        try:
            findings = _run(prompt, safe_rules, severities)
        except NotCountedError:
            break  # check reports it
        edits = safe_edits(findings)
        if not edits:
            break
        # Each saving was measured alone. Should neighbours undo each other, go one fix at a time.
        if prompt.language is Language.PROSE and saving(prompt.text, edits) is None:
            edits = safe_edits([next(found for found in findings if found.fix)])
        rounds.append(edits)
        prompt = prompt.revised(IndexedText(apply_edits(str(prompt.text), edits), prompt.text.engine))
    return rounds


def _run(
    prompt: SourceFile,
    rules: Sequence[Rule],
    severities: Mapping[str, str],
    spans: Sequence[tuple[int, int]] | None = None,
    most_a_rule: int | None = None,
    on_failure: Callable[[Exception], None] | None = None,
) -> list[Finding]:
    found: dict[Rule, dict[tuple[int, int], Finding]] = {
        rule: {} for rule in rules if severities.get(rule.name) != "off"
    }
    said_once: set[Rule] = set()

    def findings(rule: Rule, passage: Passage) -> Iterator[Finding]:
        for problem in rule.find(passage):
            checkpoint()
            if problem.once and rule in said_once:
                continue
            if problem.once:
                said_once.add(rule)
            if finding := _finding(prompt, passage, rule, severities.get(rule.name, rule.severity), problem):
                yield finding

    for start, end in [(0, len(prompt.text))] if spans is None else spans:
        for passage in passages(prompt, start, end):
            for rule, by_span in found.items():  # by span, because two passages may overlap
                room = None if most_a_rule is None else most_a_rule - len(by_span)
                try:
                    by_span |= {(each.start, each.end): each for each in islice(findings(rule, passage), room)}
                except Exception as error:
                    if on_failure is None:
                        raise
                    on_failure(error)
    return [finding for by_span in found.values() for finding in by_span.values()]


def _finding(prompt: SourceFile, passage: Passage, rule: Rule, severity: str, problem: Problem) -> Finding | None:
    edits = shifted(problem.edits, passage.base)
    saves = saving(passage.whole, edits) if edits else None
    if rule.fix and (saves or 0) < rule.least_saving and rule.severity != "warning":
        return None
    start, end = passage.base + problem.start, passage.base + problem.end
    if passage.literal:
        start, end = passage.literal.source_span(start, end)
        edits = source_edits(prompt, passage.literal, edits) if saves is not None else ()

    message = problem.message
    if saves:
        message += f" Fixing this saves {amount(saves, estimate=passage.engine.estimate)}."
    if rule.fix and edits and saves is not None:
        return Finding(rule.name, severity, start, end, message, saves, Fix(rule.fix, edits, rule.safe))
    return Finding(rule.name, severity, start, end, message)
