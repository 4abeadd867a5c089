"""Show what the same content costs in different languages, relative to the first.

With no files, one sentence is shown in English and in model-translated versions. Above 2 tokens a word is
expensive, and above 4 structurally disadvantaged; scripts without spaces get neither label.

examples:
  tokenloupe languages -t gpt2 -t gpt-5
  tokenloupe languages en.txt de.txt ja.txt"""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from tokenloupe_server.cli import options
from tokenloupe_server.cli.cli_context import CliContext
from tokenloupe_server.cli.output import FINE, print_json
from tokenloupe_server.render.reports import show_languages


def configure(parser: ArgumentParser) -> None:
    options.add_input(parser, "files with the same content, one for each language")
    options.add_tokenizer(parser, several="the project's, or o200k_base")
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    context = CliContext(arguments)
    has_own_texts = arguments.paths or arguments.text is not None
    translations = list(context.texts(context.inputs())) if has_own_texts else None
    if context.status:  # without its first file, every figure would be relative to the wrong one
        return context.status
    languages = context.analysis.reports.languages(translations, arguments.tokenizers or ())
    if arguments.format == "json":
        print_json({"results": [asdict(cost) for row in languages.costs for cost in row]})
    else:
        show_languages(languages)
    return FINE
