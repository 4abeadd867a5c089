"""The Markdown summary of `check`, for a pull request. Users' text in it makes no markup, link or mention."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from tokenloupe_server.analysis.checking import LocatedFinding, fails
from tokenloupe_server.analysis.summary import AgentChange, FileChange, FileStatus, Summary
from tokenloupe_server.formatting import amount, clipped, figure, share
from tokenloupe_server.render.escaping import printable

# These limits keep an ordinary summary far below the 65,536 characters of a comment on GitHub.
_MOST_ROWS = 25
_MOST_SECTIONS = 3
_LONGEST_NAME = 120
_LONGEST_MESSAGE = 400

_UNSAFE_IN_CODE = re.compile(r"[`|<>\[\]\\]|^ | $|^$")
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~#!$]")
# GitHub finds mentions, issue numbers, emoji and addresses after it has undone all escapes.
_STARTS_A_LINK = re.compile(r"[@#:](?=[^\s])|www(?=\.)|GH(?=-\d)", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def summary_markdown(summary: Summary, findings: Sequence[LocatedFinding], fail_on: str, errors: Sequence[str]) -> str:
    """Return what failed, and what grew by agent, file and section. `errors` say what could not be checked."""
    failed = [finding for finding in findings if fails([finding], fail_on)]
    others = [finding for finding in findings if not fails([finding], fail_on)]
    verdict = "passed"
    if errors:
        verdict = "could not check everything"
    elif failed:
        verdict = f"failed with {amount(len(failed), 'finding')}"

    blocks = [f"## Tokenloupe {verdict}"]
    # A file that could not be compared may well have changed.
    if summary.since is not None and (summary.files or not errors):
        blocks.append(_totals(summary.files, summary.since))
    blocks += _section("Not checked", _bullets([_text(error) for error in errors]))
    blocks += _section("What failed", _bullets([_finding(finding) for finding in failed]))
    blocks += _section("What agents load at the start", _agent_table(summary.agents, summary.since is not None))
    blocks += _section("Prompts that changed", _file_table(summary.files))
    blocks += _section("Other findings", _bullets([_finding(finding) for finding in others]))
    return "\n\n".join(blocks) + "\n"


def _totals(files: Sequence[FileChange], since: str) -> str:
    if not files:
        return f"No prompt has changed since {_code(since)}."
    statuses = Counter(file.status for file in files)
    counts = ", ".join(f"{statuses[status]:,} {status.value}" for status in FileStatus)
    change = _signed(sum(file.growth.change for file in files), any(file.growth.estimate for file in files))
    return f"**{change} tokens** since {_code(since)}, in {amount(len(files), 'prompt file')}: {counts}."


def _section(title: str, lines: Sequence[str]) -> list[str]:
    return [f"### {title}", "\n".join(lines)] if lines else []


def _bullets(lines: Sequence[str]) -> list[str]:
    bullets = [f"- {line}" for line in lines[:_MOST_ROWS]]
    if len(lines) > _MOST_ROWS:
        bullets.append(f"- and {len(lines) - _MOST_ROWS:,} more")
    return bullets


def _finding(finding: LocatedFinding) -> str:
    place = _code(f"{finding.path_in_repository}:{finding.line}")
    return f"{place} {finding.severity}, `{finding.rule}`: {_text(finding.message)}"


def _agent_table(agents: Sequence[AgentChange], has_revision: bool) -> list[str]:
    if not agents:
        return []
    names = [agent.title if agent.folder == "." else f"{agent.title} in {_code(agent.folder)}" for agent in agents]
    if has_revision:
        rows = [[name, *_growth_cells(agent)] for name, agent in zip(names, agents, strict=True)]
        return list(_table(["Agent", "Before", "After", "Change"], rows, figures=3))
    totals = [figure(agent.growth.after, agent.growth.estimate) for agent in agents]
    return list(_table(["Agent", "Tokens"], list(zip(names, totals, strict=True)), figures=1))


def _file_table(files: Sequence[FileChange]) -> list[str]:
    rows = []
    for file in files:
        name = _code(file.path)
        if file.status is not FileStatus.CHANGED:
            name += f" ({file.status.value})"
        grown = (f"{_code(section.title)} {section.change:+,}" for section in file.sections[:_MOST_SECTIONS])
        rows.append([name, *_growth_cells(file), ", ".join(grown)])
    header = ["File", "Before", "After", "Change", "Sections that grew"]
    return list(_table(header, rows, figures=3)) if rows else []


def _growth_cells(changed: AgentChange | FileChange) -> list[str]:
    before, after, estimate = changed.growth
    change = _signed(after - before, estimate)
    if before and after and before != after:
        change += f" ({share(abs(after - before), before)})".replace("<", "&lt;")
    return [figure(before, estimate), figure(after, estimate), change]


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], figures: int) -> Iterator[str]:
    """Yield the lines of a table. So many columns after the first hold figures."""
    alignments = ["--:" if 1 <= column <= figures else "---" for column in range(len(header))]
    for cells in (header, alignments, *rows[:_MOST_ROWS]):
        yield f"| {' | '.join(cells)} |"
    if len(rows) > _MOST_ROWS:
        yield f"\nAnd {len(rows) - _MOST_ROWS:,} more."


def _signed(change: int, estimate: bool) -> str:
    return f"≈{change:+,}" if estimate and change else f"{change:+,}"


def _code(name: str) -> str:
    """Return a name as code, or as escaped text if it holds a character that renderers read even in code."""
    shown = printable(clipped(name, _LONGEST_NAME))
    return _text(shown) if _UNSAFE_IN_CODE.search(shown) else f"`{shown}`"


def _text(text: str) -> str:
    """Return users' text so that it is shown as it is."""
    shown = printable(clipped(text, _LONGEST_MESSAGE))
    unlinked = _STARTS_A_LINK.sub(lambda found: found[0] + _WORD_JOINER, shown)
    return _MARKUP.sub(lambda found: f"&#{ord(found[0])};", unlinked)
