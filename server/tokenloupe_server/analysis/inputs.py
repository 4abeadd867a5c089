"""Which texts a command works on: the files that are named, and those that a folder stands for."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum
from glob import glob, has_magic
from pathlib import Path
from typing import BinaryIO

from tokenloupe.errors import NotCountedError, TokenloupeError
from tokenloupe.text.unicode import BYTE_ORDER_MARK
from tokenloupe_server.analysis.workspace import Workspace, is_taken_from_folder
from tokenloupe_server.config.roles import Role, is_in_folder_of_copies
from tokenloupe_server.files.git import RevisionError
from tokenloupe_server.files.listing import list_files, repository_root
from tokenloupe_server.files.reading import BinaryFileError, Decoded, read_file, read_stream
from tokenloupe_server.syntax.languages import Language, language_of


class Scope(Enum):
    """Which files are taken, and which are treated as prompts."""

    DEFAULT = "default"
    PROMPTS = "prompts"
    """Only prompt files are taken, whatever is named."""
    ALL = "all"
    """Every document is treated as a prompt."""


@dataclass(frozen=True)
class Input:
    """One text to work on. A file is read only when the work is done."""

    name: str
    """As the user spelled it, or spelled its folder."""
    path: Path | None = None
    """Absolute, with links left as they are: patterns are about a link, not its target."""
    content: Decoded | None = None
    """The text, if it is in no file."""
    folder: Path | None = None
    """The folder that was named, if the file was found in one."""
    is_searched: bool = False
    """Whether that folder is the root of a repository, in which only some documents are prompts."""
    may_be_binary: bool = False
    """Whether only a pattern took the file, so that it is passed over if it is not text."""


@dataclass
class Messages:
    """What to tell the user. An error means that part of the job was not done; a note does not."""

    notes: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    @contextmanager
    def attempt(self, name: str | None = None) -> Iterator[None]:
        """Keep a failure as an error. `name` is the input that it is about, where its message does not say."""
        try:
            yield
        except RevisionError as error:
            self.errors.append(str(error))  # with no file's name it is said once, however many files there are
        except NotCountedError as error:
            self.errors.append(f"{name}: not counted: {error}" if name else f"not counted: {error}")
        except TokenloupeError as error:
            self.errors.append(f"{name}: {error}" if name else str(error))


@dataclass(frozen=True)
class Selection:
    """Which files are wanted, beyond those that a folder always stands for."""

    scope: Scope = Scope.DEFAULT
    takes_all_prompts: bool = False
    """Whether a folder also stands for the prompts that have other suffixes."""
    takes_code: bool = False
    """Whether code and data are taken too, because they may hold prompts."""


def text_input(text: str) -> Input:
    """Return a text that was given as an argument."""
    return Input("<text>", content=Decoded(text.removeprefix(BYTE_ORDER_MARK)))


def stream_input(workspace: Workspace, stream: BinaryIO) -> Input:
    """Read standard input."""
    limit = workspace.settings.settings_for(None).max_file_size
    return Input("-", content=read_stream(stream, "standard input", limit, workspace.flags.encoding))


def path_inputs(workspace: Workspace, name: str, selection: Selection, messages: Messages) -> list[Input]:
    """Return the inputs that one argument stands for."""
    inputs = []
    for expanded in _expand_wildcards(name):
        if os.path.isdir(expanded):
            inputs += _folder_inputs(workspace, expanded, selection, messages)
            continue
        with messages.attempt():
            path = _absolute(expanded)
            if selection.scope is not Scope.PROMPTS or not os.path.exists(path):
                inputs.append(Input(expanded, path))
            elif _is_selected(workspace, path, selection):
                inputs.append(Input(expanded, path, may_be_binary=language_of(path) is Language.OTHER))
    return inputs


def without_repeats(inputs: Sequence[Input]) -> list[Input]:
    """Leave out a path that a folder gives again. A file that is named keeps each of its entries."""
    named = {input.path for input in inputs if input.folder is None}
    found: dict[Path | None, Input] = {}
    for input in inputs:
        # A folder that is taken at the user's word wins over a search.
        if input.folder and (input.path not in found or found[input.path].is_searched > input.is_searched):
            found[input.path] = input
    return [
        input for input in inputs if input.folder is None or (input.path not in named and found[input.path] is input)
    ]


def read_input(workspace: Workspace, input: Input, messages: Messages, limit_factor: int = 1) -> Decoded | None:
    """Return an input's text, or None for a picture or the like that a pattern took along."""
    content = input.content
    if content is None:
        limit = limit_factor * workspace.settings.settings_for(input.path).max_file_size
        try:
            content = read_file(Path(input.name), limit, workspace.flags.encoding)
        except BinaryFileError:
            if input.may_be_binary:
                return None
            raise
    if content.guessed:
        encoding = content.encoding_name
        messages.notes.append(f"{input.name} is not UTF-8, so it was read as {encoding}; --encoding names another")
    return content


def is_treated_as_prompt(role: Role, input: Input, scope: Scope) -> bool:
    """Return whether `check` gives a file all of its advice."""
    if role is Role.PROJECT_DATA:
        return False
    return role is Role.PROMPT or scope is Scope.ALL or not input.is_searched


def _folder_inputs(workspace: Workspace, name: str, selection: Selection, messages: Messages) -> list[Input]:
    folder = _absolute(name)
    listing = list_files(Path(name))
    messages.notes += listing.notes
    messages.errors += listing.errors
    is_searched = repository_root(folder) == folder
    prefix = "" if Path(name) == Path() else f"{Path(name).as_posix().rstrip('/')}/"
    inputs = []
    for file_name in listing.names:
        path = folder / file_name
        with messages.attempt():
            if _is_selected(workspace, path, selection):
                may_be_binary = not path.suffix or language_of(path) is Language.OTHER
                inputs.append(Input(prefix + file_name, path, None, folder, is_searched, may_be_binary))
    return inputs


def _is_selected(workspace: Workspace, path: Path, selection: Selection) -> bool:
    settings = workspace.settings.settings_for(path)
    if settings.is_excluded:
        return False
    if selection.scope is not Scope.PROMPTS and is_taken_from_folder(path, settings):
        return True
    if selection.scope is Scope.DEFAULT and not selection.takes_all_prompts:
        return False
    role = workspace.role_of(path, settings)
    if role is Role.DOCUMENT and selection.takes_code and language_of(path).has_strings:
        return settings.prompt is None and not is_in_folder_of_copies(workspace.settings.path_in_project(path))
    return role is Role.PROMPT


def _expand_wildcards(name: str) -> list[str]:
    """Return the paths that a pattern matches, as the shells of Windows leave that to the program."""
    if not has_magic(name) or os.path.lexists(name):
        return [name.replace(os.sep, "/")]
    matched = sorted(glob(name, recursive=True))  # noqa: PTH207 - pathlib takes no absolute pattern
    return [path.replace(os.sep, "/") for path in matched or [name]]


def _absolute(name: str) -> Path:
    return Path(os.path.abspath(name))  # noqa: PTH100 - resolve() would follow links
