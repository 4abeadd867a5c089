"""List the tokenizers that can be used."""

from argparse import ArgumentParser, Namespace

from tokenloupe_server.analysis import offered_tokenizers
from tokenloupe_server.cli import options
from tokenloupe_server.cli.output import FINE, print_json
from tokenloupe_server.render.records import tokenizer_records
from tokenloupe_server.render.terminal import show, table


def configure(parser: ArgumentParser) -> None:
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    records = tokenizer_records(offered_tokenizers())
    if arguments.format == "json":
        print_json({"tokenizers": records})
        return FINE
    rows = (
        (", ".join([each["name"], *each["aliases"]]), each["family"], each["about"], each["status"]) for each in records
    )
    show(table(("Names", "Family", "For", "Status"), rows))
    show("", "Also: model names, hf:ORG/NAME, ollama:NAME, and a tokenizer.json, GGUF, SentencePiece or tekken file.")
    return FINE
