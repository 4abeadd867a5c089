"""Draws what agents load in a terminal: a total for each, and a tree of its files with bars."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from tokenloupe_server.formatting import amount, figure, share
from tokenloupe_server.render.context import item_label, notes
from tokenloupe_server.render.escaping import printable
from tokenloupe_server.render.terminal import bar, show, styled

if TYPE_CHECKING:
    from tokenloupe_server.analysis import AgentContext, ContextItem, ContextReport

_MOST_AT_START = 15
_MOST_LISTINGS = 5
_MOST_ON_DEMAND = 5
_MOST_IMPORTS = 20
_MOST_TREE_ROWS = 60
"""For one file with all its imports."""
_BAR_WIDTH = 20


class _Row(NamedTuple):
    """A line of the tree. One that stands for no single file is an aside, and has no bar."""

    tokens: int
    name: str
    branch: str = ""
    label: str = ""
    is_cut: bool = False
    is_aside: bool = False


def show_context(report: ContextReport, since: str | None, with_text: bool) -> None:
    """Print the picture of each agent. `with_text` adds every text, as the model gets it."""
    for agent in report.agents:
        show(*_picture(agent, since), "")
        if with_text:
            _print_texts(agent)
    place = "the root" if report.folder == "." else report.folder
    show(styled(f"Started in {place}. Each agent's own system prompt and tools are left out.", "dim"))


def _picture(agent: AgentContext, since: str | None) -> Iterator[RenderableType]:
    start = list(_start_rows(agent.start))
    if agent.framing:
        start.append(_Row(agent.framing, "the agent's framing, estimated", is_aside=True))
    on_demand = list(_rows(agent.on_demand, _MOST_ON_DEMAND))
    width = max((len(figure(row.tokens, agent.estimate)) for row in [*start, *on_demand]), default=0)

    yield _heading(agent, since)
    if start:
        yield _lines(start, agent.estimate, width, "cyan")
    if on_demand:
        waiting = amount(sum(item.total for item in agent.on_demand), estimate=agent.estimate)
        yield Text.assemble(("  On demand", "bold"), f"  {waiting}")
        yield _lines(on_demand, agent.estimate, width, "magenta")
    for note in notes(agent):
        yield Padding(styled(note, "yellow"), (0, 0, 0, 2), expand=False)


def _heading(agent: AgentContext, since: str | None) -> Text:
    heading = Text.assemble((agent.title, "bold cyan"), "  ", (amount(agent.tokens, estimate=agent.estimate), "bold"))
    heading.append(" at the start")
    if agent.change is not None:
        heading.append(", ")
        heading.append(f"{agent.change:+,}", "red" if agent.change > 0 else "green")
        heading.append(printable(f" since {since}"))
    if agent.window:
        heading.append(f", {share(agent.tokens, agent.window)} of the context window of {agent.window:,}")
    tokenizer = agent.tokenizer
    if agent.stands_in_for:
        tokenizer += f" in place of {agent.stands_in_for}"
    heading.append(printable(f"  ({tokenizer})"), "dim")
    return heading


def _start_rows(items: Sequence[ContextItem]) -> Iterator[_Row]:
    """Yield the files, and then the listings, of which only the largest are named if there are many."""
    listings = [item for item in items if item.is_listing]
    if len(listings) <= _MOST_LISTINGS + 1:
        yield from _rows(items, _MOST_AT_START)
        return
    yield from _rows([item for item in items if not item.is_listing], _MOST_AT_START)
    yield from _rows(listings, _MOST_LISTINGS, "more listings")


def _rows(items: Sequence[ContextItem], most: int, more: str = "more") -> Iterator[_Row]:
    for item in items[:most]:
        tree = [_row(item, ""), *_import_rows(item.imports, "")]
        yield from tree[:_MOST_TREE_ROWS]
        if len(tree) > _MOST_TREE_ROWS:
            yield _Row(sum(row.tokens for row in tree[_MOST_TREE_ROWS:]), "and further imports", is_aside=True)
    if len(items) > most:
        yield _rest(items[most:], "", more)


def _import_rows(imports: Sequence[ContextItem], indent: str) -> Iterator[_Row]:
    for number, item in enumerate(imports[:_MOST_IMPORTS], start=1):
        is_last = number == len(imports)
        yield _row(item, indent + ("└─ " if is_last else "├─ "))
        yield from _import_rows(item.imports, indent + ("   " if is_last else "│  "))
    if len(imports) > _MOST_IMPORTS:
        yield _rest(imports[_MOST_IMPORTS:], indent + "└─ ")


def _row(item: ContextItem, branch: str) -> _Row:
    return _Row(item.tokens, item.path, branch, item_label(item), is_cut=item.cut > 0)


def _rest(items: Sequence[ContextItem], branch: str, more: str = "more") -> _Row:
    return _Row(sum(item.total for item in items), f"and {len(items):,} {more}", branch, is_aside=True)


def _lines(rows: Sequence[_Row], estimate: bool, width: int, colour: str) -> Text:
    """Return rows whose bars are to the scale of the largest of them."""
    largest = max((row.tokens for row in rows if not row.is_aside), default=0)
    return Text("\n").join(_line(row, estimate, width, largest, colour) for row in rows)


def _line(row: _Row, estimate: bool, width: int, largest: int, colour: str) -> Text:
    drawn = "" if row.is_aside else bar(row.tokens, largest).plain
    return Text.assemble(
        f"  {figure(row.tokens, estimate):>{width}}  ",
        (drawn.ljust(_BAR_WIDTH), colour),
        "  ",
        (row.branch, "dim"),
        styled(row.name, "dim" if row.is_aside else ""),
        (f"  {row.label}".rstrip(), "yellow" if row.is_cut else "dim"),
    )


def _print_texts(agent: AgentContext) -> None:
    for item in agent.items:
        when = "at the start" if item.at_start else "on demand"
        details = ", ".join(filter(None, (item_label(item), when, amount(item.tokens, estimate=agent.estimate))))
        show(styled(f"──── {item.path} ({details})", "bold"))
        print(printable(item.text.replace("\r\n", "\n").rstrip(), keep="\n\t"), end="\n\n")
