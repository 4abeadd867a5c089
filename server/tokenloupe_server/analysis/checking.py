"""Everything that `check` finds out about its files, and the fixing of them."""

from bisect import bisect_right
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tokenloupe.errors import TokenloupeError
from tokenloupe.text.unicode import line_spans
from tokenloupe_server.analysis.budgets import budget_use
from tokenloupe_server.analysis.document import Document
from tokenloupe_server.analysis.findings import all_fixes, find
from tokenloupe_server.analysis.growth import growth_findings
from tokenloupe_server.analysis.inputs import Input, Messages, Scope, is_treated_as_prompt, read_input
from tokenloupe_server.analysis.policy import Policy, check_policy
from tokenloupe_server.analysis.workers import Outcome, run_all, run_one
from tokenloupe_server.analysis.workspace import Workspace
from tokenloupe_server.config.roles import Role
from tokenloupe_server.files.listing import repository_root
from tokenloupe_server.files.reading import Decoded
from tokenloupe_server.files.writing import rewrite_text
from tokenloupe_server.rules.base import Finding, apply_edits, is_at_least


@dataclass(frozen=True)
class CheckOptions:
    """What a run of `check` is asked to do."""

    scope: Scope = Scope.DEFAULT
    fail_on: str = "error"
    fix: bool = False
    diff: bool = False
    since: str | None = None
    """The git revision that growth is judged against."""


@dataclass(frozen=True)
class LocatedFinding:
    """A finding with its file. Lines and columns count from 1, and columns are in characters."""

    path: str
    """As the user spelled it."""
    path_in_repository: str
    rule: str
    severity: str
    line: int
    column: int
    end_line: int
    end_column: int
    message: str
    saves: int
    estimate: bool
    is_fixable: bool
    """Whether --fix would fix it."""


@dataclass(frozen=True)
class Saving:
    """How many tokens the fixes of a file save."""

    tokens: int
    estimate: bool


@dataclass(frozen=True)
class FixedText:
    """What the safe fixes make of a file."""

    original: Decoded
    text: str
    saving: Saving


@dataclass(frozen=True)
class Patch:
    """A file's fixes as a unified diff. It is in the file's own encoding, so that it applies."""

    data: bytes
    encoding: str


@dataclass(frozen=True)
class FileCheck:
    """What `check` found in one file. With --fix, the findings are those that are left."""

    name: str
    findings: list[LocatedFinding]
    role: Role
    is_treated_as_prompt: bool
    unwritten: FixedText | None = None
    """The fixed text, on its way from a worker to the process that writes it."""
    saving: Saving | None = None
    """Is set once the file has been fixed."""
    patch: Patch | None = None

    @property
    def is_other_document(self) -> bool:
        """Whether it is a document that a search did not treat as a prompt."""
        return not self.is_treated_as_prompt and self.role is not Role.PROJECT_DATA


def check_inputs(
    workspace: Workspace, inputs: Sequence[Input], options: CheckOptions
) -> Generator[Outcome[FileCheck], None, None]:
    """Yield what is found in each input, in order. Only this process writes, so no worker leaves a file half fixed."""
    work = partial(_check_input, options)
    written: set[tuple[int, int] | None] = set()
    with closing(run_all(work, workspace, inputs)) as outcomes:
        for input, outcome in zip(inputs, outcomes, strict=True):
            if written and input.path and _file_identity(input.path) in written:
                # Under another name, this file was fixed since a worker may have read it.
                outcome = run_one(work, workspace, input)
            if options.fix:
                outcome = _write_fixes(workspace, input, outcome, options)
            if outcome.result and outcome.result.saving and input.path:
                written.add(_file_identity(input.path))
            yield outcome


def in_file_order(files: Sequence[FileCheck], others: Sequence[LocatedFinding]) -> list[LocatedFinding]:
    """Return the findings of the files together with some others, by file and then by place."""
    numbers = {file.name: number for number, file in enumerate(files)}
    findings = [*(finding for file in files for finding in file.findings), *others]
    return sorted(findings, key=lambda finding: (numbers.get(finding.path, len(files)), finding.line, finding.column))


