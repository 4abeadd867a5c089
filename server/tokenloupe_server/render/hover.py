"""A word's hover, as Markdown or as plain text. Columns are padded, because some editors show a table as it is."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len

from tokenloupe.text.tokenized import IndexedText
from tokenloupe.tokenizer import Token
from tokenloupe_server.formatting import amount, clipped
from tokenloupe_server.render.escaping import markdown_code, markdown_text, printable, visible
from tokenloupe_server.render.words import Group, grouped

_MOST_TOKENS = 32
_HEADER = ("Piece", "ID", "Bytes", "Length", "Entry")
_RIGHT_ALIGNED = (1, 2, 3)


class _Cell(NamedTuple):
    code: str = ""
    before: str = ""
    after: str = ""

    def written(self, markdown: bool) -> str:
        return self.before + (markdown_code(self.code) if markdown else self.code) + self.after


def word_hover(text: IndexedText, start: int, end: int, markdown: bool, notes: Sequence[str] = ()) -> str:
    engine, word = text.engine, text.index.slice(start, end)
    if engine.estimate:
        leading_space = " " * (text.index.slice(start - 1, start) == " ")
        cost, table = amount(engine.size(leading_space + word, continued=bool(leading_space)), estimate=True), []
        notes = [f"The pieces of {engine.name} are not public, so this is an estimate.", *notes]
    else:
        tokens = list(text.tokens(start, end))
        groups = list(grouped(text, tokens[:_MOST_TOKENS], start, end))
        cost, table = amount(len(tokens)), [_table(groups, markdown)] if tokens else []
        if len(tokens) > _MOST_TOKENS:
            notes = [f"The first {_MOST_TOKENS} are shown.", *notes]
    title = _Cell(clipped(visible(word))).written(markdown)
    name, *notes = (markdown_text(printable(line)) if markdown else printable(line) for line in (engine.name, *notes))
    return "\n\n".join([f"{title} · {f'**{cost}**' if markdown else cost} · {name}", *table, *notes])


def _table(groups: list[Group], markdown: bool) -> str:
    rows = [[_Cell(before=title) for title in _HEADER]]
    for text, tokens in groups:
        if len(tokens) == 1:
            rows.append(_row(tokens[0], ""))
            continue
        whole = _Cell(clipped(visible(text)), after=f" in {len(tokens)} tokens")
        rows.append([whole, _Cell(), *_span(tokens[0].start, tokens[-1].end), _Cell()])
        rows += [_row(token, "└ " if token is tokens[-1] else "├ ") for token in tokens]

    widths = [max(cell_len(row[column].written(False)) for row in rows) for column in range(len(_HEADER))]
    lines = [[_padded(row[column], column, width, markdown) for column, width in enumerate(widths)] for row in rows]
    if not markdown:
        return "\n".join("  ".join(line).rstrip() for line in lines)
    rule = [":".rjust(width, "-") if at in _RIGHT_ALIGNED else ":".ljust(width, "-") for at, width in enumerate(widths)]
    return "\n".join(f"| {' | '.join(line)} |" for line in [lines[0], rule, *lines[1:]])


def _row(token: Token, branch: str) -> list[_Cell]:
    piece = _Cell(clipped(visible(token.piece)), branch, " ⚠ unknown" * token.unknown)
    return [piece, _Cell(before=str(token.id)), *_span(token.start, token.end), _Cell(clipped(visible(token.entry)))]


def _span(start: int, end: int) -> list[_Cell]:
    return [_Cell(before=f"{start}–{end}"), _Cell(before=str(end - start))]


def _padded(cell: _Cell, column: int, width: int, markdown: bool) -> str:
    padding = " " * (width - cell_len(cell.written(False)))
    return padding + cell.written(markdown) if column in _RIGHT_ALIGNED else cell.written(markdown) + padding
