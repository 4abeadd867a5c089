"""Findings as JSON, as lines that editors can jump to, and as GitHub annotations; and what a run says at its end."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tokenloupe_server.analysis.checking import FileCheck, LocatedFinding, Saving
from tokenloupe_server.formatting import amount
from tokenloupe_server.render.escaping import printable
from tokenloupe_server.render.records import Record, estimate_field

_GITHUB_LEVELS = {"hint": "notice", "information": "notice", "warning": "warning", "error": "error"}


def finding_record(finding: LocatedFinding) -> Record:
    """Return one of the objects of `check`."""
    return {
        "path": finding.path,
        "rule": finding.rule,
        "severity": finding.severity,
        "line": finding.line,
        "column": finding.column,
        "end_line": finding.end_line,
        "end_column": finding.end_column,
        "message": finding.message,
        "saves": finding.saves,
        **estimate_field(finding.estimate),
    }


def terminal_lines(findings: Sequence[LocatedFinding], files: Sequence[FileCheck]) -> Iterator[str]:
    """Yield the findings in the form that compilers use. Outside prompts, a rule gets one line in each file."""
    not_prompts = {file.name for file in files if file.is_other_document}
    untold = Counter((finding.path, finding.rule) for finding in findings)
    for finding in findings:
        more = ""
        if finding.path in not_prompts and finding.severity != "error":
            alike = untold.pop((finding.path, finding.rule), 0)
            if alike == 0:
                continue
            if alike > 1:
                more = f" (and {alike - 1:,} more here; name the file to see them)"
        place = f"{finding.path}:{finding.line}:{finding.column}"
        yield printable(f"{place}: {finding.severity}: {finding.message}{more} [{finding.rule}]")


def github_annotation(finding: LocatedFinding) -> str:
    """Return a finding as a command of GitHub Actions, which takes paths from the repository's root."""
    properties = {"file": finding.path_in_repository, "line": finding.line, "endLine": finding.end_line}
    if finding.line == finding.end_line:  # GitHub takes columns only within one line
        properties |= {"col": finding.column, "endColumn": finding.end_column}
    properties["title"] = finding.rule
    listed = ",".join(f"{key}={_escaped_property(str(value))}" for key, value in properties.items())
    return f"::{_GITHUB_LEVELS[finding.severity]} {listed}::{_escaped(finding.message)}"


def fixed_line(name: str, saving: Saving) -> str:
    """Return what is said of a file that was fixed."""
    if saving.tokens <= 0:
        return f"fixed {name}"
    return f"fixed {name}, saving {amount(saving.tokens, estimate=saving.estimate)}"


def totals_line(findings: Sequence[LocatedFinding], files: int) -> str:
    """Return how many findings there are, and how many of them --fix would fix."""
    fixable = sum(finding.is_fixable for finding in findings)
    advice = f"; --fix would fix {fixable:,}" if fixable else ""
    return f"{amount(len(findings), 'finding')} in {amount(files, 'file')}{advice}"


def search_notes(files: Sequence[FileCheck]) -> Iterator[str]:
    """Yield what a search must own up to: that it found no prompt, and which documents it did not advise on."""
    if not any(file.is_treated_as_prompt for file in files):
        yield "no prompt files were found; `tokenloupe count --strings --scope prompts .` lists the prompts in code"
    others = sum(file.is_other_document for file in files)
    if others:
        were_not = "was not treated as a prompt" if others == 1 else "were not treated as prompts"
        yield (
            f"{amount(others, 'document')} {were_not}; to include one, name it, "
            "match it with [[files]] in tokenloupe.toml, or use --scope all"
        )


def _escaped(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _escaped_property(text: str) -> str:
    return _escaped(text).replace(":", "%3A").replace(",", "%2C")
