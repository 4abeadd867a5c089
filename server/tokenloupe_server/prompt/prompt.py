"""One version of a file, and its structure, worked out when first asked for."""

from collections.abc import Sequence
from threading import Lock

from tokenloupe.errors import NotCountedError
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.prompt.kinds import Kind
from tokenloupe_server.prompt.outline import Outline, Outliner
from tokenloupe_server.prompt.sections import Section, sections_of
from tokenloupe_server.prompt.strings import find_prompts
from tokenloupe_server.prompt.strings.draft import Draft
from tokenloupe_server.prompt.strings.literal import Literal


class Prompt:
    def __init__(self, text: IndexedText, kind: Kind, outliner: Outliner | None = None) -> None:
        self.text, self.kind = text, kind
        self._outliner = outliner or Outliner()
        self._outline: Outline | None = None if kind is Kind.PROSE else Outline(0, [])
        self.draft = Draft(text, kind) if kind.has_strings and kind is not Kind.JSON else None
        """What is known of the strings until the file is parsed."""
        self._parsed = Draft(text, kind)
        self._refusal: str | None = None
        self._finding_literals = Lock()

    def revised(self, text: IndexedText) -> "Prompt":
        """Another version, which reuses what it can of this one's outline."""
        return Prompt(text, self.kind, self._outliner)

    def edited(self, start: int, end: int, new: str) -> "Prompt":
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
        if self.kind is Kind.JSON:  # no string of it crosses a line, so only these lines need be read
            base = index.line_start(index.line_of(start))
            lines = index.slice(base, index.line_end(index.line_of(end)))
            found: Sequence[Literal] = find_prompts(lines, self.kind, base)
        else:
            found = self.parsed_literals()
        return [literal for literal in found if literal.start <= end and literal.end > start]

    def parsed_literals(self) -> Sequence[Literal]:
        with self._finding_literals:
            if self.draft:
                try:
                    self._parsed = Draft.of(self.text, self.kind, find_prompts(str(self.text), self.kind))
                except NotCountedError as error:
                    self._refusal = str(error)
                self.draft = None
        if self._refusal:
            raise NotCountedError(self._refusal)
        return self._parsed.earlier
