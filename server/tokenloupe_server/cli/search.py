"""Searches a folder for the files that a command wants, and names what cannot be read there."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from tokenloupe_server.analysis import Analysis, Input, Messages, Role, Unread
from tokenloupe_server.formatting import listed
from tokenloupe_server.project.listing import list_files, real_path, relative_name
from tokenloupe_server.project.roles import is_document
from tokenloupe_server.project.settings.model import Budget
from tokenloupe_server.project.settings.patterns import UNKNOWN_FILES
from tokenloupe_server.syntax.languages import UNSEARCHED_LANGUAGES

_OUTSIDE_LINK = "this is a link out of the project, and is not read"
_ABSENT_SUBMODULE = "its submodule is not checked out; `git submodule update --init` does that"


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


def search(
    analysis: Analysis, name: str, selection: Selection, messages: Messages, followed: set[Path] | None = None
) -> Iterator[Input]:
    """Yield the inputs in a folder. `followed` holds the links to folders that have been entered on the way to it."""
    folder = absolute(name)
    listing = list_files(Path(name))
    messages.notes += listing.notes
    messages.errors += listing.errors
    prefix = "" if Path(name) == Path() else f"{Path(name).as_posix().rstrip('/')}/"
    # A folder's links are followed once for all its files.
    is_direct = cache(lambda parent: real_path(folder / parent) == folder / parent)
    may_miss_names = followed is None and folder != analysis.settings.project_root(folder)
    for file_name in listing.names:
        path = folder / file_name
        is_real = is_direct(file_name.rpartition("/")[0]) and not path.is_symlink()
        input = Input(prefix + file_name, path, path if is_real else real_path(path), folder=folder)
        with messages.attempt():
            yield from if_taken(analysis, input, selection, messages)
            if selection.is_for_check and may_miss_names:
                yield from limited_by_other_names(analysis, input)

    absent = []
    for submodule_name in listing.absent_submodules:
        input = _standing_for(prefix + submodule_name, folder)
        with messages.attempt():
            if not analysis.settings.settings_for(input.path).is_excluded:
                absent.append(_name_in_project(analysis, input))
                yield from _gap_if_limited(analysis, input, selection, _ABSENT_SUBMODULE)
    if absent:
        messages.notes.append(f"submodules that are not checked out were left out: {listed(absent)}")

    for link_name in listing.linked_folders:
        input = _standing_for(prefix + link_name, folder)
        with messages.attempt():
            if _leads_outside(analysis, input):
                yield from _gap_if_limited(analysis, input, selection, _OUTSIDE_LINK)
            elif selection.is_for_check:
                yield from _limited_by_link_name(analysis, input, messages, followed or set())


def _standing_for(name: str, searched: Path) -> Input:
    """Return one input for all the unknown files of a folder. A link that leads nowhere may be to a file instead."""
    path = absolute(name)
    input = Input(name.rstrip("/") or ".", path, real_path(path), gets_advice=False, is_named=False, folder=searched)
    is_file = path.suffix and not os.path.exists(path)
    return input if is_file else input._replace(path=path / UNKNOWN_FILES, role=Role.PROMPT)


def _name_in_project(analysis: Analysis, input: Input) -> str:
    return str(analysis.settings.path_in_project(absolute(input.name)))


def _gap_if_limited(analysis: Analysis, input: Input, selection: Selection, reason: str) -> list[Input]:
    settings = analysis.settings.settings_for(input.path)
    has_limit = settings.has_own_limit or settings.budget != Budget()
    if not selection.is_for_check or not has_limit or settings.is_excluded:
        return []
    return [input._replace(unread=Unread(_name_in_project(analysis, input), reason))]


def _limited_by_link_name(analysis: Analysis, link: Input, messages: Messages, followed: set[Path]) -> Iterator[Input]:
    """Yield the files in a linked folder that have limits under the link's name which their own names do not give."""
    assert link.folder
    assert link.real_path
    settings_for = analysis.settings.settings_for
    path = absolute(link.name)
    place = real_path(path.parent) / path.name
    is_loop = place in followed or link.real_path in place.parents
    if is_loop or not settings_for(link.path).has_own_limit or settings_for(link.path).is_excluded:
        return
    followed.add(place)
    inner = Messages(errors=messages.errors)  # its notes would repeat those about the folder's own name
    is_also_searched = link.real_path.is_relative_to(real_path(link.folder))
    for input in search(analysis, link.name, Selection(is_for_check=True), inner, followed):
        has_same_limits = _limits(analysis, input.path) == _limits(analysis, input.real_path)
        if settings_for(input.path).has_own_limit and not (is_also_searched and has_same_limits):
            yield input._replace(gets_advice=False)


def limited_by_other_names(analysis: Analysis, input: Input) -> Iterator[Input]:
    """Yield a file under each of its other names that has other limits. A hook is given only the name that git has."""
    settings = analysis.settings
    assert input.path
    assert input.real_path
    if settings.project_file(input.path.parent) is None or _leads_outside(analysis, input):
        return
    for path in analysis.workspace.names_of(input.real_path):
        own = settings.settings_for(path)
        if own.has_own_limit and not own.is_excluded and _limits(analysis, path) != _limits(analysis, input.path):
            role, name = analysis.role_of(path), relative_name(path)
            yield Input(name, path, input.real_path, role=role, gets_advice=False, is_named=False, folder=path.parent)


def including_templates(
    analysis: Analysis, named: Sequence[Path], selection: Selection, messages: Messages
) -> Iterator[Input]:
    """Yield the templates with limits that include what was named. A hook is given only the file that has changed."""
    for path in analysis.limited_templates_including(named, messages):
        input = Input(relative_name(path), path, real_path(path), folder=path.parent, is_only_for_limits=True)
        yield from if_taken(analysis, input, selection, messages)


def _limits(analysis: Analysis, path: Path | None) -> tuple[object, ...]:
    """Return all that decides a file's verdict."""
    settings = analysis.settings.settings_for(path)
    return settings.has_own_budget, settings.budget, settings.growth, settings.tokenizer


def if_taken(analysis: Analysis, input: Input, selection: Selection, messages: Messages) -> list[Input]:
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
        unread = Unread(_name_in_project(analysis, input), _OUTSIDE_LINK)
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
