"""Which texts a command works on: the files that are named, and those that a search finds in a folder."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from glob import glob, has_magic
from pathlib import Path

from tokenloupe_server.analysis import Analysis, Input, Messages, Role, Unread
from tokenloupe_server.formatting import listed
from tokenloupe_server.project.listing import FolderListing, list_files, real_path
from tokenloupe_server.project.project_data import is_project_data
from tokenloupe_server.project.reading import BinaryFileError, Decoded, read_file
from tokenloupe_server.project.roles import is_document
from tokenloupe_server.project.settings.model import Budget
from tokenloupe_server.project.settings.patterns import UNKNOWN_FILES
from tokenloupe_server.syntax.languages import UNSEARCHED_LANGUAGES, Language, language_of

_OUTSIDE_LINK = "this is a link out of the project, and is not read"
_ABSENT_SUBMODULE = "this is a submodule that is not checked out"


@dataclass
class Selection:
    """Which files are wanted. By default, a folder gives its prompts, its documents, and what an entry matches."""

    scope: str | None = None
    """With "prompts", only those are taken, whatever is named. With "all", every document is treated as a prompt."""
    is_for_check: bool = False
    """Whether to find each file's role, and with `--scope prompts`, also to take files that have limits."""
    takes_code: bool = False
    """Whether code and data are taken too, because they may hold prompts."""
    unsearched_languages: set[str] = field(default_factory=set)
    """The search adds each language that it meets but cannot look for prompts in."""


def absolute(name: str) -> Path:
    return Path(os.path.abspath(name))  # noqa: PTH100 - resolve() would follow links


def expand_wildcards(name: str) -> list[str]:
    """Return the paths that a pattern matches, as the shells of Windows leave that to the program."""
    if not has_magic(name) or os.path.lexists(name):
        return [name.replace(os.sep, "/")]
    matched = sorted(glob(name, recursive=True))  # noqa: PTH207 - pathlib takes no absolute pattern
    return [path.replace(os.sep, "/") for path in matched or [name]]


def path_inputs(analysis: Analysis, name: str, selection: Selection, messages: Messages) -> list[Input]:
    """Return the inputs that one argument stands for."""
    path = absolute(name)
    if os.path.isdir(path):
        return list(_search(analysis, name, selection, messages))
    input = Input(name, path, real_path(path))
    inputs = [input]
    if selection.scope == "prompts" and os.path.exists(path):
        # A pre-commit hook names every file that has changed, so these are chosen as in a search.
        inputs = _found(analysis, input, selection, messages)
    elif is_project_data(analysis.settings.path_in_project(path)) and not analysis.settings.settings_for(path).prompt:
        inputs = [input._replace(role=Role.PROJECT_DATA, gets_advice=False)]
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe, as in `<(command)`, can be read only once
        return [each._replace(content=read_input(analysis, each, messages)) for each in inputs]
    return inputs


def without_repeats(inputs: Sequence[Input]) -> list[Input]:
    """Leave out a path that a search finds again. A file that the user names twice is kept twice."""
    seen = {input.path for input in inputs if input.folder is None}
    kept = []
    for input in inputs:
        if input.folder is None or input.path not in seen:
            seen.add(input.path)
            kept.append(input)
    return kept


def read_input(analysis: Analysis, input: Input, messages: Messages, limit_factor: int = 1) -> Decoded | None:
    """Return an input's text. Return None for one that is not read, or for a binary file that a search found."""
    content = input.content
    if input.unread:
        return None
    if content is None:
        assert input.path
        limit = limit_factor * analysis.settings.settings_for(input.path).max_file_size
        try:
            content = read_file(Path(input.name), limit, analysis.workspace.flags.encoding)
        except BinaryFileError:
            if input.is_named or (input.path.suffix and language_of(input.path) is not Language.OTHER):
                raise
            return None
    if content.guessed:
        encoding = content.encoding_name
        messages.notes.append(f"{input.name} is not UTF-8, so it was read as {encoding}; --encoding names another")
    return content


