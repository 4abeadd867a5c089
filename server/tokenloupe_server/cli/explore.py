"""Write the explorer for a text as one HTML page, which loads nothing from outside. The page holds your text.

example:
  tokenloupe explore prompt.md --output tokens.html"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tokenloupe_server.analysis.reports import check_output, write_output
from tokenloupe_server.cli import options
from tokenloupe_server.cli.cli_context import CliContext
from tokenloupe_server.cli.output import FINE, progress, report_written
from tokenloupe_server.render.explorer.page import file_page


def configure(parser: ArgumentParser) -> None:
    options.add_input(parser)
    options.add_tokenizer(parser)
    options.add_format(parser)
    parser.add_argument("--output", required=True, type=Path, metavar="FILE", help="the page to write")


def run(arguments: Namespace) -> int:
    context = CliContext(arguments)
    input, document = context.only_document()
    check_output(arguments.output, [input])
    with progress("Exploring"):
        page = file_page(input.path.name if input.path else "Your text", context.workspace, document)
    write_output(arguments.output, page)
    report_written(arguments.output, arguments.format)
    return FINE
