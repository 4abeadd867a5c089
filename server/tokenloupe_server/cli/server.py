"""Run the language server on standard input and output. An editor starts this; see docs/editors.md."""

import gc
from argparse import SUPPRESS, ArgumentParser, Namespace
from typing import NoReturn


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="the default, and the only transport")
    parser.add_argument("--clientProcessId", help=SUPPRESS)  # some clients add it unasked


def run(arguments: Namespace) -> NoReturn:
    # The protocol's thousands of types live for good; collecting among them only slows the start.
    gc.disable()
    from tokenloupe_server.lsp import serve

    gc.freeze()
    gc.enable()
    serve()
