"""Findings for the command line: as JSON, as lines that editors can jump to, and as GitHub annotations."""

from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.rules.base import Finding
from tokenloupe_server.views.escaping import printable
from tokenloupe_server.views.records import Record, flagged

_GITHUB_LEVELS = {"hint": "notice", "information": "notice", "warning": "warning", "error": "error"}


def finding_record(path: str, text: IndexedText, finding: Finding) -> Record:
    (line, column), (end_line, end_column) = text.index.position(finding.start), text.index.position(finding.end)
    return {
        "path": path,
        "rule": finding.rule,
        "severity": finding.severity,
        "line": line + 1,
        "column": column + 1,
        "end_line": end_line + 1,
        "end_column": end_column + 1,
        "message": finding.message,
        "saves": finding.saves,
        **flagged(text.engine.estimate),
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
