"""Download a tokenizer and its chat template from the Hugging Face hub, for use offline from then on.

examples:
  tokenloupe fetch qwen
  tokenloupe fetch hf:HuggingFaceTB/SmolLM2-135M-Instruct"""

from argparse import ArgumentParser, Namespace

from tokenloupe.catalog import hub, open_engine
from tokenloupe_server.analysis import choose_tokenizer
from tokenloupe_server.cli import options
from tokenloupe_server.cli.output import FINE, print_json, progress, say


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="hf:ORG/NAME[@REVISION], or a short name such as llama")
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    choice = choose_tokenizer(arguments.name, "fetch")
    is_on_hub = choice.source.kind == "hub"
    if is_on_hub:
        with progress(f"Downloading {choice.source.name}") as report:
            hub.download(choice.source.name, report)
    name = open_engine(choice.source).name
    if arguments.format == "json":
        print_json({"tokenizer": name})
    else:
        say(f"{name} is ready, and works offline" if is_on_hub else f"{name} needs no download")
    return FINE
