"""Which findings are wanted in a file, and which of them may be fixed."""

from dataclasses import dataclass

from tokenloupe_server.analysis.document import Document
from tokenloupe_server.analysis.inputs import Input, Scope, is_treated_as_prompt
from tokenloupe_server.config.roles import Role
from tokenloupe_server.files.writing import is_within
from tokenloupe_server.rules.base import SEVERITIES
from tokenloupe_server.syntax.languages import Language

SEVERITY_NAMES = SEVERITIES
"""From the least to the most severe."""
_EVERYTHING = "hint"
_WARNINGS = "warning"


@dataclass(frozen=True)
class Policy:
    """Each severity is the least that is taken; None takes nothing. A budget is judged under any policy."""

    reported: str | None
    fixed: str | None
    reported_outside_prompts: str = _WARNINGS
    """In a string that is not known to be a prompt. Such a string is never fixed."""
    only_remove_ascii_spaces: bool = False
    """The encoding was guessed, so any other change could damage the file."""


def editor_policy(document: Document) -> Policy:
    """Return the policy for diagnostics, and for fixes that the user asks for."""
    if document.role is Role.PROJECT_DATA:
        return Policy(reported=None, fixed=None)
    if document.role is Role.PROJECT_DOCUMENT:
        return Policy(_WARNINGS, _WARNINGS)
    return Policy(_EVERYTHING, _EVERYTHING)


def is_fixed_on_save(document: Document) -> bool:
    """Return whether fixes may be applied without the user looking. Only a prompt of prose is."""
    return document.role is Role.PROMPT and document.file.language is Language.PROSE


def check_policy(document: Document, input: Input, scope: Scope, fail_on: str, is_guessed: bool) -> Policy:
    """Return the policy of `tokenloupe check`. `is_guessed` is true of the file's encoding."""
    what_matters = min(_WARNINGS, fail_on, key=SEVERITIES.index)
    if is_treated_as_prompt(document.role, input, scope):
        reported, fixed = _EVERYTHING, _EVERYTHING
    else:
        reported, fixed = what_matters, fail_on
    return Policy(reported, fixed if _may_fix(document, input) else None, what_matters, is_guessed)


def _may_fix(document: Document, input: Input) -> bool:
    if document.role is Role.PROJECT_DATA:
        return False
    if input.folder is None or input.path is None:
        return True
    # A string is fixed only in a file that the user has named.
    return not document.file.language.has_strings and is_within(input.path, input.folder)
