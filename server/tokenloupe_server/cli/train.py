"""Learn a byte-level BPE of 256 + N entries from your files, and write it as a tokenizer.json.

example:
  tokenloupe train docs/ --merges 3000 --output mine.json
  tokenloupe count -t mine.json prompt.md"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from tokenloupe.engines.training import train
from tokenloupe.text.unicode import clean
from tokenloupe_server.analysis import Input
from tokenloupe_server.cli import options
from tokenloupe_server.cli.cli_context import CliContext
from tokenloupe_server.cli.output import FINE, report_written
from tokenloupe_server.project.writing import refuse_to_overwrite, write_file
from tokenloupe_server.render.reports import show_merges


def configure(parser: ArgumentParser) -> None:
    options.add_input(parser)
    options.add_format(parser)
    parser.add_argument("--merges", required=True, type=options.whole_number, metavar="N", help="how many to learn")
    parser.add_argument("--output", required=True, type=Path, metavar="FILE", help="the tokenizer.json to write")


def run(arguments: Namespace) -> int:
    context = CliContext(arguments)
    inputs = context.inputs()
    refuse_to_overwrite(arguments.output, [input.path for input in inputs if input.path and input.path.exists()])
    # The library draws its progress on standard error.
    trained = train(_all_texts(context, inputs), arguments.merges, sys.stderr.isatty())
    write_file(arguments.output, trained.tokenizer_json.encode())
    if arguments.format == "text" and trained.first_merges:
        show_merges(trained.first_merges)
    report_written(arguments.output, arguments.format)
    return FINE


def _all_texts(context: CliContext, inputs: list[Input]) -> Iterator[str]:
    """Yield each text as it is read, so that too much is refused early. Part of a corpus is not trained on."""
    for _, text in context.texts(inputs):
        yield clean(text)
    if context.status:
        sys.exit(context.status)
