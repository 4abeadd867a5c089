"""Find expensive text and crossed budgets, as the editor does. The status is 1 for findings at or above --fail-on.

In the root of a git repository, only prompts get advice; other documents get warnings and errors. A file that you
name, and the documents in any other folder, are treated as prompts.

examples:
  tokenloupe check
  tokenloupe check --fix prompts/
  tokenloupe check --format github --fail-on warning
  tokenloupe check --since main --format markdown"""

import sys
from argparse import ArgumentParser, Namespace

from tokenloupe import TokenloupeError
from tokenloupe_server.analysis.checking import (
    CheckOptions,
    FileCheck,
    LocatedFinding,
    Patch,
    check_inputs,
    fails,
    in_file_order,
)
from tokenloupe_server.analysis.context.findings import check_context
from tokenloupe_server.analysis.inputs import Input, Messages, Scope, Selection
from tokenloupe_server.analysis.policy import SEVERITY_NAMES
from tokenloupe_server.analysis.summary import summarize
from tokenloupe_server.cli import options
from tokenloupe_server.cli.cli_context import CliContext
from tokenloupe_server.cli.each_input import each_result
from tokenloupe_server.cli.output import FINDINGS, FINE, print_json, say
from tokenloupe_server.render import findings as render
from tokenloupe_server.render.escaping import printable
from tokenloupe_server.render.summary import summary_markdown


def configure(parser: ArgumentParser) -> None:
    options.add_input(parser, "files or folders; the current folder if none, and standard input for -")
    options.add_tokenizer(parser)
    options.add_scope(parser)
    options.add_format(parser, "github", "markdown")
    parser.add_argument("--fix", action="store_true", help="apply the safe fixes, and report what is left")
    parser.add_argument("--diff", action="store_true", help="print the safe fixes as a patch, in place of the findings")
    parser.add_argument("--fail-on", choices=SEVERITY_NAMES, default="error", help="default: error")
    parser.add_argument("--since", metavar="REV", help="judge growth since a git revision")


def run(arguments: Namespace) -> int:
    if arguments.diff and arguments.format != "text":
        raise TokenloupeError(f"--diff prints a patch, so it cannot go with --format {arguments.format}")
    context = CliContext(arguments, finds_prompts=True)
    scope = Scope(arguments.scope or "default")
    inputs = context.inputs(Selection(scope, takes_all_prompts=True), default=".")
    asked = CheckOptions(scope, arguments.fail_on, arguments.fix, arguments.diff, arguments.since)
    files = _check(context, inputs, asked)
    messages = Messages()
    findings = in_file_order(files, check_context(context.workspace, inputs, asked, messages))
    context.report(messages)

    if arguments.format == "json":
        print_json({"findings": list(map(render.finding_record, findings))})
    elif arguments.format == "markdown":
        _print_summary(context, inputs, arguments.paths or ["."], asked, findings)
    elif not arguments.diff:
        _print_lines(findings, files, arguments.format)
    if files or not context.status:
        for note in render.search_notes(files):
            say(note)
    return context.status or (FINDINGS if fails(findings, arguments.fail_on) else FINE)


def _check(context: CliContext, inputs: list[Input], asked: CheckOptions) -> list[FileCheck]:
    files = []
    for _, file in each_result(context, "Checking", inputs, check_inputs(context.workspace, inputs, asked)):
        files.append(file)
        if file.saving:
            say(render.fixed_line(file.name, file.saving))
    # The progress bar is gone by now. It would be drawn over a patch's lines.
    for file in files:
        if file.patch:
            _print_patch(file.patch)
    return files


def _print_lines(findings: list[LocatedFinding], files: list[FileCheck], output_format: str) -> None:
    is_for_github = output_format == "github"
    lines = map(render.github_annotation, findings) if is_for_github else render.terminal_lines(findings, files)
    for line in lines:
        print(line)
    sys.stdout.flush()
    if files:
        say(render.totals_line(findings, len(files)))


def _print_summary(
    context: CliContext, inputs: list[Input], names: list[str], asked: CheckOptions, findings: list[LocatedFinding]
) -> None:
    messages = Messages()
    summary = summarize(context.workspace, inputs, names, asked, messages)
    context.report(messages)
    print(summary_markdown(summary, findings, asked.fail_on, context.errors), end="")


def _print_patch(patch: Patch) -> None:
    """Give a pipe the file's own bytes, so that the patch applies, and a terminal only what is safe to show."""
    if sys.stdout.isatty():
        sys.stdout.write(printable(patch.data.decode(patch.encoding, "replace"), keep="\n\t"))
    else:
        sys.stdout.buffer.write(patch.data)
