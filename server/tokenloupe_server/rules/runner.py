"""Runs rules over the passages of one file, and turns their problems into findings."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from tokenloupe.cancellation import checkpoint
from tokenloupe_server.formatting import amount
from tokenloupe_server.rules.base import Edit, Finding, Fix, Problem, is_at_least, shifted
from tokenloupe_server.rules.passages import Passage, passages
from tokenloupe_server.rules.rule import PassageRule
from tokenloupe_server.syntax.source_file import SourceFile
from tokenloupe_server.syntax.strings.source_edits import source_edits


class _Measured(NamedTuple):
    """A problem that is worth reporting, with the tokens that its edits save; None if they must not be applied."""

    problem: Problem
    saves: int | None


@dataclass(frozen=True, kw_only=True)
class RuleRunner:
    """The choices for one run of the rules. `check_and_fix.check` describes them."""

    severities: Mapping[str, str]
    least_severity: str
    may_fix: bool = True
    most_per_rule: int | None = None
    on_failure: Callable[[Exception], None] | None = None

    def run(
        self, file: SourceFile, rules: Sequence[PassageRule], spans: Sequence[tuple[int, int]] | None = None
    ) -> list[Finding]:
        """Return the findings of these rules, in no order."""
        # Findings are kept by span, because two passages may overlap.
        found: dict[PassageRule, dict[tuple[int, int], Finding]] = {
            rule: {} for rule in rules if is_at_least(rule.severity_in(self.severities), self.least_severity)
        }
        said_of_whole_file: set[PassageRule] = set()
        for start, end in [(0, len(file.text))] if spans is None else spans:
            for passage in passages(file, start, end):
                for rule, by_span in found.items():
                    room = None if self.most_per_rule is None else self.most_per_rule - len(by_span)
                    try:
                        problems = list(islice(self._problems(rule, passage, said_of_whole_file), room))
                        for finding in self._findings(file, passage, rule, problems):
                            by_span[finding.start, finding.end] = finding
                    except Exception as error:
                        if self.on_failure is None:
                            raise
                        self.on_failure(error)
        return [finding for by_span in found.values() for finding in by_span.values()]

    def _problems(
        self, rule: PassageRule, passage: Passage, said_of_whole_file: set[PassageRule]
    ) -> Iterator[_Measured]:
        severity = rule.severity_in(self.severities)
        if not passage.is_prompt and not is_at_least(severity, "warning"):
            return
        checkpoint()
        for problem in rule.find(passage):
            checkpoint()
            if problem.is_about_whole_file:
                if rule in said_of_whole_file:
                    continue
                said_of_whole_file.add(rule)
            saves = passage.saving(problem.edits) if problem.edits else None
            is_only_a_saving = rule.fix_title is not None and rule.severity != "warning"
            if not is_only_a_saving or (saves or 0) >= rule.least_saving:
                yield _Measured(problem, saves)

    def _findings(
        self, file: SourceFile, passage: Passage, rule: PassageRule, problems: list[_Measured]
    ) -> Iterator[Finding]:
        if not problems:
            return
        allowed = [each.problem.edits if self._may_fix(passage, each) else () for each in problems]
        for (problem, saves), edits in zip(problems, _edits_to_file(file, passage, allowed), strict=True):
            if passage.literal:
                start, end = passage.literal.source_span(problem.start, problem.end)
            else:
                start, end = passage.base + problem.start, passage.base + problem.end
            message = problem.message
            if saves:
                message += f" Fixing this saves {amount(saves, estimate=passage.engine.estimate)}."
            fix = Fix(rule.fix_title, edits, rule.fix_is_safe) if rule.fix_title and edits else None
            usual_severity = "hint" if problem.is_about_whole_file else rule.severity
            severity = self.severities.get(rule.name, usual_severity)
            yield Finding(rule.name, severity, start, end, message, saves or 0, fix)

    def _may_fix(self, passage: Passage, measured: _Measured) -> bool:
        return self.may_fix and passage.is_prompt and measured.saves is not None


def _edits_to_file(file: SourceFile, passage: Passage, fixes: list[Sequence[Edit]]) -> list[tuple[Edit, ...]]:
    """Return each fix as edits to the file. In a string, a fix has none unless the new source gives the new value."""
    if passage.literal is None:
        return [shifted(edits, passage.base) for edits in fixes]
    return [tuple(edits) for edits in source_edits(file.text, file.language, passage.literal, fixes)]
