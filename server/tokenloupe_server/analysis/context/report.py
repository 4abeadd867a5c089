"""What each agent loads when it starts in a folder, with the counts."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tokenloupe.errors import TokenloupeError
from tokenloupe_server.agents.load import Cause, Item, Load
from tokenloupe_server.agents.project import AGENTS, Project, Reach
from tokenloupe_server.analysis.context.counting import Counter, Counters
from tokenloupe_server.analysis.context.notes import problem_notes, repeat_notes
from tokenloupe_server.analysis.revisions import required_revision
from tokenloupe_server.analysis.workspace import Workspace

AGENT_NAMES = tuple(AGENTS)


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
    counters = Counters(workspace)
    folder = Path(os.path.realpath(folder))
    project = workspace.agents.project(folder)
    if reads_home:
        project = workspace.agents.with_home(project)
    old_project = None
    if since is not None:
        old_project = workspace.agents.at_revision(project, required_revision(workspace, folder, since))

    contexts = []
    for agent in dict.fromkeys(agents or AGENTS):
        model = counters.model(agent, folder)
        load = project.load(agent, folder, Reach.EVERYTHING, model)
        old_load = old_project.load(agent, folder, model=model) if old_project else None
        loads_anything = not all(item.is_blank for item in load.items)
        if agents or loads_anything or load.unreadable or (old_load and old_load.start_items()):
            contexts.append(_agent_context(project, load, old_load, counters.for_report(agent, folder)))
    return ContextReport(project.repository.name_of(folder), contexts)


def is_incomplete(load: Load) -> bool:
    """Return whether the agent loads more than is counted."""
    return any(problem.cause is Cause.TOO_MANY_IMPORTS for problem in load.problems)


def _agent_context(project: Project, load: Load, old_load: Load | None, counter: Counter) -> AgentContext:
    def counted(item: Item) -> ContextItem:
        name_of = project.repository.name_of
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
        """Return the items of one time. What a waiting rule imports at the start becomes a tree of its own."""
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
        estimate=counter.estimate or is_incomplete(load),
        stands_in_for=counter.stands_in_for,
        window=counter.window,
        tokens=tokens,
        framing=sum(item.framing for item in load.start_items()),
        change=tokens - counter.start(old_load) if old_load else None,
        items=[counted(item) for item in load.all_items() if not item.is_blank],
        start=trees(load.items, at_start=True),
        on_demand=trees(load.items, at_start=False),
        problems=problem_notes(project.repository, load),
        repeats=repeat_notes(project.repository, load, counter),
    )