def _search(analysis: Analysis, name: str, selection: Selection, messages: Messages) -> Iterator[Input]:
    folder = absolute(name)
    listing = list_files(Path(name))
    messages.notes += listing.notes
    messages.errors += listing.errors
    prefix = "" if Path(name) == Path() else f"{Path(name).as_posix().rstrip('/')}/"
    # A folder's links are followed once for all its files.
    is_direct = cache(lambda parent: real_path(folder / parent) == folder / parent)
    for file_name in listing.names:
        path = folder / file_name
        is_real = is_direct(file_name.rpartition("/")[0]) and not path.is_symlink()
        input = Input(prefix + file_name, path, path if is_real else real_path(path), folder=folder)
        with messages.attempt():
            yield from _found(analysis, input, selection, messages)
    yield from _unread_folders(analysis, listing, prefix, selection, messages)


def _unread_folders(
    analysis: Analysis, listing: FolderListing, prefix: str, selection: Selection, messages: Messages
) -> Iterator[Input]:
    """Yield a gap for each link out of the project and each absent submodule, if a limit may hold inside it."""
    folder = absolute(prefix)
    absent = []
    for folder_name in [*listing.linked_folders, *listing.absent_submodules]:
        path, shown = folder / folder_name, (prefix + folder_name).rstrip("/") or "."
        # The folder's files are unknown, so one input stands for them all.
        input = Input(shown, path / UNKNOWN_FILES, real_path(path), role=Role.PROMPT, gets_advice=False, folder=folder)
        is_link = folder_name not in listing.absent_submodules
        with messages.attempt():
            settings = analysis.settings.settings_for(input.path)
            if settings.is_excluded or (is_link and not _leads_outside(analysis, input)):
                continue
            name_in_project = str(analysis.settings.path_in_project(path))
            if not is_link:
                absent.append(name_in_project)
            if selection.is_for_check and (settings.has_own_limit or settings.budget != Budget()):
                reason = _OUTSIDE_LINK if is_link else _ABSENT_SUBMODULE
                yield input._replace(is_named=False, unread=Unread(name_in_project, reason))
    if absent:
        messages.notes.append(f"submodules that are not checked out were left out: {listed(absent)}")


def _found(analysis: Analysis, input: Input, selection: Selection, messages: Messages) -> list[Input]:
    """Return a file with its role, if the selection takes it."""
    path = input.path
    assert path
    settings = analysis.settings.settings_for(path)
    if settings.is_excluded:
        return []
    if language := UNSEARCHED_LANGUAGES.get(path.suffix):
        selection.unsearched_languages.add(language)
    if selection.scope == "prompts":
        is_taken = selection.is_for_check and settings.has_own_limit
    else:
        is_taken = settings.is_listed or is_document(path)
    role = analysis.role_of(path) if selection.is_for_check or not is_taken else Role.DOCUMENT
    is_code = selection.takes_code and role is Role.DOCUMENT and analysis.may_hold_prompts(path)
    if role is not Role.PROMPT and not is_taken and not is_code:
        return []
    unread = None
    if _leads_outside(analysis, input):
        unread = Unread(str(analysis.settings.path_in_project(path)), _OUTSIDE_LINK)
        advice = "name it without --scope prompts" if selection.scope == "prompts" else "name it"
        note = f"{input.name} is a link out of the project, so it was not read; {advice} to have it read"
        messages.notes.append(note)
    gets_advice = role is Role.PROMPT or (selection.scope == "all" and role is not Role.PROJECT_DATA)
    return [input._replace(role=role, gets_advice=gets_advice, is_named=False, unread=unread)]


def _leads_outside(analysis: Analysis, input: Input) -> bool:
    assert input.path
    assert input.real_path
    if input.real_path == input.path:
        return False
    named_folder = input.folder or input.path.parent
    inside = (named_folder, analysis.settings.project_root(named_folder))
    return not any(input.real_path.is_relative_to(real_path(folder)) for folder in inside if folder != folder.parent)
