"""Print the start of a text, as much of it as fits in so many tokens.

examples:
  tokenloupe truncate --limit 2000 notes.md
  git diff | tokenloupe truncate --limit 8000 -t claude"""

import sys
from argparse import ArgumentParser, Namespace

from tokenloupe.text.unicode import clean
from tokenloupe_server.cli import options
from tokenloupe_server.cli.cli_context import CliContext
from tokenloupe_server.cli.output import FINE, print_json
from tokenloupe_server.render.escaping import printable
from tokenloupe_server.render.records import estimate_field


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--limit", type=int, required=True, metavar="N", help="the most tokens to keep")
    options.add_input(parser)
    options.add_tokenizer(parser)
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    _, document = CliContext(arguments).only_document()
    engine = document.text.engine
    kept = engine.truncate(str(document.text), arguments.limit)
    if arguments.format == "json":
        print_json(
            {"tokenizer": engine.name, "tokens": engine.count(kept), "text": kept} | estimate_field(engine.estimate)
        )
    elif sys.stdout.isatty():
        print(printable(kept, keep="\n\t"))
    else:
        sys.stdout.buffer.write(clean(kept).encode())  # as bytes, so that Windows changes no line end
    return FINE
