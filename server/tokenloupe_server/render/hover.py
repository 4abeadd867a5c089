"""A word's hover, as Markdown or as plain text. Columns are padded, because some editors show a table as it is."""

from collections.abc import Iterator
from typing import NamedTuple

from rich.cells import cell_len

from tokenloupe.tokenizer import Token
from tokenloupe_server.analysis.hover import MOST_TOKENS_SHOWN, WordHover
from tokenloupe_server.analysis.words import Group
from tokenloupe_server.formatting import amount, clipped, share
from tokenloupe_server.render.escaping import markdown_code, markdown_text, printable, visible
from tokenloupe_server.render.figures import placeholders

_HEADER = ("Piece", "ID", "Bytes", "Length", "Entry")
_RIGHT_ALIGNED = (1, 2, 3)


class _Cell(NamedTuple):
    code: str = ""
    before: str = ""
    after: str = ""

    def written(self, markdown: bool) -> str:
        return self.before + (markdown_code(self.code) if markdown else self.code) + self.after


def word_hover(hover: WordHover, markdown: bool) -> str:
    """Return the hover: a title, a table of the word's tokens, and any notes."""

    def escaped(line: str) -> str:
        return markdown_text(printable(line)) if markdown else printable(line)

    word = _Cell(clipped(visible(hover.word))).written(markdown)
    cost = amount(hover.tokens, estimate=hover.estimate)
    if markdown:
        cost = f"**{cost}**"
    parts = [f"{word} · {cost} · {escaped(hover.tokenizer)}"]
    if hover.groups:
        parts.append(_table(hover.groups, markdown))
    parts += map(escaped, _notes(hover))
    return "\n\n".join(parts)


def _notes(hover: WordHover) -> Iterator[str]:
    if hover.estimate:
        yield f"The pieces of {hover.tokenizer} are not public, so this is an estimate."
    elif hover.tokens > MOST_TOKENS_SHOWN:
        yield f"The first {MOST_TOKENS_SHOWN} are shown."
    if string := hover.string:
        cost = amount(string.tokens, estimate=hover.estimate) + placeholders(string.placeholders)
        offsets = "" if hover.estimate else " Byte offsets are into its decoded value."
        yield f"This string is {cost} as sent.{offsets}"
    if hover.section and hover.file_tokens is not None:
        cost = amount(hover.section.tokens, estimate=hover.estimate)
        yield f"This section is {cost}, {share(hover.section.tokens, hover.file_tokens)} of the file."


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
