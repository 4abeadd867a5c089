"""Show what the same content costs in different languages, relative to the first.

With no files, one sentence is shown in English and in model-translated versions. Above 2 tokens a word is
expensive, and above 4 structurally disadvantaged; scripts without spaces get neither label.

examples:
  tokenloupe languages -t gpt2 -t gpt-5
  tokenloupe languages en.txt de.txt ja.txt"""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import asdict

from rich.text import Text

from tokenloupe.reports.languages import SENTENCE, LanguageCost, Sample, language_costs
from tokenloupe_server.cli import options
from tokenloupe_server.cli.cli_context import CliContext
from tokenloupe_server.cli.output import FINE, print_json
from tokenloupe_server.formatting import figure
from tokenloupe_server.render.figures import heat, language_cell
from tokenloupe_server.render.terminal import HEAT, show, styled, table


def configure(parser: ArgumentParser) -> None:
    options.add_input(parser, "files with the same content, one for each language")
    options.add_tokenizer(parser, several="the project's, or o200k_base")
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    job = CliContext(arguments)
    engines = job.engines(arguments.tokenizers) if arguments.tokenizers else [job.engine()]
    is_own = arguments.paths or arguments.text is not None
    samples = SENTENCE
    if is_own:
        samples = tuple(
            Sample(source.path.stem if source.path else source.name, source.name, source.content.text)
            for source in job.inputs()
        )
    if job.status:  # without its first file, every figure would be relative to the wrong one
        return job.status
    costs = language_costs(samples, engines)
    if arguments.format == "json":
        print_json({"results": [asdict(cost) for row in costs for cost in row]})
        return FINE
    rows: list[Sequence[str | Text]] = [
        (sample.title, figure(row[0].words), *map(_cell, row)) for sample, row in zip(samples, costs, strict=True)
    ]
    show(table(("Language", "Words", *(engine.name for engine in engines)), rows, right=(1,)))
    if not is_own:
        show(styled(f"“{SENTENCE[0].text}”, model-translated. Costs are relative to English.", "dim"))
    return FINE


def _cell(cost: LanguageCost) -> Text:
    relative, counts, warnings = language_cell(cost)
    return Text.assemble((relative, HEAT[heat(cost)]), f"  {counts}", (f"  {warnings}" * bool(warnings), "italic"))
