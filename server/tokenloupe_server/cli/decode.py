"""Turn token IDs back into text. Control characters are shown as marks; --format json gives the exact text.

example:
  tokenloupe decode 13225 2375"""

import re
import sys
from argparse import ArgumentParser, Namespace

from tokenloupe.errors import TokenloupeError
from tokenloupe_server.cli import options
from tokenloupe_server.cli.cli_context import CliContext
from tokenloupe_server.cli.output import FINE, print_json
from tokenloupe_server.files.reading import read_stream
from tokenloupe_server.formatting import clipped
from tokenloupe_server.render.escaping import printable


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID", help="also as a list such as [1, 2]; standard input if none")
    options.add_tokenizer(parser)
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    job = CliContext(arguments)
    given = " ".join(arguments.ids)
    if given in ("", "-"):
        given = read_stream(sys.stdin.buffer, "standard input", job.profile().max_file_size).text
    words = re.findall(r"[^\s,\[\]]+", given)
    if bad := next((word for word in words if not re.fullmatch("-?[0-9]{1,30}", word)), None):
        raise TokenloupeError(f"{clipped(bad)!r} is not a token ID")
    text = job.engine().decode(map(int, words))
    if arguments.format == "json":
        print_json({"text": text})
    else:
        print(printable(text, keep="\n\t"))
    return FINE
