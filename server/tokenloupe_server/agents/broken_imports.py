"""Finds each `@path` that no coding agent loads."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tokenloupe_server.agents.load import ImportAttempt, ImportOutcome, Load
from tokenloupe_server.agents.mentions import names_text_file
from tokenloupe_server.formatting import clipped
from tokenloupe_server.rules.base import Finding
from tokenloupe_server.rules.broken_import import RULE

_LONGEST_PATH_SHOWN = 80


class _Verdict(NamedTuple):
    """How one agent treats an import."""

    load: Load
    attempt: ImportAttempt
    is_loaded: bool
    """Whether the agent loads the file, through this import or another."""


def find(loads: Sequence[Load], named_agents: Collection[str]) -> Iterator[Finding]:
    """Yield a finding for each broken import."""
    by_place: dict[tuple[Path, int], list[_Verdict]] = {}
    for load in loads:
        for attempt in load.instructions.attempts:
            if attempt.instructed_folder == load.folder and names_text_file(attempt.mention.target):
                verdict = _Verdict(load, attempt, attempt.target in load.instructions.paths)
                by_place.setdefault((attempt.file.real_path, attempt.mention.start), []).append(verdict)

    for (path, _), verdicts in by_place.items():
        if any(verdict.attempt.outcome is ImportOutcome.IGNORED for verdict in verdicts):
            continue  # whoever put it in a comment or in code did not mean to import it
        importing = [verdict for verdict in verdicts if verdict.attempt.outcome is not ImportOutcome.UNSUPPORTED]
        named = [verdict for verdict in importing if verdict.load.agent in named_agents]
        judges = named or importing or verdicts
        if not any(verdict.is_loaded for verdict in judges):
            mention = judges[0].attempt.mention
            message = _message(judges, bool(named))
            yield Finding(RULE.name, RULE.severity, mention.start, mention.end, message, path=path)


def _message(verdicts: Sequence[_Verdict], names_agents: bool) -> str:
    """Return a sentence with each reason. Agents are named if they differ, or if the settings name them."""
    titles_by_reason: dict[str, dict[str, None]] = {}
    for load, attempt, _ in verdicts:
        titles_by_reason.setdefault(attempt.reason, {})[load.title] = None
    reasons = list(titles_by_reason)
    if names_agents or len(reasons) > 1:
        reasons = [f"{reason} ({', '.join(titles)})" for reason, titles in titles_by_reason.items()]
    target = clipped(verdicts[0].attempt.mention.target, _LONGEST_PATH_SHOWN)
    return f"@{target} is not imported: {'; '.join(reasons)}."
