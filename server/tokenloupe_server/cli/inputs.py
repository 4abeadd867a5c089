"""Turns the paths that a command is given into inputs, and reads them."""

import os
from collections.abc import Sequence
from glob import glob, has_magic
from pathlib import Path

from tokenloupe_server.analysis import Analysis, Input, Messages, Role
from tokenloupe_server.cli.search import Selection, absolute, if_taken, limited_by_other_names, search
from tokenloupe_server.project.listing import real_path
from tokenloupe_server.project.project_data import is_project_data
from tokenloupe_server.project.reading import BinaryFileError, Decoded, read_file
from tokenloupe_server.syntax.languages import Language, language_of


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
        return list(search(analysis, name, selection, messages))
    input = Input(name, path, real_path(path))
    inputs = [input]
    if selection.scope == "prompts" and os.path.exists(path):
        # A pre-commit hook names every file that has changed, so these are chosen as in a search.
        inputs = if_taken(analysis, input, selection, messages)
    elif is_project_data(analysis.settings.path_in_project(path)) and not analysis.settings.settings_for(path).prompt:
        inputs = [input._replace(role=Role.PROJECT_DATA, gets_advice=False)]
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe, as in `<(command)`, can be read only once
        return [each._replace(content=read_input(analysis, each, messages)) for each in inputs]
    if selection.is_for_check and os.path.exists(path):
        inputs += limited_by_other_names(analysis, input)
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
