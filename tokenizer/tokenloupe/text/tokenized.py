"""TokenizedText: an immutable text whose tokens always equal those of the whole."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from copy import copy
from typing import Self

from tokenloupe.cancellation import checkpoint
from tokenloupe.engines.base import Engine
from tokenloupe.text.block import Block, Unit
from tokenloupe.text.index import Index, Page, paginate
from tokenloupe.text.lines import lines
from tokenloupe.text.unicode import clean
from tokenloupe.tokenizer import Token, Tokenizer

BLOCK_SIZE = 1024


class TokenizedText:
    """A text and its tokens. Arguments are character offsets, as for `str`; a Token's own offsets are bytes.

    Nothing is tokenized until it is asked for, and an edit keeps all that it does not touch.
    """

    def __init__(self, text: str, tokenizer: Tokenizer) -> None:
        if not isinstance(tokenizer, Engine):
            raise TypeError("the tokenizer must come from tokenloupe.load")
        self._engine = tokenizer
        self._index = Index(paginate(self._cut(text, continued=False)))

    def __len__(self) -> int:
        return self._index.extent.characters

    def __str__(self) -> str:
        return self._index.slice(0, len(self))

    def edit(self, start: int, end: int, new: str) -> Self:
        """A new value, with the characters from `start` to `end` replaced."""
        if not 0 <= start <= end <= len(self):
            raise IndexError(f"cannot edit {start}:{end} in a text of {len(self)} characters")
        # An edit near a cut may make it unsafe, so the block beyond that cut is redone too.
        index, reach = self._index, self._engine.cuts.reach
        first_page, last_page = (index.find(Unit.CHARACTERS, at) for at in (start - reach, end + reach))
        nearby = Page([block for page in index.parts[first_page : last_page + 1] for block in page.parts])
        base = index.before(first_page).characters
        first, last = (nearby.find(Unit.CHARACTERS, at - base) for at in (start - reach, end + reach))
        base += nearby.before(first).characters

        touched = nearby.parts[first : last + 1]
        old = "".join(block.text for block in touched)
        fresh = self._cut(old[: start - base] + new + old[end - base :], touched[0].continued, touched)
        pages = paginate([*nearby.parts[:first], *fresh, *nearby.parts[last + 1 :]])

        edited = copy(self)
        edited._index = Index([*index.parts[:first_page], *pages, *index.parts[last_page + 1 :]])
        return edited

    def count(self, start: int = 0, end: int | None = None) -> int:
        """The number of tokens that start in this stretch; by default, the total."""
        return self._count_before(len(self) if end is None else end) - (self._count_before(start) if start else 0)

    def line_counts(self) -> list[int]:
        """For each line, the tokens that start on it. They add up to the total, unless they are estimates."""
        self.count()  # raises if any part is refused
        return [line.tokens or 0 for line in lines(self._index, 0, self._index.line_total())]

    def tokens(self, start: int = 0, end: int | None = None) -> Iterator[Token]:
        """The tokens that cover any of this stretch; by default, all."""
        index = self._index
        low = index.extent_to(start).bytes
        # An empty token may stand at the very end.
        high = index.extent.bytes + 1 if end is None or end >= len(self) else index.extent_to(end).bytes
        for before, block in index.walk(Unit.CHARACTERS, start):
            if before.bytes >= high:
                break
            scan, data, base = block.scan(), block.text.encode(), before.bytes
            first = min(bisect_right(scan.ends, low - base), bisect_left(scan.starts, low - base))
            for number in range(first, bisect_left(scan.starts, high - base)):
                checkpoint()
                yield self._engine.token(scan, number, data, base)

    def _count_before(self, offset: int) -> int:
        index = self._index
        if offset >= len(self):
            return sum(page.count() for page in index.parts)
        number = index.find(Unit.CHARACTERS, offset)
        page, offset = index.parts[number], offset - index.before(number).characters
        inside = page.find(Unit.CHARACTERS, offset)
        return (
            sum(earlier.count() for earlier in index.parts[:number])
            + sum(block.count() for block in page.parts[:inside])
            + page.parts[inside].count_before(offset - page.before(inside).characters)
        )

    def _cut(self, text: str, continued: bool, reusable: Iterable[Block] = ()) -> list[Block]:
        known = {(block.text, block.continued): block for block in reusable}
        blocks = []
        for part in self._engine.cuts.split(text, BLOCK_SIZE):
            checkpoint()
            blocks.append(known.get((part, continued)) or Block(clean(part), self._engine, continued))
            continued = True
        return blocks


class IndexedText(TokenizedText):
    """A TokenizedText that shows its workings, for this project's own use. It is not part of the public API."""

    @property
    def engine(self) -> Engine:
        return self._engine

    @property
    def index(self) -> Index:
        return self._index
