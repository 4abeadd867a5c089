"""Changes to a project's settings that a user asks for in the editor."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tokenloupe.errors import TokenloupeError
from tokenloupe_server.analysis.document import Document
from tokenloupe_server.analysis.findings import Edit, rule_named
from tokenloupe_server.analysis.workspace import Workspace
from tokenloupe_server.config.layers import TokenizerChoice
from tokenloupe_server.config.project_file import NAMES, parse_project_file, read_project_text
from tokenloupe_server.config.roles import Role
from tokenloupe_server.files.reading import Decoded
from tokenloupe_server.files.writing import create_file, rewrite_text


@dataclass(frozen=True)
class SettingsChange:
    """A new text for a project file. Nothing has been written yet."""

    path: Path
    old: Decoded | None
    """None if the file does not exist."""
    new_text: str

    def edit(self) -> Edit:
        """Return the change as one edit of whole lines, which leaves the cursor and the other lines where they are."""
        old_lines = self.old.text.splitlines(keepends=True) if self.old else []
        new_lines = self.new_text.splitlines(keepends=True)
        same_before = _equal_lines_at_start(old_lines, new_lines)
        same_after = _equal_lines_at_start(old_lines[same_before:][::-1], new_lines[same_before:][::-1])
        start = len("".join(old_lines[:same_before]))
        end = len("".join(old_lines[: len(old_lines) - same_after]))
        return Edit(start, end, "".join(new_lines[same_before : len(new_lines) - same_after]))


def other_prompt_mark(document: Document) -> bool | None:
    """Return the mark that would change a file's role: True for a prompt, False for none. None means offer neither."""
    if document.role is Role.PROJECT_DATA:
        return None
    return document.role is not Role.PROMPT


def rule_turned_off(workspace: Workspace, path: Path, rule: str) -> SettingsChange:
    """Return the change that turns a rule off for one file."""
    from tokenloupe_server.config.editing import with_rule_off

    name = rule_named(rule).name
    file = _project_file_for(workspace, path.parent)
    return _change(workspace, file, lambda text: with_rule_off(text, file.name, _seen_from(file, path), name))


def marked_as_prompt(workspace: Workspace, path: Path, is_prompt: bool) -> SettingsChange:
    """Return the change that marks one file as a prompt, or as none."""
    from tokenloupe_server.config.editing import with_prompt_mark

    file = _project_file_for(workspace, path.parent)
    return _change(workspace, file, lambda text: with_prompt_mark(text, file.name, _seen_from(file, path), is_prompt))


def tokenizer_saved(workspace: Workspace, path: Path | None, choice: TokenizerChoice) -> SettingsChange:
    """Return the change that gives a tokenizer to a file's project, or with no file, to the first open folder."""
    from tokenloupe_server.config.editing import with_tokenizer

    folder = path.parent if path else workspace.settings.first_folder
    if folder is None:
        raise TokenloupeError("open a folder first, so that there is a project to save the tokenizer in")
    file = _project_file_for(workspace, folder)
    name = _name_in_settings(choice, file.parent)
    relative_path = _seen_from(file, path) if path else None
    return _change(workspace, file, lambda text: with_tokenizer(text, file.name, name, relative_path))


def save(change: SettingsChange) -> None:
    """Write a change to the disk, unless the file has changed since it was read."""
    if change.old is None:
        create_file(change.path, change.new_text.encode())
    else:
        rewrite_text(change.path, change.old, change.new_text)


def use_unsaved(workspace: Workspace, change: SettingsChange) -> None:
    """Put a change in force that was made in an editor's buffer, without waiting for that to be saved."""
    settings = workspace.settings
    settings.unsaved[change.path] = parse_project_file(change.path, change.new_text, settings.is_trusted)


def follow_unsaved(workspace: Workspace) -> None:
    """Keep unsaved settings in step with their buffers until those are saved or closed, so that an undo holds too."""
    settings = workspace.settings
    for path in list(settings.unsaved):
        if path not in workspace.buffers:
            del settings.unsaved[path]
            continue
        text = str(workspace.buffers[path].text)
        with suppress(TokenloupeError):  # half-typed settings leave the last good ones in force
            if not os.path.exists(path) or text == read_project_text(path).text:
                del settings.unsaved[path]
            else:
                settings.unsaved[path] = parse_project_file(path, text, settings.is_trusted)


def _project_file_for(workspace: Workspace, folder: Path) -> Path:
    """Return the project file that holds for a folder, or else the place for a new one."""
    workspace.forget_files()
    existing = workspace.settings.project_file(folder)
    if existing:
        return existing
    root = workspace.settings.project_root(folder)
    is_in_no_project = root == root.parent
    return (folder if is_in_no_project else root) / NAMES[0]


def _change(workspace: Workspace, file: Path, edited: Callable[[str], str]) -> SettingsChange:
    """Work out a change from the file's open buffer, or else from the disk. Settings with a mistake are an error."""
    old: Decoded | None
    if file in workspace.buffers:
        old = Decoded(str(workspace.buffers[file].text))
    else:
        old = read_project_text(file) if os.path.exists(file) else None
    old_text = old.text if old else ""
    parse_project_file(file, old_text, workspace.settings.is_trusted)
    return SettingsChange(file, old, edited(old_text))


def _seen_from(project_file: Path, path: Path) -> str:
    return path.relative_to(project_file.parent).as_posix()


def _name_in_settings(choice: TokenizerChoice, folder: Path) -> str:
    """Return a tokenizer's name for a project file. A path in the project is written from there, to suit any clone."""
    if choice.source.kind != "file" or choice.name.startswith("~"):
        return choice.name
    path = Path(os.path.normpath(choice.source.name))
    return f"./{path.relative_to(folder).as_posix()}" if path.is_relative_to(folder) else path.as_posix()


def _equal_lines_at_start(one: list[str], other: list[str]) -> int:
    count = 0
    while count < min(len(one), len(other)) and one[count] == other[count]:
        count += 1
    return count
