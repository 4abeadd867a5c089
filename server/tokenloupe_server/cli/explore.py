"""Write the explorer for a text as one HTML page, which loads nothing from outside. The page holds your text.

example:
  tokenloupe explore prompt.md --output tokens.html"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tokenloupe_server.cli import options
from tokenloupe_server.cli.cli_context import CliContext
from tokenloupe_server.cli.output import FINE, progress, report_written
from tokenloupe_server.files.writing import refuse_to_overwrite, write_file
from tokenloupe_server.render.explorer.page import file_page


def configure(parser: ArgumentParser) -> None:
    options.add_input(parser)
    options.add_tokenizer(parser)
    options.add_format(parser)
    parser.add_argument("--output", required=True, type=Path, metavar="FILE", help="the page to write")


def run(arguments: Namespace) -> int:
    job = CliContext(arguments)
    source = job.only_input()
    refuse_to_overwrite(arguments.output, [source.path])
    text = job.text(source)
    with progress("Exploring"):
        page = file_page(source.path.name if source.path else "Your text", text, lambda name: job.engines([name])[0])
    write_file(arguments.output, page.encode())
    report_written(arguments.output, arguments.format)
    return FINE
