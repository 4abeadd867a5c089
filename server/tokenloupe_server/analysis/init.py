"""Writes a project's first settings, with a budget for each prompt that it has."""

import os
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from tokenloupe.catalog.names import DEFAULT
from tokenloupe.errors import TokenloupeError
from tokenloupe.text.tokenized import IndexedText
from tokenloupe.text.unicode import clean
from tokenloupe_server.analysis.inputs import Input, Messages, Scope, Selection, path_inputs, read_input
from tokenloupe_server.analysis.workers import run_all
from tokenloupe_server.analysis.workspace import Workspace
from tokenloupe_server.config.project_file import NAMES, project_file_in
from tokenloupe_server.config.starter import starter_settings
from tokenloupe_server.files.listing import list_files
from tokenloupe_server.files.writing import create_file


@dataclass(frozen=True)
class FirstSettings:
    """The settings file that was written."""

    path: Path
    prompts: int
    """How many prompts were given a budget."""


def write_first_settings(workspace: Workspace, messages: Messages) -> FirstSettings:
    """Write tokenloupe.toml in the current folder. It is an error if the folder has settings already."""
    folder, output = Path.cwd(), Path(NAMES[0])
    existing = output if os.path.lexists(output) else project_file_in(folder)
    if existing:
        raise TokenloupeError(f"{existing.name} holds this folder's settings already, and was left as it is")
    inherited = workspace.settings.project_file(folder)
    if inherited:
        messages.notes.append(f"in this folder, the new settings take the place of {inherited}")

    found = path_inputs(workspace, ".", Selection(Scope.PROMPTS), messages)
    # A folder that has settings of its own would not read the new ones.
    prompts = [each for each in found if each.path and workspace.settings.project_file(each.path.parent) == inherited]
    tokens_by_prompt = {}
    with closing(run_all(_count, workspace, prompts)) as outcomes:
        for prompt, outcome in zip(prompts, outcomes, strict=True):
            messages.notes += outcome.messages.notes
            messages.errors += outcome.messages.errors
            if outcome.result is not None:
                tokens_by_prompt[prompt.name] = outcome.result

    other_files = [name for name in list_files(folder).names if name not in tokens_by_prompt]
    create_file(output, starter_settings(DEFAULT, tokens_by_prompt, other_files).encode())
    return FirstSettings(output, len(tokens_by_prompt))


def _count(workspace: Workspace, prompt: Input, messages: Messages) -> int | None:
    """Count a prompt with the tokenizer that the new settings name."""
    if clean(prompt.name) != prompt.name:
        raise TokenloupeError(f"{prompt.name}: it was given no budget, as its name is not valid UTF-8")
    content = read_input(workspace, prompt, messages)
    if content is None:
        return None
    with messages.attempt(prompt.name):
        return IndexedText(content.text, workspace.named_engine(DEFAULT, reads_special_tokens=False)).count()
    return None
