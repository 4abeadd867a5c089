"""Count the tokens of files, folders or standard input.

examples:
  tokenloupe count --lines prompt.md
  tokenloupe count --sections --since main AGENTS.md
  tokenloupe count -t gpt-4 prompts/"""

from argparse import ArgumentParser, Namespace
from itertools import groupby

from tokenloupe.engines.base import Engine
from tokenloupe_server.cli import options
from tokenloupe_server.cli.cli_context import CliContext
from tokenloupe_server.cli.counting import Counted, count
from tokenloupe_server.cli.output import print_json
from tokenloupe_server.render.records import Record, flagged


def configure(parser: ArgumentParser) -> None:
    options.add_input(parser)
    options.add_tokenizer(parser)
    options.add_format(parser)
    more = parser.add_argument_group("what else to show")
    more.add_argument("--lines", action="store_true", help="each line's count")
    more.add_argument("--sections", action="store_true", help="each Markdown section's count")
    more.add_argument("--stats", action="store_true", help="ratios, and facts about the vocabulary")
    more.add_argument("--strings", action="store_true", help="the prompts inside code, JSON or YAML, as they are sent")
    more.add_argument("--chat", action="store_true", help="a file of chat messages as a request, with its framing")
    more.add_argument("--since", metavar="REV", help="the change since a git revision")


def run(arguments: Namespace) -> int:
    job = CliContext(arguments)
    files: list[Counted] = []
    for _, inputs in groupby(job.inputs(), key=lambda source: source.folder or object()):
        together = []
        for source in inputs:
            with job.attempt():
                engine = job.engine(source.profile)
                with job.attempt(source.name):
                    together.append(count(source, engine, arguments, job.shelf))
        files += sorted(together, key=lambda file: -file.tokens)

    if arguments.format == "json":
        print_json(_report(files, job, arguments.stats))
    elif len(files) == 1 and not (arguments.stats or files[0].has_details):
        print(files[0].summary())  # the usual case is spared the import of the drawing library
    else:
        from tokenloupe_server.cli.count_text import show_counts

        show_counts(files, arguments.stats, job.status)
    return job.status


def _report(files: list[Counted], job: CliContext, stats: bool) -> Record:
    engines = {file.engine.name: file.engine for file in files}
    report: Record = {
        "tokenizer": next(iter(engines)) if len(engines) == 1 else job.profile().tokenizer.source.name,
        # A failure is never shown as 0.
        "tokens": sum(file.tokens for file in files) if files or not job.status else None,
        **flagged(any(engine.estimate for engine in engines.values())),
        "files": [file.record(stats) | ({"tokenizer": file.engine.name} if len(engines) > 1 else {}) for file in files],
    }
    if stats:
        report |= _vocabulary(engines.get(report["tokenizer"]))
    return report


def _vocabulary(engine: Engine | None) -> Record:
    if engine is None or engine.estimate:
        return dict.fromkeys(("vocabulary_size", "merges", "added"))
    return {"vocabulary_size": engine.vocabulary_size, "merges": engine.merges, "added": engine.added}
