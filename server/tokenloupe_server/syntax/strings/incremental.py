"""The strings of an edited file, worked out from an earlier parse, so that a keystroke need not wait for a new one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from tokenloupe.errors import NotCountedError
from tokenloupe.text.tokenized import IndexedText
from tokenloupe.text.unicode import LINE_END
from tokenloupe_server.syntax.languages import Language
from tokenloupe_server.syntax.strings import evidence, find_literals, is_listed
from tokenloupe_server.syntax.strings.content import reads_as_text
from tokenloupe_server.syntax.strings.literal import Literal, starting_in
from tokenloupe_server.syntax.strings.plain_edits import plain_edit_offset

_QUOTE = re.compile("[\"'`]")


@dataclass(frozen=True)
class Parse:
    """The listed strings of one version of a file."""

    text: IndexedText
    language: Language
    literals: Sequence[Literal]
    longest: int
    """The length of the longest string, which spares each keystroke a search through them all."""


@dataclass(frozen=True)
class _EditedString:
    """The string that holds all the edits, as it is now, followed by any strings inside it."""

    literals: list[Literal]
    is_sure: bool
    """Whether the edits can have changed nothing else."""


@dataclass
class IncrementalLiterals:
    """What an earlier parse tells of the strings of a later version."""

    parse: Parse
    text: IndexedText
    same_at_start: int
    """How many characters at the start of the text are as they were parsed."""
    same_at_end: int
    _edited_string: _EditedString | None = field(default=None, init=False)

    @classmethod
    def unedited(cls, parse: Parse) -> "IncrementalLiterals":
        """Return the strings of the version that was parsed."""
        return cls(parse, parse.text, len(parse.text), len(parse.text))

    def edited(self, start: int, end: int, new: str, text: IndexedText) -> "IncrementalLiterals":
        """Return the strings of the next version. `text` is this one's, with the span replaced."""
        same_at_start = min(self.same_at_start, start)
        same_at_end = min(self.same_at_end, len(self.text) - end)
        edited = IncrementalLiterals(self.parse, text, same_at_start, same_at_end)
        if self.text is self.parse.text:
            before = edited._parsed_string_around_edits()
        else:
            before = self._edited_string.literals if self._edited_string and self._edited_string.is_sure else []
        if before:
            edited._edited_string = _after_plain_edit(before, self.text, start, end, new)
        return edited

    @property
    def edited_span(self) -> tuple[int, int]:
        """The span of the text outside which nothing has changed."""
        return self.same_at_start, len(self.text) - self.same_at_end

    def is_sure(self, most_to_read: int) -> bool:
        """Return whether a new parse would agree, as far as reading so many characters can tell."""
        return self._read_edited_string(most_to_read).is_sure

    def literals(self, start: int, end: int, most_to_read: int) -> list[Literal]:
        """Return the strings that start in a span. One that was edited and cannot be read alone is left out."""
        edited = self._read_edited_string(most_to_read).literals
        changed_start, changed_end = (edited[0].start, edited[0].end) if edited else self.edited_span
        growth, parsed = self._growth, self.parse.literals
        before = [literal for literal in starting_in(parsed, start, end) if literal.end <= changed_start]
        after = starting_in(parsed, max(start, changed_end) - growth, end - growth)
        return [*before, *starting_in(edited, start, end), *[literal.moved(growth) for literal in after]]

    @property
    def _growth(self) -> int:
        return len(self.text) - len(self.parse.text)

    def _parsed_string_around_edits(self) -> Sequence[Literal]:
        """Return the outermost string that held all the edits, followed by any strings inside it."""
        edits_end = len(self.parse.text) - self.same_at_end
        for literal in starting_in(self.parse.literals, edits_end - self.parse.longest, self.same_at_start):
            if edits_end <= literal.end:
                return starting_in(self.parse.literals, literal.start, literal.end)
        return []

    def _read_edited_string(self, most_to_read: int) -> _EditedString:
        if self._edited_string is None:
            parsed = self._parsed_string_around_edits()
            if not parsed or parsed[0].end + self._growth - parsed[0].start > most_to_read:
                return _EditedString([], is_sure=False)
            self._edited_string = self._read_again(parsed[0], parsed[1:])
        return self._edited_string

    def _read_again(self, old: Literal, old_inner: Sequence[Literal]) -> _EditedString:
        """Parse one string by itself. Its name and its evidence lie outside it, and so are as they were."""
        start, end = old.start, old.end + self._growth
        before, after = old.surroundings
        source = before + self.text.index.slice(start, end) + after
        try:
            found = [each.moved(start - len(before)) for each in find_literals(source, self.parse.language, True)]
        except NotCountedError:
            found = []
        if not found or (found[0].start, found[0].end) != (start, end):
            return _EditedString([], is_sure=False)
        new = found[0]
        new.usages, new.name, new.evidence = (), old.name, old.evidence
        new.is_prompt = evidence.is_prompt(new)
        if not is_listed(new):
            return _EditedString([], is_sure=False)

        new_inner = [literal for literal in found[1:] if reads_as_text(literal.text)]
        kept_inner = [each if each.end <= self.same_at_start else each.moved(self._growth) for each in old_inner]
        if _spans_and_texts(new_inner) == _spans_and_texts(kept_inner) and self._is_only_text_edited(old, new):
            return _EditedString([new, *kept_inner], is_sure=True)
        return _EditedString([new, *new_inner], is_sure=False)

    def _is_only_text_edited(self, old: Literal, new: Literal) -> bool:
        """Return whether the edits left alone the code in an expression, which may be evidence for other strings."""
        if not self.parse.language.is_source_code:
            return True
        start, end = self.edited_span
        if old.decoded_offset(start - 1) is None and old.decoded_offset(start) is None:
            return False
        # Between two strings, what a line end means depends on the brackets around them.
        typed = self.text.index.slice(start, end)
        if LINE_END.search(typed) and _QUOTE.search(typed):
            return False
        return _placeholder_sources(old, self.parse.text) == _placeholder_sources(new, self.text)


def _after_plain_edit(
    literals: Sequence[Literal], source: IndexedText, start: int, end: int, new: str
) -> _EditedString | None:
    """Return a string and those inside it after an edit, or None if that takes a parse."""
    old, *inner = literals
    offset = plain_edit_offset(old, source, start, end, new)
    if offset is None:
        return None
    edited = old.edited(offset, offset + end - start, new)
    edited.is_prompt = evidence.is_prompt(edited)
    if not is_listed(edited):
        return None
    growth = edited.end - old.end
    moved = [literal if literal.end <= start else literal.moved(growth) for literal in inner]
    return _EditedString([edited, *moved], is_sure=True)


def _spans_and_texts(literals: list[Literal]) -> list[tuple[int, int, str]]:
    return [(literal.start, literal.end, literal.text) for literal in literals]


def _placeholder_sources(literal: Literal, source: IndexedText) -> list[str]:
    return [source.index.slice(start, end) for start, end in literal.placeholder_spans()]
