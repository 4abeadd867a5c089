"""Findings for the command line: as JSON, as lines that editors can jump to, and as GitHub annotations."""

from bisect import bisect_right
from collections.abc import Sequence

from tokenloupe.text.tokenized import IndexedText
from tokenloupe.text.unicode import line_spans
from tokenloupe_server.render.escaping import printable
from tokenloupe_server.render.records import Record, flagged
from tokenloupe_server.rules.base import Finding

_GITHUB_LEVELS = {"hint": "notice", "information": "notice", "warning": "warning", "error": "error"}


def finding_records(path: str, text: IndexedText, findings: Sequence[Finding]) -> list[Record]:
    # One table of lines for all: the index would search a stretch with no cuts again for each finding.
    line_starts = [start for start, _ in line_spans(str(text))] if findings else []
    return [_record(path, line_starts, finding) | flagged(text.engine.estimate) for finding in findings]


def _record(path: str, line_starts: list[int], finding: Finding) -> Record:
    line, end_line = bisect_right(line_starts, finding.start), bisect_right(line_starts, finding.end)
    return {
        "path": path,
        "rule": finding.rule,
        "severity": finding.severity,
        "line": line,
        "column": finding.start - line_starts[line - 1] + 1,
        "end_line": end_line,
        "end_column": finding.end - line_starts[end_line - 1] + 1,
        "message": finding.message,
        "saves": finding.saves,
    }


def terminal_line(record: Record) -> str:
    return printable("{path}:{line}:{column}: {severity}: {message} [{rule}]".format_map(record))


def github_annotation(record: Record) -> str:
    properties = {"file": record["path"], "line": record["line"], "endLine": record["end_line"]}
    if record["line"] == record["end_line"]:  # GitHub takes columns only within one line
        properties |= {"col": record["column"], "endColumn": record["end_column"]}
    properties["title"] = record["rule"]
    listed = ",".join(
        f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}" for key, value in properties.items()
    )
    return f"::{_GITHUB_LEVELS[record['severity']]} {listed}::{_escaped(record['message'])}"


def _escaped(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))
