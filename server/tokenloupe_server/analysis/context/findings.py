"""The findings about what agents load. They span files, so they are looked for once for a project."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tokenloupe_server.agents.agent_file import AgentFile
from tokenloupe_server.agents.listings import SKILL_FILE
from tokenloupe_server.agents.load import Cause, Load
from tokenloupe_server.agents.names import instructed_folder, is_agent_file
from tokenloupe_server.agents.project import AGENTS, Project
from tokenloupe_server.agents.repository import UnreadableError
from tokenloupe_server.analysis.checking import CheckOptions, LocatedFinding, locate
from tokenloupe_server.analysis.context.counting import Counters, context_settings
from tokenloupe_server.analysis.context.limits import budget_crossings, growth_crossings
from tokenloupe_server.analysis.inputs import Input, Messages, Scope
from tokenloupe_server.analysis.policy import check_policy
from tokenloupe_server.analysis.revisions import required_revision
from tokenloupe_server.analysis.workspace import Workspace
from tokenloupe_server.rules import agent_limit, broken_import, not_counted
from tokenloupe_server.rules.base import Finding, is_at_least


def check_context(
    workspace: Workspace, inputs: Sequence[Input], options: CheckOptions, messages: Messages
) -> list[LocatedFinding]:
    """Return what `check` finds by trying each agent in each start folder of the inputs' projects."""
    if options.fix:
        workspace.agents.notice_changes()
    counters = Counters(workspace)
    located = []
    for project, files in _inputs_by_project(workspace, inputs, messages).items():
        found: dict[Path, list[Finding]] = {}
        with messages.attempt():
            folders = _start_folders(workspace, project, files, options)
            messages.notes += _unreadable_notes(project, folders, files, counters)
            for path, finding in _project_findings(workspace, project, folders, files, options, counters):
                found.setdefault(path, []).append(finding)
        for path, findings in sorted(found.items()):
            with messages.attempt():
                located += _locate(workspace, project, files.get(path) or _input_for(path), findings, options)
    return located


def load_findings(
    workspace: Workspace, project: Project, folders: Sequence[Path], files: Collection[Path], counters: Counters
) -> Iterator[tuple[Path, Finding]]:
    """Yield the limits and broken imports in some files, when agents start in these folders. Paths are real."""
    loads = [project.load(agent, folder, model=counters.model(agent, folder)) for folder in folders for agent in AGENTS]
    named_agents = {agent for folder in folders for agent in context_settings(workspace, folder).context.agents}

    def count_body(skill: AgentFile) -> int:
        engine = workspace.engine(workspace.settings.check_settings_for(skill.path))
        return counters.of_engine(engine).text(skill, skill.content.body)

    found = [
        *agent_limit.find(loads, _skills(project, files), named_agents, count_body),
        *broken_import.find(loads, named_agents),
    ]
    yield from ((path, finding) for path, finding in found if path in files)
    yield from _uncounted_imports(loads, files)


def with_set_severity(findings: Sequence[Finding], severities: Mapping[str, str]) -> list[Finding]:
    """Return findings with the severities that a file's settings give their rules, less those that are off."""
    adjusted = (replace(finding, severity=severities.get(finding.rule, finding.severity)) for finding in findings)
    return sorted((finding for finding in adjusted if finding.severity != "off"), key=lambda finding: finding.start)


def _inputs_by_project(
    workspace: Workspace, inputs: Sequence[Input], messages: Messages
) -> dict[Project, dict[Path, Input]]:
    """Return the inputs by their real paths. Of several names for one file, its own wins over a link."""
    by_project: dict[Project, dict[Path, Input]] = {}
    folders: dict[Path, tuple[Project, Path]] = {}
    for input in inputs:
        if input.path is None:
            continue
        folder = input.path.parent
        if folder not in folders:
            with messages.attempt():  # a mistake in one project's settings must not hide the others' findings
                folders[folder] = workspace.agents.project(folder), Path(os.path.realpath(folder))
        if folder not in folders:
            continue
        project, real_folder = folders[folder]
        files = by_project.setdefault(project, {})
        if input.path.is_symlink():
            files.setdefault(Path(os.path.realpath(input.path)), input)
        else:
            files[real_folder / input.path.name] = input
    return by_project


