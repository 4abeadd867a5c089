"""Finds the strings in code and data, decodes them to what would be sent, and says which are prompts.

A module for each language yields its strings, each with what the code does with it. From that, `evidence` decides
which are prompts.
"""

from collections.abc import Iterator
from importlib import import_module
from pathlib import PurePath

from tokenloupe.cancellation import checkpoint
from tokenloupe_server.syntax.languages import Language
from tokenloupe_server.syntax.strings import evidence, names
from tokenloupe_server.syntax.strings.content import reads_as_text
from tokenloupe_server.syntax.strings.evidence import FileKind
from tokenloupe_server.syntax.strings.literal import Literal


def find_literals(source: str, language: Language, only_words: bool = False) -> Iterator[Literal]:
    """Yield every string value, in order. With `only_words`, a short one that holds no words may be left out."""
    reader = import_module(f"{__name__}.{language.value.reader}")
    yield from reader.literals(source, language, only_words)


def listed_literals(source: str, language: Language, file_kind: FileKind = FileKind.OTHER) -> list[Literal]:
    """Return the strings that are counted and hinted: the prompts, and the others that read as text."""
    listed = []
    # All are read before any is judged, as a JSON message's role may come after its content.
    for literal in list(find_literals(source, language, only_words=True)):
        checkpoint()
        evidence.find_evidence(literal, file_kind)
        literal.is_prompt = evidence.is_prompt(literal)
        if is_listed(literal):
            listed.append(literal)
    return listed


def is_listed(literal: Literal) -> bool:
    """Return whether a string is counted and hinted."""
    return literal.is_prompt or reads_as_text(literal.text)


def may_hold_prompts(text: str, language: Language, path: PurePath | None) -> bool:
    """Return whether a file's strings may include a prompt. This takes one scan of the text, and no parse."""
    file_kind = evidence.kind_of_file(path)
    if not language.has_strings or file_kind is FileKind.NO_PROMPTS:
        return False
    return file_kind is not FileKind.OTHER or names.may_hold_evidence(text)
