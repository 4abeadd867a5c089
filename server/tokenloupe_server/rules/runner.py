"""Runs one rule over the passages of a file, and turns its problems into findings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from tokenloupe.cancellation import checkpoint
from tokenloupe_server.formatting import amount
from tokenloupe_server.rules.base import Edit, Finding, Fix, Problem, is_at_least, shifted
from tokenloupe_server.rules.passages import Passage
from tokenloupe_server.rules.rule import PassageRule
from tokenloupe_server.syntax.source_file import SourceFile
from tokenloupe_server.syntax.strings.source_edits import source_edits


@dataclass
class RuleRunner:
    """One rule, and what it has found in one file so far. `check_and_fix.check` describes the choices."""

    rule: PassageRule
    file: SourceFile
    severities: Mapping[str, str]
    may_fix: bool
    most_findings: int | None
    findings: dict[tuple[int, int], Finding] = field(default_factory=dict)
    """They are kept by their spans, because two passages may overlap."""
    _has_reported_whole_file: bool = False

    def read(self, passage: Passage) -> None:
        """Add the findings in a passage."""
        if not passage.is_prompt and not is_at_least(self.rule.severity_in(self.severities), "warning"):
            return
        room = None if self.most_findings is None else self.most_findings - len(self.findings)
        problems = list(islice(self._problems(passage), room))
        if not problems:
            return
        may_fix = self.may_fix and passage.is_prompt
        fixes = [problem.edits if may_fix and saves is not None else () for problem, saves in problems]
        for (problem, saves), edits in zip(problems, self._in_file(passage, fixes), strict=True):
            finding = self._finding(passage, problem, saves or 0, edits)
            self.findings[finding.start, finding.end] = finding

    def _problems(self, passage: Passage) -> Iterator[tuple[Problem, int | None]]:
        """Yield each problem worth reporting with the tokens that its fix saves, or with None if it has no good fix."""
        rule = self.rule
        is_only_a_saving = rule.fix_title is not None and rule.severity != "warning"
        checkpoint()
        for problem in rule.find(passage):
            checkpoint()
            if problem.is_about_whole_file:
                if self._has_reported_whole_file:
                    continue
                self._has_reported_whole_file = True
            saves = passage.saving(problem.edits) if problem.edits else None
            if not is_only_a_saving or (saves or 0) >= rule.least_saving:
                yield problem, saves

    def _in_file(self, passage: Passage, fixes: list[Sequence[Edit]]) -> Sequence[Sequence[Edit]]:
        """Return each fix as edits to the file. In a string, a fix has none unless it is proven."""
        if passage.literal is None:
            return [shifted(edits, passage.base) for edits in fixes]
        return source_edits(self.file.text, self.file.language, passage.literal, fixes)

    def _finding(self, passage: Passage, problem: Problem, saves: int, edits: Sequence[Edit]) -> Finding:
        rule = self.rule
        if passage.literal:
            start, end = passage.literal.source_span(problem.start, problem.end)
        else:
            start, end = passage.base + problem.start, passage.base + problem.end
        message = problem.message
        if saves:
            message += f" Fixing this saves {amount(saves, estimate=passage.engine.estimate)}."
        fix = Fix(rule.fix_title, tuple(edits), rule.fix_is_safe) if rule.fix_title and edits else None
        severity = self.severities.get(rule.name, "hint" if problem.is_about_whole_file else rule.severity)
        return Finding(rule.name, severity, start, end, message, saves, fix)
