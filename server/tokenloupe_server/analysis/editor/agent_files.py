"""What an editor shows in a file that agents load: its part of their start, its imports, and what they leave out."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tokenloupe.errors import TokenloupeError
from tokenloupe_server.agents.counting import Counter, counter_at_hand
from tokenloupe_server.agents.findings import file_findings, loads_holding
from tokenloupe_server.agents.limits import limit_findings
from tokenloupe_server.agents.listings import SKILL_FILE
from tokenloupe_server.agents.load import ImportOutcome, Item, Load
from tokenloupe_server.agents.loads import Reach, chosen_agents, load_of, repository_at, start_folder_of
from tokenloupe_server.agents.repository import Repository
from tokenloupe_server.analysis.document import Document
from tokenloupe_server.analysis.findings import under_own_settings
from tokenloupe_server.analysis.limits import not_judged
from tokenloupe_server.project.project_files import UnreadableError
from tokenloupe_server.project.workspace import Workspace
from tokenloupe_server.rules import agent_limit
from tokenloupe_server.rules.base import Finding
from tokenloupe_server.span import Span
from tokenloupe_server.syntax.languages import Language

_MOST_MARKS = 200


class AgentShare(NamedTuple):
    """An agent's total at the start, and what one file adds to it with its imports."""

    title: str
    total: int
    at_start: int
    on_demand: int
    estimate: bool
    has_gaps: bool
    has_imports: bool


class ServerShare(NamedTuple):
    """What the MCP server that a line declares adds to each agent's start, or else why that is not known."""

    line: int
    added: list[tuple[str, int, bool]]
    """Each agent's title, its tokens, and whether they are an estimate."""
    problem: str | None = None


class ImportLink(NamedTuple):
    """An `@path`, and the file that it names."""

    span: Span
    target: Path


class Dimmed(NamedTuple):
    """Text that an agent strips or cuts, with a sentence that says so."""

    span: Span
    reason: str


@dataclass(frozen=True)
class _LoadedFile:
    """An open file, and the folder from which agents load it."""

    path: Path
    repository: Repository
    folder: Path

    def loads(self, reach: Reach) -> Iterator[Load]:
        for agent in chosen_agents(self.repository, self.folder):
            yield load_of(self.repository, agent, self.folder, reach)

    def items_in(self, load: Load) -> list[Item]:
        parts = (part for part in load.parts if self.path in part.paths)
        return [item for part in parts for item in part.all_items if item.file.real_path == self.path]


def agent_shares(workspace: Workspace, document: Document) -> list[AgentShare]:
    """Return the share of each agent that loads a document."""
    file = _loaded_file(workspace, document)
    if file is None:
        return []
    shares = []
    try:
        for load in file.loads(Reach.START):
            items = {
                id(each): each for item in file.items_in(load) if not item.declaration for each in item.with_imports()
            }.values()
            if items:
                counter = counter_at_hand(file.repository, load.agent, file.folder)
                at_start = sum(counter.item(item) for item in items if item.at_start)
                on_demand = sum(counter.item(item) for item in items if not item.at_start)
                has_imports = any(item.imports for item in items)
                figures = counter.start(load), at_start, on_demand
                shares.append(AgentShare(load.title, *figures, counter.estimate, bool(load.gaps), has_imports))
    except TokenloupeError:
        return []  # a finding says why
    return shares


def server_shares(workspace: Workspace, document: Document) -> list[ServerShare]:
    """Return the share of each MCP server that a document declares."""
    file = _loaded_file(workspace, document) if document.file.language in (Language.JSON, Language.TOML) else None
    shares: dict[int, ServerShare] = {}
    for load in file.loads(Reach.START) if file else ():
        assert file
        for server in (each for each in load.listings.servers if each.file.real_path == file.path):
            line = server.file.content.line_of(server.span.start)
            problem = next((gap.reason for gap in load.gaps if gap.place == (server.span, file.path)), None)
            share = shares.setdefault(line, ServerShare(line, [], problem))
            with suppress(TokenloupeError):  # a finding says why
                counter = counter_at_hand(file.repository, load.agent, file.folder)
                items = (item for item in file.items_in(load) if item.at_start and item.name == server.name)
                share.added.append((load.title, sum(map(counter.framed, items)), counter.estimate))
    return list(shares.values())