def _project_findings(
    workspace: Workspace,
    project: Project,
    folders: Sequence[Path],
    files: Mapping[Path, Input],
    options: CheckOptions,
    counters: Counters,
) -> Iterator[tuple[Path, Finding]]:
    yield from load_findings(workspace, project, folders, files, counters)
    for _, item, finding in budget_crossings(workspace, project, folders, files, counters):
        yield item.file.real_path, finding
    if options.since is not None:
        required_revision(workspace, project.root, options.since)  # a mistyped name must not pass
        for _, item, finding in growth_crossings(workspace, project, folders, files, counters, options.since):
            yield item.file.real_path, finding


def _unreadable_notes(
    project: Project, folders: Sequence[Path], files: Collection[Path], counters: Counters
) -> list[str]:
    """Return a sentence for each file or settings file that is left out of a load which holds one of the files."""
    unreadable: dict[Path, str] = {}
    for folder in folders:
        for agent in AGENTS:
            load = project.load(agent, folder, model=counters.model(agent, folder))
            if load.unreadable and any(item.file.real_path in files for item in load.all_items()):
                unreadable |= load.unreadable
    name_of = project.repository.name_of
    return [f"{name_of(path)} is left out of what agents load: {reason}" for path, reason in unreadable.items()]


def _start_folders(
    workspace: Workspace, project: Project, files: Mapping[Path, Input], options: CheckOptions
) -> list[Path]:
    """Return the project's start folders, and those of the files that the user has taken at their word."""
    folders = set(workspace.agents.search(project))
    for input in files.values():
        path = input.path
        if path is None or (input.is_searched and options.scope is not Scope.ALL):
            continue
        if is_agent_file(workspace.settings.path_in_project(path)) or workspace.agents.is_loaded(path):
            real_folder = Path(os.path.realpath(instructed_folder(path, project.root)))
            folders.update(project.start_folders_above(real_folder))
    return sorted(folders)


def _skills(project: Project, files: Collection[Path]) -> list[AgentFile]:
    skills = []
    for path in files:
        if path.name == SKILL_FILE:
            with suppress(UnreadableError):  # checking the file itself says why
                skills.append(project.repository.read(path))
    return skills


def _uncounted_imports(loads: Sequence[Load], files: Collection[Path]) -> Iterator[tuple[Path, Finding]]:
    """Yield one finding for each file in which repeated imports pass the limit, if its load holds one of the files."""
    reported = set()
    for load in loads:
        for file, span, cause, message in load.problems:
            if cause is not Cause.TOO_MANY_IMPORTS or file.real_path in reported:
                continue
            if any(item.file.real_path in files for item in load.all_items()):
                reported.add(file.real_path)
                yield file.real_path, Finding(not_counted.RULE.name, not_counted.RULE.severity, *span, message)


def _input_for(path: Path) -> Input:
    """Return an input for a file that was not named, but in which a budget is crossed."""
    try:
        return Input(Path(os.path.relpath(path)).as_posix(), path)
    except ValueError:  # it is on another drive
        return Input(path.as_posix(), path)


def _locate(
    workspace: Workspace, project: Project, input: Input, findings: Sequence[Finding], options: CheckOptions
) -> list[LocatedFinding]:
    assert input.path is not None
    text = project.repository.read(Path(os.path.realpath(input.path))).content.text
    document = workspace.document(text, input.path)
    policy = check_policy(document, input, options.scope, options.fail_on, is_guessed=False)
    findings = with_set_severity(findings, document.settings.rules)
    wanted = [finding for finding in findings if policy.reported and is_at_least(finding.severity, policy.reported)]
    return locate(document, input.name, wanted, policy)
