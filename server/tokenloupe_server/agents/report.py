"""What each agent loads when it starts in a folder, with the counts."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tokenloupe.errors import TokenloupeError
from tokenloupe_server.agents.counting import counter_at_hand
from tokenloupe_server.agents.known import AGENTS
from tokenloupe_server.agents.load import Item, Load
from tokenloupe_server.agents.loads import Reach, at_revision, load_of, old_load_of, repository_at
from tokenloupe_server.agents.notes import problem_notes, repeat_notes
from tokenloupe_server.agents.repository import Repository
from tokenloupe_server.project.listing import real_path
from tokenloupe_server.project.workspace import Workspace
from tokenloupe_server.rules.measure import Gap


@dataclass(frozen=True)
class ContextItem:
    """One text that the model gets. Paths are from the repository's root."""

    path: str
    real_path: Path
    kind: str
    at_start: bool
    is_listing: bool
    text: str
    tokens: int
    cut: int
    """How many bytes are lost to a limit."""
    via: str | None
    """The file that imports this one."""
    imports: tuple["ContextItem", ...] = ()
    """What it imports, largest first, in the trees of an `AgentContext`."""

    @property
    def total(self) -> int:
        """The item's tokens with those of its imports."""
        return self.tokens + sum(imported.total for imported in self.imports)


@dataclass(frozen=True)
class AgentContext:
    """What one agent loads."""

    agent: str
    title: str
    tokenizer: str
    estimate: bool
    stands_in_for: str | None
    """The tokenizer that was wanted, if it is not at hand."""
    window: int | None
    tokens: int
    """The items of the start, and their framing."""
    framing: int
    change: int | None
    items: list[ContextItem]
    """Every item, in the order in which it is sent."""
    start: list[ContextItem]
    """The items of the start as trees, largest first."""
    on_demand: list[ContextItem]
    gaps: list[Gap]
    problems: list[str]
    repeats: list[str]


@dataclass(frozen=True)
class ContextReport:
    """What agents load when they start in `folder`, which is a path from the repository's root."""

    folder: str
    agents: list[AgentContext]


def context_report(
    workspace: Workspace,
    folder: Path,
    agents: Sequence[str] = (),
    reads_home: bool = False,
    since: str | None = None,
) -> ContextReport:
    """Return what the named agents load, or without names, what each agent loads that loads anything."""
    if not os.path.isdir(folder):
        raise TokenloupeError(f"{folder}: there is no such folder")
    folder = real_path(folder)
    repository = repository_at(workspace, folder, reads_home)
    old = None if since is None else at_revision(repository, since)
    contexts = []
    for agent in dict.fromkeys(agents or AGENTS):
        load = load_of(repository, agent, folder, Reach.EVERYTHING)
        old_load = old_load_of(old, load) if old else None
        has_files = not all(item.is_blank for item in load.items) or any(part.unreadable for part in load.parts)
        if agents or has_files or load.gaps or (old_load and not old_load.is_empty):
            contexts.append(_agent_context(repository, load, old_load))
    return ContextReport(repository.name_of(folder), contexts)


def _agent_context(repository: Repository, load: Load, old_load: Load | None) -> AgentContext:
    counter = counter_at_hand(repository, load.agent, load.folder)

    def counted(item: Item) -> ContextItem:
        name_of = repository.name_of
        return ContextItem(
            path=name_of(item.file.path),
            real_path=item.file.real_path,
            kind=item.kind.value,
            at_start=item.at_start,
            is_listing=item.is_listing,
            text=item.text,
            tokens=counter.item(item),
            cut=item.cut,
            via=name_of(item.via.path) if item.via else None,
        )

    def trees(items: Iterable[Item], at_start: bool) -> list[ContextItem]:
        """Return the items of the start, or those on demand. A rule on demand may import a file at the start."""
        found = []
        for item in items:
            imports = trees(item.imports, at_start)
            if item.at_start == at_start and not item.is_blank:
                found.append(replace(counted(item), imports=tuple(imports)))
            else:
                found += imports
        return sorted(found, key=lambda item: -item.total)

    tokens = counter.start(load)
    return AgentContext(
        agent=load.agent,
        title=load.title,
        tokenizer=counter.engine.name,
        estimate=counter.estimate,
        stands_in_for=counter.stands_in_for,
        window=counter.window,
        tokens=tokens,
        framing=sum(item.framing for item in load.start_items),
        change=tokens - counter.start(old_load) if old_load else None,
        items=[counted(item) for item in load.all_items if not item.is_blank],
        start=trees(load.items, at_start=True),
        on_demand=trees(load.items, at_start=False),
        gaps=load.gaps,
        problems=problem_notes(repository, load),
        repeats=repeat_notes(repository, load, counter),
    )
