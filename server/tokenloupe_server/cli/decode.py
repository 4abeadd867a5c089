"""Turn token IDs back into text. Control characters are shown as marks; --format json gives the exact text.

example:
  tokenloupe decode 13225 2375"""

import re
from argparse import ArgumentParser, Namespace

from tokenloupe import TokenloupeError
from tokenloupe_server.cli import options
from tokenloupe_server.cli.cli_context import CliContext
from tokenloupe_server.cli.output import FINE, print_json
from tokenloupe_server.render.escaping import printable


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID", help="also as a list such as [1, 2]; standard input if none")
    options.add_tokenizer(parser)
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    context = CliContext(arguments)
    given = " ".join(arguments.ids)
    if given in ("", "-"):
        ((_, given),) = context.texts([context.standard_input()])
    text = context.default_engine().decode(_read_ids(given))
    if arguments.format == "json":
        print_json({"text": text})
    else:
        print(printable(text, keep="\n\t"))
    return FINE


def _read_ids(given: str) -> list[int]:
    words = re.findall(r"[^\s,\[\]]+", given)
    for word in words:
        if not re.fullmatch("-?[0-9]{1,30}", word):
            raise TokenloupeError(f"{word[:40]!r} is not a token ID")
    return list(map(int, words))
