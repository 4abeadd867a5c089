"""List the tokens of a text, each with its ID, its bytes and the vocabulary's spelling.

example:
  tokenloupe tokens -t wordpiece --text 'Tokenization'"""

from argparse import ArgumentParser, Namespace

from tokenloupe_server.cli import options
from tokenloupe_server.cli.cli_context import CliContext
from tokenloupe_server.cli.output import FINE, print_json
from tokenloupe_server.formatting import amount
from tokenloupe_server.render.escaping import printable, visible


def configure(parser: ArgumentParser) -> None:
    options.add_input(parser)
    options.add_tokenizer(parser)
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    job = CliContext(arguments)
    text = job.text(job.only_input())
    if arguments.format == "json":
        tokens = [
            {"id": token.id, "piece": token.piece, "start": token.start, "end": token.end} for token in text.tokens()
        ]
        print_json({"tokenizer": text.engine.name, "tokens": tokens})
        return FINE

    from rich.cells import cell_len

    next(text.tokens(), None)  # fail before the header, if there are no pieces to be had
    width = max(len("Offset"), len(str(text.index.extent.bytes)))
    print(f"{'ID':>7}  {'Offset':>{width}}  Length  {'Piece':<20}  Entry")
    for token in text.tokens():
        piece = visible(token.piece) + " ⚠ unknown" * token.unknown
        piece += " " * (20 - cell_len(piece))
        print(f"{token.id:>7}  {token.start:>{width}}  {token.end - token.start:>6}  {piece}  {visible(token.entry)}")
    print(f"{amount(text.count())}, with {printable(text.engine.name)}")
    return FINE
