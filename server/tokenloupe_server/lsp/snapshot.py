"""One version of an open document. It never changes, so any thread may read it."""

from dataclasses import dataclass, replace

from lsprotocol import types

from tokenloupe.errors import NotCountedError
from tokenloupe.text.block import Extent, Unit
from tokenloupe.text.tokenized import IndexedText
from tokenloupe.text.unicode import BYTE_ORDER_MARK
from tokenloupe_server.config.resolved import ResolvedSettings
from tokenloupe_server.syntax.source_file import SourceFile
from tokenloupe_server.syntax.strings.literal import Literal

LARGEST_WITH_STRINGS = 2_000_000
"""In bytes. In a larger document, strings are not looked for."""
_MARK = Extent.of(BYTE_ORDER_MARK)


@dataclass(frozen=True)
class Snapshot:
    version: int
    prompt: SourceFile
    judged: SourceFile
    """The same text under the tokenizer that its budget is judged with; usually the same object."""
    profile: ResolvedSettings
    unit: Unit
    """What the editor counts columns in."""
    marked: bool = False
    """The editor's copy starts with a byte-order mark, which ours leaves out."""

    @property
    def text(self) -> IndexedText:
        return self.prompt.text

    @property
    def has_strings(self) -> bool:
        return self.prompt.language.has_strings and self.text.index.extent.bytes <= LARGEST_WITH_STRINGS

    def literal_at(self, offset: int) -> Literal | None:
        try:
            found = self.prompt.literals(offset, offset) if self.has_strings else []
        except NotCountedError:
            return None  # a diagnostic says why
        return found[-1] if found else None  # the innermost

    def margin(self, line: int) -> int:
        """The columns that the editor has before our text."""
        return _MARK[self.unit] if self.marked and line == 0 else 0

    def offset(self, position: types.Position) -> int:
        return self.text.index.offset(position.line, max(0, position.character - self.margin(position.line)), self.unit)

    def span(self, where: types.Range) -> tuple[int, int]:
        start, end = sorted((self.offset(where.start), self.offset(where.end)))
        return start, end

    def position(self, offset: int) -> types.Position:
        line, column = self.text.index.position(offset, self.unit)
        return types.Position(line, column + self.margin(line))

    def range(self, start: int, end: int) -> types.Range:
        return types.Range(self.position(start), self.position(end))

    def selected(self, where: types.Range | None) -> IndexedText:
        """A range as a text of its own, as if it were pasted elsewhere; with none, the whole."""
        start, end = self.span(where) if where else (0, len(self.text))
        return (
            self.text
            if end - start == len(self.text)
            else IndexedText(self.text.index.slice(start, end), self.text.engine)
        )

    def changed(self, where: types.Range | None, new: str) -> "Snapshot":
        """With a range replaced; with none, the whole."""
        start, end = self.span(where) if where else (0, len(self.text))
        edited, marked = self._edited(start, end, new), self.marked
        if marked and (where is None or types.Position(0, 0) in (where.start, where.end)):
            # The edit began before the mark, so it either took the mark or pushed it into the text.
            if where is not None and where.start == where.end:
                edited = edited._edited(len(new), len(new), BYTE_ORDER_MARK)
            marked = False
        if not marked and start == 0 and edited.text.index.slice(0, 1) == BYTE_ORDER_MARK:
            edited, marked = edited._edited(0, 1, ""), True
        return edited if marked == self.marked else replace(edited, marked=marked)

    def _edited(self, start: int, end: int, new: str) -> "Snapshot":
        prompt = self.prompt.edited(start, end, new)
        judged = prompt if self.judged is self.prompt else prompt.revised(self.judged.text.edit(start, end, new))
        return replace(self, prompt=prompt, judged=judged)