def fails(findings: Sequence[LocatedFinding], fail_on: str) -> bool:
    """Return whether any finding is severe enough to fail the run."""
    return any(is_at_least(finding.severity, fail_on) for finding in findings)


def locate(document: Document, name: str, findings: Sequence[Finding], policy: Policy) -> list[LocatedFinding]:
    """Return the findings of a document with their lines and columns."""
    if not findings:
        return []
    # One table of lines for all: the index would search a stretch with no cuts again for each finding.
    line_starts = [start for start, _ in line_spans(str(document.text))]
    path_in_repository = _path_in_repository(document.path) or name
    located = []
    for finding in findings:
        line, end_line = bisect_right(line_starts, finding.start), bisect_right(line_starts, finding.end)
        has_safe_fix = finding.fix is not None and finding.fix.safe
        located.append(
            LocatedFinding(
                path=name,
                path_in_repository=path_in_repository,
                rule=finding.rule,
                severity=finding.severity,
                line=line,
                column=finding.start - line_starts[line - 1] + 1,
                end_line=end_line,
                end_column=finding.end - line_starts[end_line - 1] + 1,
                message=finding.message,
                saves=finding.saves,
                estimate=document.is_estimate,
                is_fixable=has_safe_fix and policy.fixed is not None and is_at_least(finding.severity, policy.fixed),
            )
        )
    return located


def _check_input(options: CheckOptions, workspace: Workspace, input: Input, messages: Messages) -> FileCheck | None:
    content = read_input(workspace, input, messages)
    if content is None:
        return None
    document = workspace.document(content.text, input.path)
    policy = check_policy(document, input, options.scope, options.fail_on, content.guessed)

    fixed = _fixed_text(document, content, policy) if options.fix or options.diff else None
    patch = None
    if fixed and options.diff:
        from tokenloupe_server.files.patch import patch_encoding, unified_patch

        patch = Patch(unified_patch(input.name, content, fixed.text), patch_encoding(content))
    if fixed and options.fix:
        document = document.with_text(fixed.text)

    found = find(document, policy)
    with messages.attempt(input.name):
        found += growth_findings(workspace, document, options.since)
    findings = locate(document, input.name, found, policy)
    with messages.attempt(input.name):
        budget_use(document)  # a budget that cannot be judged must not pass
    is_prompt = is_treated_as_prompt(document.role, input, options.scope)
    return FileCheck(input.name, findings, document.role, is_prompt, fixed if options.fix else None, patch=patch)


def _fixed_text(document: Document, content: Decoded, policy: Policy) -> FixedText | None:
    fixes = all_fixes(document, policy)
    if not fixes.edits:
        return None
    return FixedText(content, apply_edits(content.text, fixes.edits), Saving(fixes.saves, document.is_estimate))


def _write_fixes(
    workspace: Workspace, input: Input, outcome: Outcome[FileCheck], options: CheckOptions
) -> Outcome[FileCheck]:
    checked = outcome.result
    if checked is None or checked.unwritten is None:
        return outcome
    try:
        if input.path is None:
            raise TokenloupeError("--fix needs a file to write to; --diff shows the fixes")
        rewrite_text(Path(input.name), checked.unwritten.original, checked.unwritten.text)
    except TokenloupeError as error:
        # The file is as it was, so its findings are too.
        unfixed = run_one(partial(_check_input, replace(options, fix=False)), workspace, input)
        unfixed.messages.errors.append(str(error))
        return unfixed
    return Outcome(replace(checked, unwritten=None, saving=checked.unwritten.saving), outcome.messages)


def _file_identity(path: Path) -> tuple[int, int] | None:
    """Return what all the names of one file share, hard links too. Return None if the file is gone."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _path_in_repository(path: Path | None) -> str | None:
    """Return a path from the root of the repository that the command runs in."""
    root = repository_root(Path.cwd())
    if path is None or root is None or not path.is_relative_to(root):
        return None
    return path.relative_to(root).as_posix()
