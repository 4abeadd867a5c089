"""What a change does to a project's prompts, for the summary of a pull request."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from tokenloupe_server.agents.load import ItemKind
from tokenloupe_server.agents.project import AGENTS, Project
from tokenloupe_server.analysis.checking import CheckOptions
from tokenloupe_server.analysis.context.counting import Counters, context_settings
from tokenloupe_server.analysis.growth import GrownSection, file_growth
from tokenloupe_server.analysis.inputs import Input, Messages, Scope, is_treated_as_prompt, read_input
from tokenloupe_server.analysis.revisions import required_revision
from tokenloupe_server.analysis.workspace import Workspace, is_taken_from_folder
from tokenloupe_server.config.roles import Role
from tokenloupe_server.files.history import Revision
from tokenloupe_server.files.reading import BinaryFileError
from tokenloupe_server.rules.over_growth import Growth
from tokenloupe_server.syntax.languages import Language, language_of


class FileStatus(Enum):
    """What has happened to a file since the revision."""

    CHANGED = "changed"
    NEW = "new"
    DELETED = "deleted"


@dataclass(frozen=True)
class FileChange:
    """A prompt whose count has moved. Its path is from the repository's root."""

    path: str
    status: FileStatus
    growth: Growth
    sections: Sequence[GrownSection] = ()


@dataclass(frozen=True)
class AgentChange:
    """What an agent loads at the start in a folder. Without a revision, it is the same before and after."""

    title: str
    folder: str
    growth: Growth


@dataclass(frozen=True)
class Summary:
    """The files come by growth, largest first."""

    since: str | None
    agents: list[AgentChange]
    files: list[FileChange]


def summarize(
    workspace: Workspace, inputs: Sequence[Input], names: Sequence[str], options: CheckOptions, messages: Messages
) -> Summary:
    """Return how the inputs, and what agents load, have changed. `names` are the arguments that gave the inputs."""
    folders = [Path(os.path.realpath(name)) for name in names if os.path.isdir(name)]
    places = [*folders, *(input.path.parent for input in inputs if input.path and input.folder is None)]
    counters = Counters(workspace)
    agents: list[AgentChange] = []
    files: list[FileChange] = []
    for project in dict.fromkeys(workspace.agents.project(place) for place in dict.fromkeys(places)):
        with messages.attempt():
            if options.since is None:
                agents += _agent_changes(workspace, project, project, counters)
                continue
            revision = required_revision(workspace, project.root, options.since)
            old_project = workspace.agents.at_revision(project, revision)
            files += _changed_files(workspace, revision, inputs, options, messages)
            files += _deleted_files(workspace, revision, old_project, folders, options.scope, messages)
            agents += _agent_changes(workspace, project, old_project, counters)
    return Summary(options.since, agents, sorted(files, key=lambda file: (-file.growth.change, file.path)))


def _agent_changes(
    workspace: Workspace, project: Project, old_project: Project, counters: Counters
) -> Iterator[AgentChange]:
    """Yield each agent's start in the root, and in each folder where it has moved otherwise than in the one above."""
    changes: dict[tuple[str, Path], int] = {}
    for folder in workspace.agents.search(project):
        for agent in context_settings(workspace, folder).context.agents or AGENTS:
            model = counters.model(agent, folder)
            load, old_load = project.load(agent, folder, model=model), old_project.load(agent, folder, model=model)
            if not load.start_items() and not old_load.start_items():
                continue
            counter = counters.for_report(agent, folder)
            growth = Growth(counter.start(old_load), counter.start(load), counter.estimate)
            changes[agent, folder] = growth.change
            change_above = next((changes[agent, each] for each in folder.parents if (agent, each) in changes), 0)
            if folder == project.root or growth.change not in (0, change_above):
                yield AgentChange(load.title, project.repository.name_of(folder), growth)


def _changed_files(
    workspace: Workspace, revision: Revision, inputs: Sequence[Input], options: CheckOptions, messages: Messages
) -> list[FileChange]:
    assert options.since is not None
    changed_paths = set(revision.changed_paths())
    changed_names = {path.name for path in changed_paths}
    changes: dict[Path, FileChange] = {}
    for input in inputs:
        if input.path is None or (input.path.name not in changed_names and not input.path.is_symlink()):
            continue
        real_path = Path(os.path.realpath(input.path))
        if real_path not in changed_paths or real_path in changes:
            continue
        with messages.attempt(input.name):
            content = read_input(workspace, input, Messages())  # checking it has told of its encoding
            document = content and workspace.document(content.text, input.path)
            if not document or not is_treated_as_prompt(document.role, input, options.scope):
                continue
            grown = file_growth(workspace, document, options.since)
            if grown.is_new or grown.growth.change or grown.sections:
                status = FileStatus.NEW if grown.is_new else FileStatus.CHANGED
                name = real_path.relative_to(revision.root).as_posix()
                changes[real_path] = FileChange(name, status, grown.growth, grown.sections)
    return list(changes.values())


def _deleted_files(
    workspace: Workspace,
    revision: Revision,
    old_project: Project,
    folders: Sequence[Path],
    scope: Scope,
    messages: Messages,
) -> list[FileChange]:
    deleted = []
    for path in revision.deleted_paths():
        name = path.relative_to(revision.root).as_posix()
        holding = [folder for folder in folders if path.is_relative_to(folder)]
        if not holding or revision.is_link(name):
            continue
        takes_documents = scope is Scope.ALL or (scope is Scope.DEFAULT and holding != [revision.root])
        if not _was_prompt(workspace, old_project, path, takes_documents):
            continue
        with messages.attempt(name):
            limit = workspace.settings.settings_for(path).max_file_size
            try:
                text = revision.text_of(path, limit, workspace.flags.encoding, follow_renames=False)
            except BinaryFileError:
                continue
            document = workspace.document(text or "", path)
            deleted.append(FileChange(name, FileStatus.DELETED, Growth(document.text.count(), 0, document.is_estimate)))
    return deleted


def _was_prompt(workspace: Workspace, old_project: Project, path: Path, takes_documents: bool) -> bool:
    """Return whether `check` would have treated a file that is gone as a prompt."""
    settings = workspace.settings.settings_for(path)
    role = workspace.role_of(path, settings)
    if settings.is_excluded or role is Role.PROJECT_DATA or settings.prompt is False:
        return False
    if role is Role.PROMPT or (takes_documents and is_taken_from_folder(path, settings)):
        return True
    loads = old_project.loads(old_project.start_folders_above(path.parent))
    skill_folders = (item.file.real_path.parent for load in loads for item in load.items if item.kind is ItemKind.SKILL)
    if language_of(path) is Language.PROSE and any(path.is_relative_to(folder) for folder in skill_folders):
        return True
    return any(item.file.real_path == path for load in loads for item in load.all_items())
