"""What an editor shows in a file that agents load: its part of their start, its imports, and what they leave out."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from tokenloupe.errors import TokenloupeError
from tokenloupe_server.agents.listings import SKILL_FILE
from tokenloupe_server.agents.load import ImportOutcome, Item, Load
from tokenloupe_server.agents.names import instructed_folder, is_agent_file
from tokenloupe_server.agents.project import AGENTS, Project, Reach
from tokenloupe_server.agents.repository import UnreadableError
from tokenloupe_server.analysis.context.counting import Counter, Counters, context_settings
from tokenloupe_server.analysis.context.findings import load_findings, with_set_severity
from tokenloupe_server.analysis.context.limits import Crossing, budget_crossings
from tokenloupe_server.analysis.document import Document
from tokenloupe_server.analysis.workspace import Workspace
from tokenloupe_server.config.roles import Role
from tokenloupe_server.rules import agent_limit, over_budget
from tokenloupe_server.rules.base import Finding
from tokenloupe_server.span import Span

_MOST_MARKS = 200


class AgentShare(NamedTuple):
    """An agent's total at the start, and what one file adds to it with its imports."""

    title: str
    total: int
    at_start: int
    on_demand: int
    estimate: bool


class ImportLink(NamedTuple):
    """An `@path`, and the file that it names."""

    span: Span
    target: Path


class Dimmed(NamedTuple):
    """Text that an agent strips or cuts, with a sentence that says so."""

    span: Span
    reason: str


@dataclass(frozen=True)
class ContextMarks:
    """What is marked in a file's text."""

    findings: Sequence[Finding] = ()
    dimmed: Sequence[Dimmed] = ()


def may_be_loaded(document: Document) -> bool:
    """Return at once whether an agent may load a document. If not, nothing here has anything to show for it."""
    return document.role is Role.PROMPT and document.path is not None and not document.is_too_large


def start_folder(workspace: Workspace, path: Path) -> Path | None:
    """Return the folder from which agents load a file, or None if none does. Changes on disk are noticed first."""
    workspace.agents.notice_changes()
    if not is_agent_file(workspace.settings.path_in_project(path)):
        return workspace.agents.folder_that_loads(path)
    root = workspace.agents.root_of(path.parent)
    folder = Path(os.path.realpath(instructed_folder(path, root)))
    return folder if folder.is_relative_to(root) else None


def agent_shares(workspace: Workspace, document: Document) -> list[AgentShare]:
    """Return the share of each agent that loads a document."""
    file = _loaded_file(workspace, document)
    if file is None:
        return []
    shares = []
    try:
        for load in file.loads(Reach.START):
            items = {id(each): each for item in file.items_in(load) for each in item.with_imports()}.values()
            if items:
                counter = file.counters.for_report(load.agent, file.folder)
                at_start = sum(counter.item(item) for item in items if item.at_start)
                on_demand = sum(counter.item(item) for item in items if not item.at_start)
                shares.append(AgentShare(load.title, counter.start(load), at_start, on_demand, counter.estimate))
    except TokenloupeError:
        return []  # a finding says why
    return shares


def imported_tokens(workspace: Workspace, document: Document) -> dict[int, int]:
    """Return what the imports on each line bring, by the first agent that loads them and the document's tokenizer."""
    file = _loaded_file(workspace, document)
    if file is None:
        return {}
    counter = file.counters.of_engine(document.text.engine)
    by_line: dict[int, int] = {}
    try:
        for load in file.loads(Reach.INSTRUCTIONS):
            for item in file.items_in(load)[:1]:
                by_line = _tokens_by_line(item, counter) | by_line
    except TokenloupeError:
        return {}  # a finding says why
    return by_line


def import_links(workspace: Workspace, document: Document) -> list[ImportLink]:
    """Return each `@path` of a document that names a file in the repository."""
    file = _loaded_file(workspace, document)
    if file is None:
        return []
    links: dict[int, ImportLink] = {}
    for load in file.loads(Reach.INSTRUCTIONS):
        for importer, mention, _, outcome, target, _ in load.attempts:
            if importer.real_path == file.real_path and target and outcome is not ImportOutcome.IGNORED:
                links.setdefault(mention.start, ImportLink(Span(mention.start, mention.end), target))
    return sorted(links.values())


