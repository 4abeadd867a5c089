"""A file's strings after an edit, worked out from an earlier parse, so that a keystroke need not wait for the next."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from tokenloupe.errors import NotCountedError
from tokenloupe.text.tokenized import IndexedText
from tokenloupe.text.unicode import LINE_END
from tokenloupe_server.syntax.languages import Language
from tokenloupe_server.syntax.strings import find_prompts
from tokenloupe_server.syntax.strings.literal import Literal, starting_in


def _is_at_text(literal: Literal, offset: int) -> bool:
    return any(literal.decoded_offset(at) is not None for at in (offset - 1, offset))


@dataclass
class IncrementalLiterals:
    text: IndexedText
    language: Language
    earlier: Sequence[Literal] = ()
    earlier_length: int = 0
    head: int = 0
    tail: int = 0
    """With `head`, how many characters at each end of the text are as they were."""
    longest: int = 0
    """Of the earlier strings. It spares each key a search through them all."""
    _found_again: list[Literal] | None = field(default=None, init=False)

    @classmethod
    def of(cls, text: IndexedText, language: Language, literals: Sequence[Literal]) -> "IncrementalLiterals":
        longest = max((each.end - each.start for each in literals), default=0)
        return cls(text, language, literals, len(text), len(text), len(text), longest)

    def edited(self, start: int, end: int, text: IndexedText) -> "IncrementalLiterals":
        """`text` is this one's, with a span replaced."""
        return replace(self, text=text, head=min(self.head, start), tail=min(self.tail, len(self.text) - end))

    @property
    def to_read(self) -> int:
        """How many characters must be parsed before it can answer."""
        return self._holder.end + self._growth - self._holder.start if self._holder else 0

    def is_sure(self) -> bool:
        """The edits stayed inside one string, which still ends where it did. Others may have changed any string."""
        return bool(self._read_again())

    def literals(self, start: int, end: int) -> list[Literal]:
        """Those that start in this span. A string that was edited and cannot be read alone is left out."""
        again, growth = self._read_again(), self._growth
        first, last = (again[0].start, again[0].end) if again else (self.head, len(self.text) - self.tail)
        before = [each for each in starting_in(self.earlier, start, end) if each.end <= first]
        after = starting_in(self.earlier, max(start, last) - growth, end - growth)
        return [*before, *starting_in(again, start, end), *(each.moved(growth) for each in after)]

    @property
    def _growth(self) -> int:
        return len(self.text) - self.earlier_length

    @cached_property
    def _holder(self) -> Literal | None:
        """The outermost string that holds all the edits."""
        edits_end = self.earlier_length - self.tail
        near = starting_in(self.earlier, edits_end - self.longest, self.head)
        holder = next((each for each in near if edits_end <= each.end), None)
        if holder and self.language is Language.PYTHON and not _is_at_text(holder, self.head):
            # Between the strings of an expression, what a line end means depends on the brackets around it.
            return None if LINE_END.search(self.text.index.slice(self.head, edits_end + self._growth)) else holder
        return holder

    def _read_again(self) -> list[Literal]:
        """The holder, and any strings inside it. On Python 3.11, a cached_property would block other threads."""
        if self._found_again is None and (holder := self._holder):
            start, end, frame = holder.start, holder.end + self._growth, holder.frame
            found = []
            with suppress(NotCountedError):
                found = find_prompts(
                    self.text.index.slice(start, end).join(frame), self.language, start - len(frame[0])
                )
            self._found_again = found if found and (found[0].start, found[0].end) == (start, end) else []
        return self._found_again or []
