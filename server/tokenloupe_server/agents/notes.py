"""Sentences about one agent's load: what it cannot read, what it cuts, and what it is sent twice."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tokenloupe.cancellation import checkpoint
from tokenloupe_server.agents.agent_file import AgentFile
from tokenloupe_server.agents.counting import TokenCounter
from tokenloupe_server.agents.load import Cause, ImportOutcome, Item, ItemKind, Load
from tokenloupe_server.agents.mentions import names_text_file
from tokenloupe_server.agents.repository import Repository
from tokenloupe_server.formatting import amount, clipped, share

_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")
_SHORTEST_PARAGRAPH = 60
"""In characters. Shorter paragraphs are headings and labels, which repeat for a reason."""
_LONGEST_PATH_SHOWN = 80


def problem_notes(load: Load) -> list[str]:
    """Return a sentence for each thing that is left out of a load."""
    repository = load.repository
    notes = []
    for part in load.parts:
        notes += [f"{repository.name_of(path)} is left out: {reason}." for path, reason in part.unreadable.items()]
        notes += [f"{_place(repository, file, span.start)}: {message}" for file, span, _, message in part.problems]
    for file, mention, _, outcome, target, reason in load.instructions.attempts:
        written = f"@{clipped(mention.target, _LONGEST_PATH_SHOWN)}"
        if outcome is ImportOutcome.CYCLE:
            remark = f"{written} closes a cycle of imports, which stops here."
        elif outcome is ImportOutcome.IGNORED or target in load.instructions.paths:
            continue
        elif target or names_text_file(mention.target) or _is_there(repository, file, mention.target):
            remark = f"{written} is not imported: {reason}."
        else:
            continue
        notes.append(f"{_place(repository, file, mention.start)}: {remark}")
    notes += _front_matter_notes(load)
    return list(dict.fromkeys(notes))


def repeat_notes(load: Load, counter: TokenCounter) -> list[str]:
    """Return a sentence for each file that is sent more than once, and each pair of files that share paragraphs."""
    items = [item for item in load.start_items if item.text and not item.is_listing and not item.declaration]
    first_items: dict[Path, Item] = {}
    for item in items:
        first_items.setdefault(item.file.real_path, item)
    times_sent = Counter(item.file.real_path for item in items)

    name_of = load.repository.name_of
    repeats = []
    for path, item in first_items.items():
        if (times := times_sent[path]) > 1:
            how_often = "twice" if times == 2 else f"{times:,} times"
            repeats.append(((times - 1) * counter.item(item), f"{name_of(item.file.path)} is sent {how_often}"))
    for (earlier, later), paragraphs in _shared_paragraphs(list(first_items.values())).items():
        tokens = counter.text(later, "\n\n".join(paragraphs))
        shared = amount(len(paragraphs), "paragraph")
        repeats.append((tokens, f"{name_of(later.path)} repeats {shared} of {name_of(earlier.path)}"))
    total = counter.start_tokens(load)
    return [
        f"{repeat}: {amount(tokens, estimate=counter.estimate)} more, {share(tokens, total)} of the start."
        for tokens, repeat in sorted(repeats, key=lambda repeat: -repeat[0])
    ]


def _front_matter_notes(load: Load) -> list[str]:
    """Return one sentence about the files whose invalid front matter is read all the same, if there are any."""
    reported = {problem.file.path for problem in load.listings.problems if problem.cause is Cause.FRONT_MATTER}
    files = (item.file for item in load.items if item.kind is not ItemKind.INSTRUCTIONS)
    # Cursor itself writes globs without quotes, which is not valid YAML.
    invalid = (file.path for file in files if file.path.suffix == ".md" and not file.front_matter.is_valid)
    names = [load.repository.name_of(path) for path in dict.fromkeys(invalid) if path not in reported]
    if not names:
        return []
    others = f" and {len(names) - 1:,} more" if len(names) > 1 else ""
    return [f"The front matter of {names[0]}{others} is not valid YAML, so the agent may read it differently."]


def _shared_paragraphs(items: list[Item]) -> dict[tuple[AgentFile, AgentFile], list[str]]:
    """Return the paragraphs that a file shares with an earlier one, by the earlier and the later file."""
    first_files: dict[str, AgentFile] = {}
    shared: dict[tuple[AgentFile, AgentFile], list[str]] = {}
    for item in items if len(items) > 1 else []:
        for paragraph in _long_paragraphs(item.text):
            first_file = first_files.setdefault(" ".join(paragraph.split()), item.file)
            if first_file is not item.file:
                shared.setdefault((first_file, item.file), []).append(paragraph)
    return shared


def _long_paragraphs(text: str) -> Iterator[str]:
    for block in _BLANK_LINE.split(text):
        checkpoint()
        paragraph = block.strip()
        if paragraph.startswith("#"):  # a heading may stand right above it
            paragraph = paragraph.partition("\n")[2]
        if len(paragraph) >= _SHORTEST_PARAGRAPH:
            yield paragraph


def _is_there(repository: Repository, importer: AgentFile, written: str) -> bool:
    """Return whether an `@path` with any suffix names a file, such as a picture."""
    path = importer.path.parent / written
    return "." in path.name[1:] and path.name in repository.entries(path.parent)


def _place(repository: Repository, file: AgentFile, offset: int) -> str:
    return f"{repository.name_of(file.path)}:{file.content.line_of(offset) + 1}"
