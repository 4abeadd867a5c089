"""Download a tokenizer and its chat template from the Hugging Face hub, for use offline from then on.

examples:
  tokenloupe fetch qwen
  tokenloupe fetch hf:HuggingFaceTB/SmolLM2-135M-Instruct"""

from argparse import ArgumentParser, Namespace

from tokenloupe.catalog import hub, open_engine
from tokenloupe.catalog.names import resolve
from tokenloupe_server.cli import options
from tokenloupe_server.cli.output import FINE, print_json, progress, say


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="hf:ORG/NAME[@REVISION], or a short name such as llama")
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    source = resolve(arguments.name)
    if source.kind == "hub":
        with progress(f"Downloading {source.name}") as report:
            hub.download(source.name, report)
    engine = open_engine(source)
    if arguments.format == "json":
        print_json({"tokenizer": engine.name})
    else:
        say(f"{engine.name} {'is ready, and works offline' if source.kind == 'hub' else 'needs no download'}")
    return FINE
