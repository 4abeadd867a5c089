"""List the tokens of a text, each with its ID, its bytes and the vocabulary's spelling.

The limit is 10 million characters.

example:
  tokenloupe tokens -t wordpiece --text 'Tokenization'"""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

from tokenloupe import Token
from tokenloupe_server.cli import options
from tokenloupe_server.cli.cli_context import CliContext
from tokenloupe_server.cli.output import FINE, say
from tokenloupe_server.render.reports import dropped_note, show_tokens


def configure(parser: ArgumentParser) -> None:
    options.add_input(parser)
    options.add_tokenizer(parser)
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    context = CliContext(arguments)
    _, document = context.only_document()
    tokens = context.analysis.reports.tokens(document)
    if arguments.format == "json":
        _print_json(document.tokenizer.name, tokens)
    else:
        show_tokens(document, tokens)
    if dropped := context.analysis.reports.dropped_characters(document):
        say(dropped_note(document, dropped))
    return FINE


def _print_json(tokenizer: str, tokens: Iterable[Token]) -> None:
    """Print one token at a time, because millions of them would not fit in memory as objects."""
    print(f'{{"tokenizer": {json.dumps(tokenizer)}, "tokens": [', end="")
    separator = "\n"
    for token in tokens:
        record = {"id": token.id, "piece": token.piece, "start": token.start, "end": token.end}
        print(separator + json.dumps(record), end="")
        separator = ",\n"
    print("]}")
