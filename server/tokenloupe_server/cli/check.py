"""Find dear text and crossed budgets, as the editor does. The status is 1 for findings at or above --fail-on.

examples:
  tokenloupe check
  tokenloupe check --fix prompts/
  tokenloupe check --format github --fail-on warning"""

import os
import re
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from difflib import diff_bytes, unified_diff

from tokenloupe.engines.base import Engine
from tokenloupe.errors import TokenloupeError
from tokenloupe.text.tokenized import IndexedText
from tokenloupe.text.unicode import clean
from tokenloupe_server.cli import options
from tokenloupe_server.cli.cli_context import CliContext, Input
from tokenloupe_server.cli.output import FINDINGS, FINE, print_json, progress, say
from tokenloupe_server.files.reading import Decoded
from tokenloupe_server.files.writing import rewrite_text
from tokenloupe_server.formatting import amount
from tokenloupe_server.render.escaping import printable
from tokenloupe_server.render.findings import finding_records, github_annotation, terminal_line
from tokenloupe_server.render.records import Record
from tokenloupe_server.rules.base import SEVERITIES, apply_edits
from tokenloupe_server.rules.checking import check, fix_all
from tokenloupe_server.syntax.languages import language_of
from tokenloupe_server.syntax.source_file import SourceFile

_LONG = 200_000


def configure(parser: ArgumentParser) -> None:
    options.add_input(parser, "files or folders; the current folder if none, and standard input for -")
    options.add_tokenizer(parser)
    options.add_format(parser, "github")
    parser.add_argument("--fix", action="store_true", help="apply the safe fixes, and report what is left")
    parser.add_argument("--diff", action="store_true", help="print the safe fixes as a patch, in place of the findings")
    parser.add_argument("--fail-on", choices=SEVERITIES, default="error", help="default: error")


def run(arguments: Namespace) -> int:
    if arguments.diff and arguments.format != "text":
        raise TokenloupeError(f"--diff prints a patch, so it cannot go with --format {arguments.format}")
    job = CliContext(arguments)
    records: list[Record] = []
    files = fixable = 0
    for source in job.inputs(default="."):
        with job.attempt(), progress(f"Checking {source.name}", is_long=len(source.content.text) > _LONG):
            engine, text = job.engine(source.profile), source.content.text
            if arguments.fix or arguments.diff:
                text = _fix(source, engine, arguments, job)
            prompt = SourceFile(IndexedText(text, engine), language_of(source.path))
            findings = check(prompt, source.profile.rules, source.profile.budget)
            records += finding_records(source.name, prompt.text, findings)
            files, fixable = files + 1, fixable + sum(bool(found.fix and found.fix.safe) for found in findings)
            if source.profile.budget:
                with job.attempt(source.name):
                    prompt.text.count()  # a budget that could not be judged must not pass

    if arguments.format == "json":
        print_json({"findings": records})
    elif not arguments.diff:
        for record in records:
            print(github_annotation(record) if arguments.format == "github" else terminal_line(record))
        if files or not job.status:
            advice = f"; --fix would fix {fixable:,}" if fixable else ""
            say(f"{amount(len(records), 'finding')} in {amount(files, 'file')}{advice}")
    failing = SEVERITIES[SEVERITIES.index(arguments.fail_on) :]
    return job.status or (FINDINGS if any(record["severity"] in failing for record in records) else FINE)


def _fix(source: Input, engine: Engine, asked: Namespace, job: CliContext) -> str:
    """The text as it is afterwards."""
    original = fixed = source.content.text
    before = IndexedText(original, engine)
    for edits in fix_all(SourceFile(before, language_of(source.path)), source.profile.rules):
        fixed = apply_edits(fixed, edits)
    if asked.diff:
        _print_patch(source, fixed)
    if asked.fix and fixed != original:
        with job.attempt():
            if source.path is None:
                raise TokenloupeError("--fix needs a file to write to; --diff shows the fixes")
            rewrite_text(source.path, source.content, fixed)
            saved = before.count() - IndexedText(fixed, engine).count()
            say(f"fixed {source.name}" + f", saving {amount(saved, estimate=engine.estimate)}" * (saved > 0))
            return fixed
    return original


def _print_patch(source: Input, fixed: str) -> None:
    """For a pipe, in the file's own bytes, so that it applies; but no patch tool reads UTF-16."""
    saved = source.content if "\n".encode(source.content.encoding) == b"\n" else Decoded(source.content.text)
    if saved.encoding == "utf-8":
        saved, fixed = replace(saved, text=clean(saved.text)), clean(fixed)
    old, new = (re.findall(rb"[^\n]*\n|[^\n]+", saved.encode(text, source.name)) for text in (saved.text, fixed))
    name = os.fsencode(source.name)
    for line in diff_bytes(unified_diff, old, new, name, name):
        line += b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n"
        if sys.stdout.isatty():
            sys.stdout.write(printable(line.decode(saved.encoding, "replace"), keep="\n\t"))
        else:
            sys.stdout.buffer.write(line)
