"""One version of a file, and its structure, worked out when first asked for."""

from collections.abc import Sequence
from pathlib import PurePath
from threading import Lock

from tokenloupe.errors import NotCountedError
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.syntax.languages import Language
from tokenloupe_server.syntax.outline import Outline, Outliner
from tokenloupe_server.syntax.sections import Section, sections_of
from tokenloupe_server.syntax.strings import find_prompts
from tokenloupe_server.syntax.strings.incremental import IncrementalLiterals
from tokenloupe_server.syntax.strings.literal import Literal, starting_in

_READ_AT_ONCE = 10_000


class SourceFile:
    def __init__(
        self,
        text: IndexedText,
        language: Language,
        path: PurePath | None = None,
        outliner: Outliner | None = None,
        *,
        is_prompt_file: bool = False,
    ) -> None:
        self.is_prompt_file = is_prompt_file
        self.text, self.language, self.path = text, language, path
        self._outliner = outliner or Outliner()
        self._outline: Outline | None = None if language is Language.PROSE else Outline(0, [])
        self.draft = (
            IncrementalLiterals(text, language) if language.has_strings and language is not Language.JSON else None
        )
        """What is known of the strings until the file is parsed."""
        self._parsed = IncrementalLiterals(text, language)
        self._refusal: str | None = None
        self._finding_literals = Lock()

    def revised(self, text: IndexedText) -> "SourceFile":
        """Another version, which reuses what it can of this one's outline."""
        return SourceFile(text, self.language, self.path, self._outliner, is_prompt_file=self.is_prompt_file)

    def edited(self, start: int, end: int, new: str) -> "SourceFile":
        edited = self.revised(self.text.edit(start, end, new))
        if edited.draft:
            edited.draft = (self.draft or self._parsed).edited(start, end, edited.text)
        return edited

    def outline(self) -> Outline:
        if self._outline is None:
            self._outline = self._outliner.outline(self.text.index)
        return self._outline

    def sections(self) -> list[Section]:
        return sections_of(self.outline(), len(self.text))

    def literals(self, start: int = 0, end: int | None = None) -> list[Literal]:
        """The prompt-like strings that overlap this span."""
        index, end = self.text.index, len(self.text) if end is None else end
        if self.language is Language.JSON:  # no string of it crosses a line, so only these lines need be read
            base = index.line_start(index.line_of(start))
            lines = index.slice(base, index.line_end(index.line_of(end)))
            found: Sequence[Literal] = find_prompts(lines, self.language, base)
        else:
            found = self.parsed_literals()
        return [literal for literal in found if literal.start <= end and literal.end > start]

    def literals_starting_in(self, start: int, end: int) -> Sequence[Literal]:
        """Return the strings that start in this span. This may have to parse the file."""
        return starting_in(self.literals(start, end), start, end)

    def known_literals(self, start: int, end: int) -> Sequence[Literal] | None:
        """Return the strings that start in this span, or None if finding them is more than a moment's work."""
        if not self.language.has_strings:
            return []
        if self.language.strings_end_with_line:
            return self.literals_starting_in(start, end) if end - start <= 12 * _READ_AT_ONCE else None
        draft = self.draft
        if draft is None:
            return starting_in(self._parsed.earlier, start, end)
        return draft.literals(start, end) if draft.to_read <= _READ_AT_ONCE and draft.is_sure() else None

    def likely_literals(self, start: int, end: int) -> Sequence[Literal]:
        """Return the strings that start in this span, as far as an earlier parse tells. An edit may have changed them."""
        draft = self.draft
        return draft.literals(start, end) if draft else self.known_literals(start, end) or []

    def parsed_literals(self) -> Sequence[Literal]:
        with self._finding_literals:
            if self.draft:
                try:
                    self._parsed = IncrementalLiterals.of(
                        self.text, self.language, find_prompts(str(self.text), self.language)
                    )
                except NotCountedError as error:
                    self._refusal = str(error)
                self.draft = None
        if self._refusal:
            raise NotCountedError(self._refusal)
        return self._parsed.earlier
