"""One version of a file, and its structure, which is worked out when first asked for."""

from collections.abc import Sequence
from pathlib import PurePath
from threading import Lock
from typing import NamedTuple

from tokenloupe.errors import NotCountedError
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.syntax.edits import Edit
from tokenloupe_server.syntax.languages import Language
from tokenloupe_server.syntax.outline import Outline, Outliner
from tokenloupe_server.syntax.sections import Section, sections_of
from tokenloupe_server.syntax.strings import listed_literals
from tokenloupe_server.syntax.strings.evidence import kind_of_file
from tokenloupe_server.syntax.strings.incremental import IncrementalLiterals, Parse
from tokenloupe_server.syntax.strings.literal import Literal, starting_in
from tokenloupe_server.syntax.strings.source_edits import source_edits

_PARSED_AT_ONCE = 10_000
_LINES_READ_AT_ONCE = 120_000
"""These two are the characters that take only a moment: with a grammar, and where strings end with their line."""


class _ReadLines(NamedTuple):
    """The strings of some lines, read while the file had no parse. They serve while one of them is typed in."""

    strings: IncrementalLiterals
    characters_before: int
    characters_after: int

    def covers(self, start: int, end: int) -> bool:
        return self.characters_before <= start and end <= len(self.strings.text) - self.characters_after


class SourceFile:
    """A file's text and language, with its outline if it is prose, and its strings if it is code or data."""

    def __init__(
        self,
        text: IndexedText,
        language: Language,
        path: PurePath | None = None,
        outliner: Outliner | None = None,
        *,
        is_prompt_file: bool = False,
    ) -> None:
        self.text = text
        self.language = language
        self.path = path
        self.is_prompt_file = is_prompt_file
        """Whether the settings, or its folder, say that it holds prompts."""
        self._outliner = outliner or Outliner()
        self._outline: Outline | None = None if language is Language.PROSE else Outline(0, [])
        self._parse: Parse | None = None
        self._from_earlier_parse: IncrementalLiterals | None = None
        self._read_lines: _ReadLines | None = None
        self._refusal: str | None = None
        self._parsing = Lock()

    def revised(self, text: IndexedText) -> "SourceFile":
        """Return another version, which reuses what it can of this one's outline."""
        return SourceFile(text, self.language, self.path, self._outliner, is_prompt_file=self.is_prompt_file)

    def edited(self, start: int, end: int, new: str) -> "SourceFile":
        """Return the version in which a span is replaced, which also reuses what is known of this one's strings."""
        edited = self.revised(self.text.edit(start, end, new))
        known = self._from_earlier_parse  # read first, as a parse on another thread clears it
        if self._parse is not None:
            known = IncrementalLiterals.unedited(self._parse)
        if known is not None:
            edited._from_earlier_parse = known.edited(start, end, new, edited.text)
        elif lines := self._read_lines:
            edited._read_lines = lines._replace(strings=lines.strings.edited(start, end, new, edited.text))
        return edited

    def outline(self) -> Outline:
        """Return the blocks of a prose file."""
        if self._outline is None:
            self._outline = self._outliner.outline(self.text.index)
        return self._outline

    def sections(self) -> list[Section]:
        """Return the sections of a prose file."""
        return sections_of(self.outline(), len(self.text))

    def literals(self, start: int = 0, end: int | None = None) -> list[Literal]:
        """Return the listed strings that overlap a span. This may have to parse the file."""
        parse = self._parsed()
        end = len(self.text) if end is None else end
        near = starting_in(parse.literals, start - parse.longest, end + 1)
        return [literal for literal in near if literal.end > start]

    def literals_starting_in(self, start: int, end: int) -> Sequence[Literal]:
        """Return the listed strings that start in a span. This may have to parse the file."""
        return starting_in(self._parsed().literals, start, end)

    def known_literals(self, start: int, end: int) -> Sequence[Literal] | None:
        """Return the listed strings that start in a span, or None if finding them is more than a moment's work."""
        if not self.language.has_strings:
            return []
        earlier = self._from_earlier_parse
        if self._parse is not None:
            return starting_in(self._parse.literals, start, end)
        if earlier is not None and earlier.is_sure(_PARSED_AT_ONCE):
            return earlier.literals(start, end, _PARSED_AT_ONCE)
        lines = self._read_lines
        if lines is not None and lines.covers(start, end) and lines.strings.is_sure(_PARSED_AT_ONCE):
            return lines.strings.literals(start, end, _PARSED_AT_ONCE)
        return self._read_changed_lines(start, end) if self.language.strings_end_with_line else None

    def likely_literals(self, start: int, end: int) -> Sequence[Literal]:
        """Return the strings that start in a span, as far as an earlier parse tells. An edit may have changed them."""
        earlier = self._from_earlier_parse
        if self._parse is not None:
            return starting_in(self._parse.literals, start, end)
        return earlier.literals(start, end, _PARSED_AT_ONCE) if earlier else []

    def source_edits(self, literal: Literal, fixes: Sequence[Sequence[Edit]]) -> list[list[Edit]]:
        """Return the edits of the file for each fix of a string's value, or none for a fix that is not proven."""
        return source_edits(self.text, self.language, literal, fixes)

    def _parsed(self) -> Parse:
        with self._parsing:
            if self._parse is None:
                self._parse = self._parse_now()
                self._from_earlier_parse = None
        if self._refusal:
            raise NotCountedError(self._refusal)
        return self._parse

    def _parse_now(self) -> Parse:
        literals: list[Literal] = []
        if self.language.has_strings:
            try:
                literals = self._listed_in(str(self.text))
            except NotCountedError as error:
                self._refusal = str(error)
        counted = {literal.text: literal for literal in self.likely_literals(0, len(self.text))}
        for literal in literals:
            literal.share_count_of(counted.setdefault(literal.text, literal))
        return self._parse_of(literals)

    def _parse_of(self, literals: list[Literal]) -> Parse:
        longest = max((literal.end - literal.start for literal in literals), default=0)
        return Parse(self.text, self.language, literals, longest)

    def _read_changed_lines(self, start: int, end: int) -> list[Literal] | None:
        """Return the strings that start in a span, reading only its lines that have changed since the last parse.

        Those lines alone give the evidence for their strings.
        """
        index, earlier = self.text.index, self._from_earlier_parse
        changed_start, changed_end = earlier.edited_span if earlier else (start, end)
        first = index.line_start(index.line_of(max(start, min(changed_start, end))))
        last = index.line_end(index.line_of(min(end, max(changed_end, start))))
        if last - first > _LINES_READ_AT_ONCE:
            return None
        read = [literal.moved(first) for literal in self._listed_in(index.slice(first, last))]
        if earlier is None:
            strings = IncrementalLiterals.unedited(self._parse_of(read))
            self._read_lines = _ReadLines(strings, first, len(self.text) - last)
        return [*self.likely_literals(start, first), *starting_in(read, start, end), *self.likely_literals(last, end)]

    def _listed_in(self, source: str) -> list[Literal]:
        return listed_literals(source, self.language, kind_of_file(self.path, self.is_prompt_file))
