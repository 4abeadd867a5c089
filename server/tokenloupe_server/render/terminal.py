"""Drawing in a terminal. Strings are never read as markup, and control characters never pass."""

import sys
from collections.abc import Iterable, Sequence
from itertools import cycle

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from tokenloupe_server.render.escaping import printable, visible

HEAT = ("green", "default", "yellow", "dark_orange", "bold red")
_CHIPS = ("black on light_sky_blue1", "black on navajo_white1", "black on dark_sea_green2", "black on thistle2")
_BAR = 20


def show(*renderables: RenderableType) -> None:
    # Output for a pipe or a file must not be wrapped.
    console = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 1_000_000)
    with console.capture() as captured:
        for renderable in renderables:
            console.print(printable(renderable) if isinstance(renderable, str) else renderable)
    for line in captured.get().split("\n")[:-1]:
        print(line.rstrip(" "))


def styled(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def table(header: Sequence[str] | None, rows: Iterable[Sequence[str | Text]], right: Sequence[int] = ()) -> Table:
    """`right` are the columns of figures."""
    drawn = Table(box=None, pad_edge=False, show_header=header is not None, header_style="dim")
    rows = list(rows)
    for column, title in enumerate(header or [""] * len(rows[0] if rows else ())):
        drawn.add_column(styled(title), justify="right" if column in right else "left", overflow="fold")
    for row in rows:
        drawn.add_row(*(styled(cell) if isinstance(cell, str) else cell for cell in row))
    return drawn


def chips(pieces: Iterable[str]) -> Text:
    """Spaces part the pieces, whose own spaces are marked, so colour is not needed to tell them apart."""
    return Text(" ").join(Text.assemble((visible(piece), style)) for piece, style in zip(pieces, cycle(_CHIPS)))


def bar(part: int, whole: int) -> Text:
    full, eighths = divmod(round(8 * _BAR * part / whole) if whole else 0, 8)
    return Text("█" * full + " ▏▎▍▌▋▊▉"[eighths].strip(), "cyan")
