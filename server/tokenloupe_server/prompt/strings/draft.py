"""A file's strings after an edit, worked out from an earlier parse, so that a keystroke need not wait for the next."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tokenloupe.errors import NotCountedError
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.prompt.kinds import Kind
from tokenloupe_server.prompt.strings import find_prompts
from tokenloupe_server.prompt.strings.literal import Literal, starting_in

_LONGEST_READ_AGAIN = 30_000


@dataclass(frozen=True)
class Draft:
    text: IndexedText
    kind: Kind
    earlier: Sequence[Literal] = ()
    earlier_length: int = 0
    head: int = 0
    tail: int = 0
    """With `head`, how many characters at each end of the text are as they were."""

    @classmethod
    def of(cls, text: IndexedText, kind: Kind, literals: Sequence[Literal]) -> "Draft":
        return cls(text, kind, literals, len(text), len(text), len(text))

    def edited(self, start: int, end: int, text: IndexedText) -> "Draft":
        """`text` is this one's, with a span replaced."""
        return replace(self, text=text, head=min(self.head, start), tail=min(self.tail, len(self.text) - end))

    @property
    def is_sure(self) -> bool:
        """The edits stayed inside one string, which still ends where it did. Others may have changed any string."""
        return bool(self._read_again)

    def literals(self, start: int, end: int) -> list[Literal]:
        """Those that start in this span. A string that was edited and cannot be read alone is left out."""
        again, growth = self._read_again, self._growth
        first, last = (again[0].start, again[0].end) if again else (self.head, len(self.text) - self.tail)
        before = [each for each in starting_in(self.earlier, start, end) if each.end <= first]
        after = starting_in(self.earlier, max(start, last) - growth, end - growth)
        return [*before, *starting_in(again, start, end), *(each.moved(growth) for each in after)]

    @property
    def _growth(self) -> int:
        return len(self.text) - self.earlier_length

    @cached_property
    def _read_again(self) -> list[Literal]:
        """The outermost string that holds all the edits, and any inside it."""
        edits_end = self.earlier_length - self.tail
        near = starting_in(self.earlier, self.head - _LONGEST_READ_AGAIN, self.head)
        holder = next((each for each in near if edits_end <= each.end), None)
        if holder is None or holder.end + self._growth - holder.start > _LONGEST_READ_AGAIN:
            return []
        start, end, frame = holder.start, holder.end + self._growth, holder.frame
        try:
            found = find_prompts(self.text.index.slice(start, end).join(frame), self.kind, start - len(frame[0]))
        except NotCountedError:
            return []
        return found if found and (found[0].start, found[0].end) == (start, end) else []
