"""Judges what agents load at the start against the budget and the growth that [context] allows."""

from bisect import bisect_right
from collections import Counter as Tally
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.agents.load import Item, Load
from tokenloupe_server.agents.names import instructed_folder
from tokenloupe_server.agents.project import AGENTS, Project
from tokenloupe_server.analysis.budgets import token_limit
from tokenloupe_server.analysis.context.counting import Counter, Counters, context_settings
from tokenloupe_server.analysis.growth import is_too_much, limit_in_words
from tokenloupe_server.analysis.revisions import required_revision
from tokenloupe_server.analysis.workspace import Workspace
from tokenloupe_server.config.settings import TokenLimit
from tokenloupe_server.formatting import amount, clipped, figure
from tokenloupe_server.rules import over_budget, over_growth
from tokenloupe_server.rules.base import Finding
from tokenloupe_server.rules.over_growth import Growth
from tokenloupe_server.span import Span

_FILES_NAMED = 3


class _Judged(NamedTuple):
    """A load, with the limit and the tokenizer that judge it."""

    load: Load
    limit: TokenLimit
    counter: Counter


class Crossing(NamedTuple):
    """A finding about a whole load, and the item that it stands in."""

    load: Load
    item: Item
    finding: Finding


def budget_crossings(
    workspace: Workspace, project: Project, folders: Sequence[Path], files: Collection[Path], counters: Counters
) -> list[Crossing]:
    """Return where the budget is crossed, in the loads from these folders that hold one of the files."""
    over: dict[Path, list[tuple[_Judged, Item, int]]] = {}
    failed_folders: set[tuple[str, Path, TokenLimit]] = set()
    for judged in _judged_loads(workspace, project, folders, files, counters, "budget"):
        load, limit, counter = judged
        room = token_limit(limit, counter.window, counter.model)
        if any((load.agent, parent, limit) in failed_folders for parent in load.folder.parents):
            continue  # what is too much above is too much here, for the same cause
        for item in load.start_items():
            if counter.framed([item]) > room:
                failed_folders.add((load.agent, load.folder, limit))
                over.setdefault(item.file.real_path, []).append((judged, item, room - item.framing))
                break
            room -= counter.framed([item])

    crossings = []
    for (judged, item, room), *others in over.values():
        message = _budget_message(project, judged, [other.load for other, _, _ in others])
        span = _crossing_span(item, room, judged.counter)
        finding = Finding(over_budget.RULE.name, over_budget.RULE.severity, *span, message)
        crossings.append(Crossing(judged.load, item, finding))
    return crossings


def growth_crossings(
    workspace: Workspace,
    project: Project,
    folders: Sequence[Path],
    files: Collection[Path],
    counters: Counters,
    since: str,
) -> list[Crossing]:
    """Return a finding in the file that grew most, for each cause of too much growth since a revision."""
    judged_loads = list(_judged_loads(workspace, project, folders, files, counters, "growth"))
    if not judged_loads:
        return []
    old_project = workspace.agents.at_revision(project, required_revision(workspace, project.root, since))
    crossings: dict[Path, Crossing] = {}
    for load, limit, counter in judged_loads:
        old_load = old_project.load(load.agent, load.folder, model=counter.model)
        growth = Growth(counter.start(old_load), counter.start(load), counter.estimate)
        if not is_too_much(growth, limit, is_new=is_new_start(old_load, project.root)):
            continue
        grown = _grown_files(old_load, load, counter)
        item = next(item for item in load.start_items() if item.file.real_path == grown[0][0])
        parts = [(project.repository.name_of(path), change) for path, change in grown]
        subject = f"What {load.title} loads at the start{_in_folder(project, load)}"
        message = over_growth.message(subject, growth, since, limit_in_words(limit), parts)
        finding = Finding(over_growth.RULE.name, over_growth.RULE.severity, *item.file.content.rest_of_line(0), message)
        crossings.setdefault(item.file.real_path, Crossing(load, item, finding))
    return list(crossings.values())


def is_new_start(old_load: Load, root: Path) -> bool:
    """Return whether an agent had nothing of this folder's own to load at the revision."""
    top_files = (item.file for item in old_load.start_items() if item.via is None)
    return all(instructed_folder(file.path, root) != old_load.folder for file in top_files)


def _judged_loads(
    workspace: Workspace,
    project: Project,
    folders: Sequence[Path],
    files: Collection[Path],
    counters: Counters,
    setting: str,
) -> Iterator[_Judged]:
    for folder in folders:
        settings = context_settings(workspace, folder).context
        limit = settings.budget if setting == "budget" else settings.growth
        if limit is None:
            continue
        for agent in settings.agents or AGENTS:
            load = project.load(agent, folder, model=counters.model(agent, folder))
            if any(item.file.real_path in files for item in load.all_items()):
                yield _Judged(load, limit, counters.for_verdict(folder))


def _budget_message(project: Project, judged: _Judged, other_loads: Sequence[Load]) -> str:
    load, limit, counter = judged
    estimate, total = counter.estimate, counter.start(load)
    budget = token_limit(limit, counter.window, counter.model)
    message = (
        f"{load.title} is over budget from here, by {amount(total - budget, estimate=estimate)}: it loads "
        f"{figure(total, estimate)} of {budget:,} at the start{_in_folder(project, load)}, with {counter.engine.name}."
    )
    largest = _tokens_by_file(load, counter).most_common(_FILES_NAMED)
    named = (
        f"{clipped(project.repository.name_of(path), 60)} ({figure(tokens, estimate)})" for path, tokens in largest
    )
    message += f" Largest files: {', '.join(named)}."
    other_titles = dict.fromkeys(other.title for other in other_loads if other.agent != load.agent)
    return f"{message} Also over budget: {', '.join(other_titles)}." if other_titles else message


def _crossing_span(item: Item, room: int, counter: Counter) -> Span:
    """Return the rest of the line from the first character of an item that does not fit in so many tokens."""
    content = item.file.content
    if item.is_listing:
        return content.field_line("description")
    text = IndexedText(item.text, counter.engine)
    offset = bisect_right(range(1, len(text)), room, key=lambda end: text.count(0, end))
    if item.text == content.body:
        return content.rest_of_line(content.front_matter.end + offset)
    for span, _ in item.omissions:
        if span.start <= offset and span.end < len(content.text):
            offset += span.end - span.start
    return content.rest_of_line(offset)


def _grown_files(old_load: Load, load: Load, counter: Counter) -> list[tuple[Path, int]]:
    """Return the files that add more than they did, with how much more, largest first."""
    changes = _tokens_by_file(load, counter, with_framing=True) - _tokens_by_file(old_load, counter, with_framing=True)
    return changes.most_common()


def _tokens_by_file(load: Load, counter: Counter, with_framing: bool = False) -> Tally[Path]:
    tokens: Tally[Path] = Tally()
    for item in load.start_items():
        tokens[item.file.real_path] += counter.framed([item]) if with_framing else counter.item(item)
    return tokens


def _in_folder(project: Project, load: Load) -> str:
    return "" if load.folder == project.root else f" in {project.repository.name_of(load.folder)}"