def context_marks(workspace: Workspace, document: Document) -> ContextMarks:
    """Return the findings about a document as agents load it, and the text that they leave out."""
    file = _loaded_file(workspace, document)
    if file is None or document.settings.is_excluded:
        return ContextMarks()
    place = (workspace, file.project, [file.folder], [file.real_path], file.counters)
    findings: list[Finding] = []
    try:
        findings += [finding for path, finding in load_findings(*place) if path == file.real_path]
        findings += [_budget_finding(file, crossing) for crossing in budget_crossings(*place)]
    except TokenloupeError as error:
        if context_settings(workspace, file.folder).context.budget is not None:
            findings.append(Finding(over_budget.RULE.name, over_budget.RULE.severity, 0, 0, f"Not judged: {error}."))
    is_dimming = agent_limit.RULE.severity_in(document.settings.rules) != "off"
    dimmed = _dimmed(file) if is_dimming else []
    return ContextMarks(with_set_severity(findings, document.settings.rules)[:_MOST_MARKS], dimmed[:_MOST_MARKS])


@dataclass(frozen=True)
class _LoadedFile:
    """An open file, and the folder from which agents load it."""

    real_path: Path
    project: Project
    folder: Path
    agents: Sequence[str]
    counters: Counters

    def loads(self, reach: Reach) -> Iterator[Load]:
        for agent in self.agents:
            yield self.project.load(agent, self.folder, reach, self.counters.model(agent, self.folder))

    def items_in(self, load: Load) -> list[Item]:
        return [item for item in load.all_items() if item.file.real_path == self.real_path]


def _loaded_file(workspace: Workspace, document: Document) -> _LoadedFile | None:
    if document.path is None or not may_be_loaded(document):
        return None
    folder = start_folder(workspace, document.path)
    if folder is None:
        return None
    agents: Sequence[str] = context_settings(workspace, folder).context.agents or list(AGENTS)
    project, real_path = workspace.agents.project(folder), Path(os.path.realpath(document.path))
    try:
        loaded_text = project.repository.read(real_path).content.text
    except UnreadableError:
        return None
    if len(loaded_text) != len(document.text):
        return None  # the file is also open under another name, and was edited there
    return _LoadedFile(real_path, project, folder, agents, Counters(workspace))


def _tokens_by_line(importer: Item, counter: Counter) -> dict[int, int]:
    by_line: dict[int, int] = {}
    for imported in importer.imports:
        assert imported.mention
        line = importer.file.content.line_of(imported.mention.start)
        by_line[line] = by_line.get(line, 0) + sum(counter.item(item) for item in imported.with_imports())
    return by_line


def _budget_finding(file: _LoadedFile, crossing: Crossing) -> Finding:
    """Return a crossed budget as this file shows it: where it is crossed, at the import that leads there, or on top."""
    if crossing.item.file.real_path == file.real_path:
        return crossing.finding
    own_item = file.items_in(crossing.load)[0]
    start, end = own_item.file.content.rest_of_line(0)
    for imported in own_item.imports:
        if imported.mention and any(item is crossing.item for item in imported.with_imports()):
            start, end = imported.mention.start, imported.mention.end
    crossed_in = file.project.repository.name_of(crossing.item.file.path)
    message = crossing.finding.message.replace("from here", f"from {crossed_in}", 1)
    return replace(crossing.finding, start=start, end=end, message=message)


def _dimmed(file: _LoadedFile) -> list[Dimmed]:
    """Return what each agent leaves out. A skill that only one of them drops has its finding, and stays readable."""
    items = [(load.title, item) for load in file.loads(Reach.START) for item in file.items_in(load)]
    if file.real_path.name == SKILL_FILE and any(item.text for _, item in items):
        return []
    dimmed = (Dimmed(Span(*span), f"{title} {reason}.") for title, item in items for span, reason in item.omissions)
    return sorted(set(dimmed))
