"""The broken-import rule finds an `@path` that no coding agent loads."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tokenloupe_server.agents.load import ImportAttempt, ImportOutcome, Load
from tokenloupe_server.agents.mentions import names_text_file
from tokenloupe_server.formatting import clipped
from tokenloupe_server.rules.base import Finding
from tokenloupe_server.rules.rule import Example, Rule

RULE = Rule(
    name="broken-import",
    severity="information",
    finds="An `@path` with a text file's suffix that no agent loads when it is started in that file's folder. The "
    "message says why: the file may be missing, not text, outside the repository or too many imports deep, or "
    "punctuation may hide it. It is a warning if the agents that `[context]` names do not load it.",
    why="The agent skips the import without a word, so the model never gets those instructions.",
    example=Example(
        "",
        "In `CLAUDE.md`, `@docs/testing.md` is reported once that file is renamed. `@scope/package`, an e-mail "
        "address and anything in backticks are not imports.",
        file_name="CLAUDE.md",
    ),
)
_LONGEST_PATH_SHOWN = 80


class _Verdict(NamedTuple):
    """What one agent makes of an import."""

    load: Load
    attempt: ImportAttempt
    is_loaded: bool
    """Whether the agent gets the file, be it by another import."""


def find(loads: Sequence[Load], named_agents: Collection[str]) -> Iterator[tuple[Path, Finding]]:
    """Yield a finding for each broken import, with the real path of the file that holds it."""
    by_place: dict[tuple[Path, int], list[_Verdict]] = {}
    for load in loads:
        loaded = {item.file.real_path for item in load.all_items()}
        for attempt in load.attempts:
            if attempt.instructed_folder == load.folder and names_text_file(attempt.mention.target):
                verdict = _Verdict(load, attempt, attempt.target in loaded)
                by_place.setdefault((attempt.file.real_path, attempt.mention.start), []).append(verdict)

    for (path, _), verdicts in by_place.items():
        if any(verdict.attempt.outcome is ImportOutcome.IGNORED for verdict in verdicts):
            continue  # whoever put it in a comment or in code did not mean to import it
        importing = [verdict for verdict in verdicts if verdict.attempt.outcome is not ImportOutcome.UNSUPPORTED]
        named = [verdict for verdict in importing if verdict.load.agent in named_agents]
        judges = named or importing or verdicts
        if not any(verdict.is_loaded for verdict in judges):
            mention = judges[0].attempt.mention
            severity = "warning" if named else RULE.severity
            yield path, Finding(RULE.name, severity, mention.start, mention.end, _message(judges, bool(named)))


def _message(verdicts: Sequence[_Verdict], names_agents: bool) -> str:
    """Return a sentence that gives each reason, and the agents that it holds for if that matters."""
    titles_by_reason: dict[str, dict[str, None]] = {}
    for load, attempt, _ in verdicts:
        titles_by_reason.setdefault(attempt.reason, {})[load.title] = None
    reasons = list(titles_by_reason)
    if names_agents or len(reasons) > 1:
        reasons = [f"{reason} ({', '.join(titles)})" for reason, titles in titles_by_reason.items()]
    target = clipped(verdicts[0].attempt.mention.target, _LONGEST_PATH_SHOWN)
    return f"@{target} is not imported: {'; '.join(reasons)}."
