"""Count the same text with several tokenizers. One that loses text to unknown tokens cannot win.

examples:
  tokenloupe compare prompt.md
  tokenloupe compare -t gpt-4 -t gpt-5 --text 'Grüße aus Köln'"""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from tokenloupe import TokenloupeError
from tokenloupe_server.cli import options
from tokenloupe_server.cli.cli_context import CliContext
from tokenloupe_server.cli.output import print_json, progress
from tokenloupe_server.render.reports import show_comparison


def configure(parser: ArgumentParser) -> None:
    options.add_input(parser)
    options.add_tokenizer(parser, several="bpe, wordpiece and unigram")
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    context = CliContext(arguments)
    texts = [text for _, text in context.texts(context.inputs())]
    if not texts:
        if context.status:
            return context.status
        raise TokenloupeError("there is no text to compare")
    with progress("Comparing"):
        compared = context.analysis.reports.comparison(texts, arguments.tokenizers or ())
    if arguments.format == "json":
        print_json({"results": [asdict(row) for row, _ in compared]})
    else:
        show_comparison(compared)
    return context.status
