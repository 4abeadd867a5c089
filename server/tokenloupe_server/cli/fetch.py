"""Download a tokenizer and its chat template from the Hugging Face hub, for use offline from then on.

For a bundled vocabulary, such as qwen, this brings the chat template, which makes a request's total exact.

examples:
  tokenloupe fetch qwen
  tokenloupe fetch hf:HuggingFaceTB/SmolLM2-135M-Instruct"""

from argparse import ArgumentParser, Namespace

from tokenloupe import TokenloupeError
from tokenloupe.catalog import hub, open_engine
from tokenloupe.catalog.names import template_repository
from tokenloupe_server.analysis import choose_tokenizer
from tokenloupe_server.cli import options
from tokenloupe_server.cli.output import FINE, print_json, progress, say


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="hf:ORG/NAME[@REVISION], or a short name such as llama")
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    choice = choose_tokenizer(arguments.name, "fetch")
    repository = template_repository(choice.source)
    if repository:
        with progress(f"Downloading {repository}", at_once=True) as report:
            hub.download(repository, report)
    engine = open_engine(choice.source)
    if engine.stand_in_note:
        raise TokenloupeError(f"there is nothing to download: {engine.stand_in_note}")
    if arguments.format == "json":
        print_json({"tokenizer": engine.name})
    else:
        say(f"{engine.name} is ready, and works offline" if repository else f"{engine.name} needs no download")
    return FINE
