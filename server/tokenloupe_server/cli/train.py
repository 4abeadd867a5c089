"""Learn a byte-level BPE of 256 + N entries from your files, and write it as a tokenizer.json.

example:
  tokenloupe train docs/ --merges 3000 --output mine.json
  tokenloupe count -t mine.json prompt.md"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tokenloupe.engines.training import train
from tokenloupe.text.unicode import clean
from tokenloupe_server.cli import options
from tokenloupe_server.cli.cli_context import CliContext
from tokenloupe_server.cli.output import FINE, report_written
from tokenloupe_server.files.writing import refuse_to_overwrite, write_file
from tokenloupe_server.formatting import figure
from tokenloupe_server.render.terminal import chips, show, table


def configure(parser: ArgumentParser) -> None:
    options.add_input(parser)
    options.add_format(parser)
    parser.add_argument("--merges", required=True, type=options.whole_number, metavar="N", help="how many to learn")
    parser.add_argument("--output", required=True, type=Path, metavar="FILE", help="the tokenizer.json to write")


def run(arguments: Namespace) -> int:
    job = CliContext(arguments)
    sources = list(job.inputs())
    if job.status:
        return job.status
    refuse_to_overwrite(arguments.output, [source.path for source in sources])
    # The library draws its progress on standard error.
    trained = train((clean(source.content.text) for source in sources), arguments.merges, sys.stderr.isatty())
    write_file(arguments.output, trained.tokenizer_json.encode())
    if arguments.format == "text" and trained.first_merges:
        rows = (
            (str(number), chips([merge.left, merge.right]), chips([merge.left + merge.right]), figure(merge.frequency))
            for number, merge in enumerate(trained.first_merges, 1)
        )
        show(table(("Merge", "Pair", "Becomes", "Frequency"), rows, right=(0, 3)))
    report_written(arguments.output, arguments.format)
    return FINE
