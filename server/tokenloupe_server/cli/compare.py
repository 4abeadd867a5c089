"""Count the same text with several tokenizers. One that loses text to unknown tokens cannot win.

examples:
  tokenloupe compare prompt.md
  tokenloupe compare -t gpt-4 -t gpt-5 --text 'Grüße aus Köln'"""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from itertools import islice

from tokenloupe.catalog.names import FAMILIES
from tokenloupe.errors import TokenloupeError
from tokenloupe.reports.comparison import compare
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.cli import options
from tokenloupe_server.cli.cli_context import CliContext
from tokenloupe_server.cli.output import print_json, progress
from tokenloupe_server.formatting import figure
from tokenloupe_server.render.figures import verdict
from tokenloupe_server.render.terminal import chips, show, styled, table

_PIECES_SHOWN = 60


def configure(parser: ArgumentParser) -> None:
    options.add_input(parser)
    options.add_tokenizer(parser, several="bpe, wordpiece and unigram")
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    job = CliContext(arguments)
    texts = [source.content.text for source in job.inputs()]
    if not texts:
        if job.status:
            return job.status
        raise TokenloupeError("there is no text to compare")
    versions = [
        [IndexedText(text, engine) for text in texts] for engine in job.engines(arguments.tokenizers or FAMILIES)
    ]
    with progress("Comparing"):
        rows = compare(versions)
    if arguments.format == "json":
        print_json({"results": [asdict(row) for row in rows]})
        return job.status

    lines = [
        (row.tokenizer, row.family, figure(row.tokens, row.estimate), styled(verdict(row), "green" * row.wins))
        for row in rows
    ]
    show(table(("Tokenizer", "Family", "Tokens", ""), lines, right=(2,)))
    for first, *_ in versions:
        if not first.engine.estimate:
            pieces = [token.entry if token.unknown else token.piece for token in islice(first.tokens(), _PIECES_SHOWN)]
            show("", styled(first.engine.name, "dim"), chips(pieces) + " …" * (first.count() > len(pieces)))
    return job.status