def imported_tokens(workspace: Workspace, document: Document) -> dict[int, int]:
    """Return what the imports on each line bring, by the first agent that loads them and the document's tokenizer."""
    counter = Counter(document.text.engine)
    by_line: dict[int, int] = {}
    try:
        for importer in _items_of(workspace, document):
            by_line = _tokens_by_line(importer, counter) | by_line
    except TokenloupeError:
        return {}  # a finding says why
    return by_line


def import_leading_to(workspace: Workspace, document: Document, path: Path) -> Span | None:
    """Return the `@path` of a document that brings in a file, directly or not."""
    for importer in _items_of(workspace, document):
        for imported in importer.imports:
            if imported.mention and any(item.file.real_path == path for item in imported.with_imports()):
                return Span(imported.mention.start, imported.mention.end)
    return None


def import_links(workspace: Workspace, document: Document) -> list[ImportLink]:
    """Return each `@path` of a document that names a file in the repository."""
    file = _loaded_file(workspace, document)
    if file is None:
        return []
    links: dict[int, ImportLink] = {}
    for load in file.loads(Reach.INSTRUCTIONS):
        for importer, mention, _, outcome, target, _ in load.instructions.attempts:
            if importer.real_path == file.path and target and outcome is not ImportOutcome.IGNORED:
                links.setdefault(mention.start, ImportLink(Span(mention.start, mention.end), target))
    return sorted(links.values())


def findings(workspace: Workspace, document: Document) -> list[Finding]:
    """Return what agents cut or fail to import in a document."""
    file = _loaded_file(workspace, document)
    if file is None:
        return []
    try:
        return under_own_settings(workspace, file_findings(file.repository, [file.folder], [file.path])[:_MOST_MARKS])
    except TokenloupeError:
        return []  # its tokenizer does not load, which another finding says


def limits(workspace: Workspace, document: Document) -> list[Finding]:
    """Return where the starts that hold a document cross their budget, and their gaps."""
    file = _loaded_file(workspace, document)
    if file is None:
        return []
    try:
        loads = loads_holding(file.repository, [file.folder], lambda path: path == file.path)
        found = limit_findings(file.repository, loads, since=None)
    except TokenloupeError as error:
        return [not_judged(document, error)]
    # A gap is shown in the file that declares it, and not in each of a hundred skills.
    is_instructions = any(file.path in load.instructions.paths for load in loads)
    return under_own_settings(
        workspace, [each for each in found if each.gap is None or each.path == file.path or is_instructions]
    )


def dimmed(workspace: Workspace, document: Document) -> list[Dimmed]:
    """Return what each agent leaves out. A skill that only one of them drops has its finding, and stays readable."""
    file = _loaded_file(workspace, document)
    settings = document.settings
    if file is None or settings.is_excluded or agent_limit.RULE.severity_in(settings.rules) == "off":
        return []
    items = [(load.title, item) for load in file.loads(Reach.START) for item in file.items_in(load)]
    if file.path.name == SKILL_FILE and any(item.text for _, item in items):
        return []
    found = {Dimmed(span, f"{title} {reason}.") for title, item in items for span, reason in item.omissions}
    return sorted(found)[:_MOST_MARKS]


def _loaded_file(workspace: Workspace, document: Document) -> _LoadedFile | None:
    if document.path is None or document.real_path is None or document.is_cell or document.is_too_large:
        return None
    folder = start_folder_of(workspace, document.path)
    if folder is None:
        return None
    repository = repository_at(workspace, folder)
    try:
        loaded_text = repository.read(document.real_path).content.text
    except UnreadableError:
        return None
    if len(loaded_text) != len(document.text):
        return None  # the file is also open under another name, and was edited there
    return _LoadedFile(document.real_path, repository, folder)


def _items_of(workspace: Workspace, document: Document) -> list[Item]:
    """Return the document's item in each agent's instructions."""
    file = _loaded_file(workspace, document)
    return [item for load in file.loads(Reach.INSTRUCTIONS) for item in file.items_in(load)[:1]] if file else []


def _tokens_by_line(importer: Item, counter: Counter) -> dict[int, int]:
    by_line: dict[int, int] = {}
    for imported in importer.imports:
        assert imported.mention
        line = importer.file.content.line_of(imported.mention.start)
        by_line[line] = by_line.get(line, 0) + sum(counter.item(item) for item in imported.with_imports())
    return by_line
