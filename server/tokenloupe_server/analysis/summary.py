"""What a change does to a project's prompts, for the summary of a pull request."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from tokenloupe_server.agents.counting import counter_at_hand
from tokenloupe_server.agents.loads import at_revision, chosen_agents, load_of, old_load_of, start_folders
from tokenloupe_server.agents.repository import Repository
from tokenloupe_server.agents.server import RECORDINGS
from tokenloupe_server.analysis.checking import FileCheck
from tokenloupe_server.analysis.document import Document
from tokenloupe_server.analysis.documents import make_document, may_hold_prompts, role_of
from tokenloupe_server.analysis.inputs import Input, Messages
from tokenloupe_server.analysis.limits import measure_of, old_document
from tokenloupe_server.analysis.measures import StringsMeasure
from tokenloupe_server.analysis.starts import Checked, by_repository
from tokenloupe_server.project.reading import BinaryFileError
from tokenloupe_server.project.roles import Role, is_document
from tokenloupe_server.project.workspace import Workspace
from tokenloupe_server.rules.measure import PARTS_NAMED, Growth, Measure
from tokenloupe_server.syntax import strings


@dataclass(frozen=True)
class FileChange:
    """A file whose measure has moved. Its path is from the repository's root."""

    path: str
    status: Literal["changed", "new", "deleted"]
    growth: Growth
    grown_parts: Sequence[tuple[str, int]]
    is_prompt: bool


@dataclass(frozen=True)
class AgentChange:
    """What an agent loads at the start in a folder. Without a revision, it is the same before and after."""

    title: str
    folder: str
    growth: Growth
    gaps: Sequence[str]


@dataclass
class Summary:
    """The files come by growth, largest first."""

    since: str | None
    agents: list[AgentChange] = field(default_factory=list)
    files: list[FileChange] = field(default_factory=list)


def summarize(
    workspace: Workspace, files: Sequence[FileCheck], named: Sequence[Path], since: str | None, messages: Messages
) -> Summary:
    """Return how the prompts, the other documents and what agents load have changed."""
    summary = Summary(since)
    templates = {file.input for file in files if file.may_include}
    for checked in by_repository(workspace, files, named, messages):
        with messages.attempt():
            old = checked.repository if since is None else at_revision(checked.repository, since)
            summary.agents += _agent_changes(checked.repository, old)
            if revision := old.workspace.revision:
                changed = {*revision.changed_paths(), *revision.deleted_paths()}
                changed |= {path for path, input in checked.inputs.items() if input in templates}
                summary.files += _file_changes(checked, old.workspace, sorted(changed), messages)
    summary.files.sort(key=lambda file: -file.growth.change)
    return summary


def _agent_changes(repository: Repository, old: Repository) -> Iterator[AgentChange]:
    """Yield each agent's start in the root, and in each folder whose change differs from that of the one above."""
    changes: dict[tuple[str, Path], int] = {}
    for folder in start_folders(repository):
        for agent in chosen_agents(repository, folder):
            load = load_of(repository, agent, folder)
            old_load = load if old is repository else old_load_of(old, load)
            if load.is_empty and old_load.is_empty:
                continue
            counter = counter_at_hand(repository, agent, folder)
            growth = Growth(counter.start(old_load), counter.start(load), counter.estimate)
            changes[agent, folder] = growth.change
            change_above = next((changes[agent, each] for each in folder.parents if (agent, each) in changes), 0)
            if folder == repository.root or growth.change not in (0, change_above):
                yield AgentChange(load.title, repository.name_of(folder), growth, [gap.name for gap in load.gaps])


def _file_changes(checked: Checked, old: Workspace, paths: Sequence[Path], messages: Messages) -> Iterator[FileChange]:
    workspace = checked.repository.workspace
    for path in paths:
        name = checked.repository.name_of(path)
        if not checked.covers(path) or path.is_symlink():
            continue
        with messages.attempt(name), suppress(BinaryFileError):
            if change := _file_change(workspace, old, checked.inputs.get(path), path, name):
                yield change


def _file_change(workspace: Workspace, old: Workspace, input: Input | None, path: Path, name: str) -> FileChange | None:
    """Return how a file has changed, if it is a prompt, a document, under a limit, or code that holds prompts."""
    settings = workspace.settings.settings_for(path)
    is_deleted = not path.exists()
    role = input.role if input else role_of(old if is_deleted else workspace, path)
    is_recording = name.startswith(f"{RECORDINGS}/")
    is_prompt = role is Role.PROMPT or is_recording or (input is not None and input.gets_advice)
    is_measured = is_prompt or settings.has_own_limit or (is_document(path) and role is not Role.PROJECT_DATA)
    is_code = role is Role.DOCUMENT and may_hold_prompts(workspace, path)
    if input is None:
        is_left_out = old.old_path(path) != path if is_deleted else path.stat().st_size > settings.max_file_size
        if is_left_out or settings.is_excluded or not (is_measured or is_code):
            return None

    after = make_document(workspace, "" if is_deleted else workspace.read(path), path, role)
    found_before = old_document(old, after)
    before = found_before or after.with_text("")
    holds_prompts = is_code and (_holds_prompts(before) or _holds_prompts(after))
    if is_measured:
        then, now = measure_of(old, before), measure_of(workspace, after)
    elif holds_prompts:
        then, now = _prompts_in(before), _prompts_in(after)
    else:
        return None

    grown_parts = (now.parts() - then.parts()).most_common(PARTS_NAMED)
    if then.size == now.size and not grown_parts:
        return None
    growth = Growth(then.size, now.size, now.estimate)
    change = FileChange(name, "changed", growth, grown_parts, is_prompt or holds_prompts)
    if is_deleted or found_before is None:
        return replace(change, status="deleted" if is_deleted else "new")
    return change


def _holds_prompts(document: Document) -> bool:
    may_hold = strings.may_hold_prompts(str(document.text), document.file.language, document.file.path)
    return may_hold and _prompts_in(document).size > 0


def _prompts_in(document: Document) -> Measure:
    return StringsMeasure(document.file, only_prompts=True)
