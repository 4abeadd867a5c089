"""Everything that `count` finds out about a file."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from tokenloupe.engines.base import Engine
from tokenloupe.errors import NotCountedError
from tokenloupe.reports.statistics import TextStatistics
from tokenloupe.text.parallel import count_in_parallel
from tokenloupe_server.analysis import structure
from tokenloupe_server.analysis.changes import ChangeCounter
from tokenloupe_server.analysis.document import Document
from tokenloupe_server.analysis.includes import included_tokens
from tokenloupe_server.analysis.inputs import Input, Messages, read_input
from tokenloupe_server.analysis.structure import LineCount, SectionCount, StringCount
from tokenloupe_server.analysis.tokenizers import TokenizerFacts, facts_of
from tokenloupe_server.analysis.workspace import Workspace
from tokenloupe_server.config.roles import Role
from tokenloupe_server.syntax.languages import Language, language_of
from tokenloupe_server.syntax.strings import may_hold_prompts

if TYPE_CHECKING:
    from tokenloupe_server.analysis.requests import RequestCost

_NOTEBOOK_LIMIT_FACTOR = 20
"""A notebook is mostly its outputs, so it may be this many times max-file-size when only its strings are wanted."""


@dataclass(frozen=True)
class CountOptions:
    """What is wanted beside the total."""

    statistics: bool = False
    lines: bool = False
    sections: bool = False
    strings: bool = False
    only_prompts: bool = False
    """Of the strings, take only the prompts; and pass over code that holds none."""
    chat: bool = False
    model: str | None = None
    since: str | None = None


@dataclass(frozen=True)
class FileCount:
    """One file's counts. What was not asked for is None."""

    name: str
    identity: object
    """Equal for two names of one file."""
    tokenizer: TokenizerFacts
    tokens: int | None
    """None if the file is past a limit, though its strings could still be counted."""
    statistics: TextStatistics | None = None
    lines: list[LineCount] | None = None
    sections: list[SectionCount] | None = None
    front_matter: int = 0
    strings: list[StringCount] | None = None
    request: "RequestCost | None" = None
    change: int | None = None
    included: int | None = None
    """In a template, the tokens of what its literal includes bring in."""
    prompt_tokens: int | None = None
    """In an inventory of prompts, what the prompts in this file of code or data add up to."""

    @property
    def rank(self) -> int:
        """The size by which a folder's files are ordered."""
        return (self.tokens or 0) if self.prompt_tokens is None else self.prompt_tokens


def count_input(options: CountOptions, workspace: Workspace, input: Input, messages: Messages) -> FileCount | None:
    """Count one input. Return None if it is passed over, or fails with a message."""
    language = language_of(input.path)
    is_notebook = options.strings and language is Language.NOTEBOOK
    content = read_input(workspace, input, messages, _NOTEBOOK_LIMIT_FACTOR if is_notebook else 1)
    if content is None:
        return None
    if options.only_prompts and language.has_strings and not _may_hold_prompts(workspace, input, content.text):
        return None
    engine = workspace.engine(workspace.settings.settings_for(input.path))
    with messages.attempt(input.name):
        if _needs_index(options, engine, content.text):
            return _count_document(workspace, content.text, input, options, messages)
        return _count_totals(workspace, engine, content.text, input, options, messages)
    return None


def total_tokens(files: Iterable[FileCount]) -> int:
    """Return the total of some files, in which a file that was reached twice counts once."""
    return sum({file.identity: file.tokens or 0 for file in files}.values())


def _needs_index(options: CountOptions, engine: Engine, text: str) -> bool:
    """Return whether more than totals is wanted. An index of the text costs a third as much again as counting it."""
    wants_details = options.statistics or options.lines or options.sections or options.strings
    may_include_files = "{%" in text
    return wants_details or options.since is not None or engine.can_lose_text or engine.estimate or may_include_files


def _count_totals(
    workspace: Workspace, engine: Engine, text: str, input: Input, options: CountOptions, messages: Messages
) -> FileCount:
    tokenizer = facts_of(engine, workspace.settings.settings_for(input.path).tokenizer.name)
    request = _request_cost(workspace, text, input, options, messages) if options.chat else None
    return FileCount(input.name, _identity(input), tokenizer, count_in_parallel(text, engine), request=request)


def _count_document(
    workspace: Workspace, text: str, input: Input, options: CountOptions, messages: Messages
) -> FileCount | None:
    document = workspace.document(text, input.path)
    counted = FileCount(input.name, _identity(input), document.tokenizer, tokens=None)
    if options.strings:
        counted = _with_strings(counted, document, input, options, messages)
        if counted.prompt_tokens is not None and not counted.strings and document.role is not Role.PROMPT:
            return None
    try:
        counted = replace(counted, tokens=document.text.count())
    except NotCountedError as error:
        if not options.strings or not document.file.language.has_strings:
            raise
        messages.notes.append(f"{input.name}: only its strings are counted: {error}")
        return counted

    try:
        left_out: list[str] = []
        counted = replace(counted, included=included_tokens(workspace, document, left_out))
        messages.notes += [f"{input.name}: an include is not counted: {reason}" for reason in left_out]
    except NotCountedError as error:
        messages.notes.append(f"{input.name}: its includes are not counted: {error}")
    if options.statistics or document.text.engine.can_lose_text:
        counted = replace(counted, statistics=document.statistics())
    if options.lines:
        counted = replace(counted, lines=structure.line_counts(document))
    if options.sections:
        sections = structure.section_counts(document)
        counted = replace(counted, sections=sections, front_matter=structure.front_matter_tokens(document))
    if options.chat:
        counted = replace(counted, request=_request_cost(workspace, text, input, options, messages))
    if options.since is not None:
        counted = replace(counted, change=ChangeCounter(workspace).since(document, options.since))
        if counted.change is None:
            messages.notes.append(f"{input.name} is not in a git repository, so no change is shown")
    return counted


def _request_cost(
    workspace: Workspace, text: str, input: Input, options: CountOptions, messages: Messages
) -> "RequestCost":
    from tokenloupe_server.analysis.batches import request_cost
    from tokenloupe_server.analysis.requests import line_errors

    cost = request_cost(workspace, input.path, text, options.model)
    messages.errors += [f"{input.name}: {error}" for error in line_errors(cost)]
    return cost


def _with_strings(
    counted: FileCount, document: Document, input: Input, options: CountOptions, messages: Messages
) -> FileCount:
    if not document.file.language.has_strings:
        if input.folder is None and not options.only_prompts:
            titles = ", ".join(language.title for language in Language if language.has_strings)
            messages.notes.append(f"{input.name}: strings are looked for only in files named as {titles}")
        return replace(counted, strings=[])
    strings = structure.string_counts(document)
    if not options.only_prompts:
        return replace(counted, strings=strings)
    prompts = [string for string in strings if string.is_prompt]
    return replace(counted, strings=prompts, prompt_tokens=sum(prompt.tokens for prompt in prompts))


def _may_hold_prompts(workspace: Workspace, input: Input, text: str) -> bool:
    """Rule out most files of code with one scan, which spares them a parse."""
    settings = workspace.settings.settings_for(input.path)
    if input.path is None or settings.is_listed:
        return True
    return may_hold_prompts(text, language_of(input.path), workspace.settings.path_in_project(input.path))


def _identity(input: Input) -> object:
    return os.path.realpath(input.path) if input.path else input.name
