"""What `count` prints for people."""

import sys

from tokenloupe_server.cli.counting import Counted, SectionCost
from tokenloupe_server.cli.output import say
from tokenloupe_server.formatting import clipped, figure, share
from tokenloupe_server.render import figures
from tokenloupe_server.render.escaping import printable
from tokenloupe_server.render.terminal import bar, show, styled, table


def show_counts(files: list[Counted], stats: bool, status: int) -> None:
    if not files and not status:
        say("there are no prompt files there")
    if stats or any(file.has_details for file in files):
        for number, file in enumerate(files):
            print(end="\n" * (number > 0))
            _show_file(file, stats)
        print(end="\n" * (len(files) > 1))
    if len(files) > 1:
        _show_ranking(files)


def _show_file(file: Counted, stats: bool) -> None:
    estimate = file.engine.estimate
    if file.lines:
        _show_lines(file.lines, estimate)
    if file.sections is not None:
        front = [SectionCost("(front matter)", 0, 1, file.front_matter)] * bool(file.front_matter)
        _show_sections(front + file.sections, file.tokens, estimate)
    if file.strings:
        rows = (
            (str(line), figure(tokens, estimate), clipped(" ".join(text.split()), 56) + figures.placeholders(left_out))
            for line, tokens, left_out, text in file.strings
        )
        show(table(("Line", "Tokens", "String, as sent"), rows, right=(0, 1)))
    if stats and file.tally:
        listed = figures.statistics(file.tally, file.engine)
        show(table(None, ((label, value, styled(meaning, "dim")) for label, value, meaning in listed), right=(1,)))
    if file.chat:
        show(figures.chat_summary(file.chat, file.engine))
    show(styled(file.summary(), "bold"))


def _show_lines(lines: list[tuple[int, str]], estimate: bool) -> None:
    # A table would be slow for a long file, and would wrap its lines.
    width = len(figure(max(tokens for tokens, _ in lines), estimate))
    for tokens, text in lines:
        shown = printable(text, keep="\t")
        sys.stdout.write(f"{figure(tokens, estimate) if tokens else '':>{width}} │ {shown}".rstrip() + "\n")


def _show_sections(sections: list[SectionCost], total: int, estimate: bool) -> None:
    rows, levels = [], list[int]()
    for title, level, line, tokens in sections:
        levels = [*(outer for outer in levels if 0 < outer < level), level]
        branch = "  " * (len(levels) - 1) + clipped(title, 48)
        rows.append((str(line), branch, figure(tokens, estimate), share(tokens, total), bar(tokens, total)))
    show(table(("Line", "Section", "Tokens", "Share", ""), rows, right=(0, 2, 3)) if rows else "No headings.")


def _show_ranking(files: list[Counted]) -> None:
    names = dict.fromkeys(file.engine.name for file in files)
    most, total = max(file.tokens for file in files), sum(file.tokens for file in files)
    rows = [
        (
            figure(file.tokens, file.engine.estimate),
            bar(file.tokens, most),
            file.name + f" ({file.engine.name})" * (len(names) > 1) + file.remarks(),
        )
        for file in files
    ]
    in_all = styled(figure(total, any(file.engine.estimate for file in files)), "bold")
    show(table(None, [*rows, (in_all, "", f"tokens in {len(files)} files, with {', '.join(names)}")], right=(0,)))
