"""Write a tokenloupe.toml in this folder, with a budget a little above each prompt's size. It never overwrites.

example:
  tokenloupe init"""

from argparse import ArgumentParser, Namespace

from tokenloupe_server.analysis.init import write_first_settings
from tokenloupe_server.analysis.inputs import Messages
from tokenloupe_server.cli import options
from tokenloupe_server.cli.cli_context import CliContext
from tokenloupe_server.cli.output import print_json, say


def configure(parser: ArgumentParser) -> None:
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    context = CliContext(arguments, finds_prompts=True)
    messages = Messages()
    written = write_first_settings(context.workspace, messages)
    context.report(messages)
    if arguments.format == "json":
        print_json({"output": str(written.path)})
    elif written.prompts:
        say(f"wrote {written.path}, with a budget for each prompt that was found ({written.prompts:,})")
    else:
        say(f"wrote {written.path}; no prompts were found, so it shows how to mark some")
    return context.status
