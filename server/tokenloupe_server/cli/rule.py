"""Explain a rule: what it finds, why that matters, an example, and whether its fix is safe.

example:
  tokenloupe rule double-space"""

from argparse import ArgumentParser, Namespace

from tokenloupe_server.analysis import known_names, rule_named
from tokenloupe_server.cli import options
from tokenloupe_server.cli.output import FINE, print_json


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help=", ".join(known_names().rules))
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    rule = rule_named(arguments.name)
    if arguments.format == "json":
        print_json({"rule": rule.name, "severity": rule.severity, "explanation": rule.explanation})
    else:
        print(f"# {rule.name}\n\n{rule.explanation.rstrip()}")
    return FINE
