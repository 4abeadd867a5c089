"""Show each step that the tokenizer's algorithm takes, checked against the real engine.

The limits are 20,000 characters of text, and 320 bytes for a word.

example:
  tokenloupe trace -t unigram --text strawberry"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from rich.text import Text

from tokenloupe.algorithms.unigram import Choice
from tokenloupe.reports.tracing import WordTrace, trace
from tokenloupe_server.cli import options
from tokenloupe_server.cli.cli_context import CliContext
from tokenloupe_server.cli.output import FINE, print_json
from tokenloupe_server.render.escaping import visible
from tokenloupe_server.render.records import trace_record
from tokenloupe_server.render.steps import METHODS, explain
from tokenloupe_server.render.terminal import chips, show, styled, table


def configure(parser: ArgumentParser) -> None:
    options.add_input(parser)
    options.add_tokenizer(parser)
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    job = CliContext(arguments)
    source = job.only_input()
    traced = trace(job.engine(source.profile), source.content.text)
    if arguments.format == "json":
        print_json(trace_record(traced))
        return FINE
    stages: list[tuple[str, str | Text]] = [
        ("Normalized", "(unchanged)" if traced.normalized == source.content.text else traced.normalized),
        ("Pre-tokenized", chips(word.text for word in traced.words)),
    ]
    show(f"{traced.tokenizer}: {METHODS[traced.family]}", table(None, stages))
    for word in traced.words:
        title = styled(f"{visible(word.text)} → {' '.join(map(str, word.ids))}", "bold")
        show("", title, word.note or table(None, _rows(word)))
    return FINE


def _rows(word: WordTrace) -> Iterator[tuple[str, Text, Text]]:
    yield "", chips(word.start), styled("")
    for number, step in enumerate(word.steps, 1):
        told, star = explain(step), ""
        if isinstance(step, Choice):
            star = " ★" * step.on_path
            told += "".join(
                f"; {visible(rival.piece)} at {rival.log_probability:.2f}, total {rival.total:.2f}"
                for rival in step.candidates[1:]
            )
        yield f"{number}{star}", chips(step.pieces), styled(told, "dim")
