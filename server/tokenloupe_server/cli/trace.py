"""Show each step that the tokenizer's algorithm takes, checked against the real engine.

The limits are 20,000 characters of text, and 320 bytes for a word.

example:
  tokenloupe trace -t unigram --text strawberry"""

from argparse import ArgumentParser, Namespace

from tokenloupe.reports.tracing import trace
from tokenloupe_server.cli import options
from tokenloupe_server.cli.cli_context import CliContext
from tokenloupe_server.cli.output import FINE, print_json
from tokenloupe_server.render.records import trace_record
from tokenloupe_server.render.reports import show_trace


def configure(parser: ArgumentParser) -> None:
    options.add_input(parser)
    options.add_tokenizer(parser)
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    _, document = CliContext(arguments).only_document()
    traced = trace(document.text.engine, str(document.text))
    if arguments.format == "json":
        print_json(trace_record(traced))
    else:
        show_trace(traced, str(document.text))
    return FINE
