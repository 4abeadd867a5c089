"""What agents load: as JSON, as the data of the explorer's Context view, and in the words of an editor."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tokenloupe_server.formatting import amount, figure
from tokenloupe_server.render.records import Record, estimate_field

if TYPE_CHECKING:
    from tokenloupe_server.analysis import AgentContext, AgentShare, ContextItem, ContextReport

_MOST_NOTES = 8
_MOST_ROWS_IN_VIEW = 200


def context_record(report: ContextReport, with_text: bool) -> Record:
    """Return the object of `context`."""
    return {"agents": [_agent_record(agent, with_text) for agent in report.agents]}


def context_view(report: ContextReport, current: Path) -> Record:
    """Return what the Context view draws. `current` is the real path of the file that it was opened from."""

    def rows(items: Sequence[ContextItem]) -> list[Record]:
        return [
            {
                "path": item.path,
                "uri": item.real_path.as_uri(),
                "kind": item.kind,
                "label": item_label(item),
                "tokens": item.tokens,
                "total": item.total,
                "current": item.real_path == current,
                "imports": rows(item.imports),
            }
            for item in items
        ]

    agents = [
        {
            "agent": agent.agent,
            "title": agent.title,
            "tokenizer": agent.tokenizer,
            "estimate": agent.estimate,
            "tokens": agent.tokens,
            "framing": agent.framing,
            "window": agent.window,
            "start": rows(agent.start),
            "onDemand": rows(agent.on_demand[:_MOST_ROWS_IN_VIEW]),
            "notes": list(notes(agent)),
        }
        for agent in report.agents
    ]
    return {"folder": report.folder, "agents": agents}


def item_label(item: ContextItem) -> str:
    """Return what sets an item apart from a whole file, or "" if nothing does."""
    labels = []
    if item.is_listing:
        labels.append(f"{item.kind} listing")
    elif item.kind in ("skill", "command", "subagent") and item.text:
        labels.append(f"{item.kind} body")
    if item.cut:
        lost = amount(item.cut, "byte")
        labels.append(f"cut by {lost}" if item.text else f"dropped, {lost}")
    return ", ".join(labels)


def notes(agent: AgentContext) -> Iterator[str]:
    """Yield the first few sentences about what is not counted, what is left out, and what repeats."""
    gaps = [f"Not counted: {gap.reason}." for gap in agent.gaps]
    topics = {"what is not counted": gaps, "what is left out": agent.problems, "what repeats": agent.repeats}
    for topic, sentences in topics.items():
        yield from sentences[:_MOST_NOTES]
        if len(sentences) > _MOST_NOTES:
            yield f"… and {len(sentences) - _MOST_NOTES:,} more about {topic}."


def shares_line(shares: Sequence[AgentShare]) -> str:
    """Return each agent's total at the start with one file's part, for that file's lens."""
    return "Tokens at start: " + " · ".join(map(_share_text, shares))


def _share_text(share: AgentShare) -> str:
    parts = []
    if share.at_start or not share.on_demand:
        parts.append(figure(share.at_start, share.estimate))
    if share.on_demand:
        parts.append(f"{figure(share.on_demand, share.estimate)} on demand")
    return f"{share.title} {figure(share.total, share.estimate)} (this file {', and '.join(parts)})"


def _agent_record(agent: AgentContext, with_text: bool) -> Record:
    record: Record = {
        "agent": agent.agent,
        "tokenizer": agent.tokenizer,
        "tokens": agent.tokens,
        "framing": agent.framing,
        **estimate_field(agent.estimate),
        "not_counted": list(dict.fromkeys(gap.name for gap in agent.gaps)),
    }
    if agent.change is not None:
        record["change"] = agent.change
    record["items"] = [_item_record(item, with_text) for item in agent.items]
    return record


def _item_record(item: ContextItem, with_text: bool) -> Record:
    when = "start" if item.at_start else "on-demand"
    record: Record = {"path": item.path, "kind": item.kind, "when": when, "tokens": item.tokens}
    if item.via is not None:
        record["via"] = item.via
    if item.cut:
        record["cut"] = item.cut
    if with_text:
        record["text"] = item.text
    return record
