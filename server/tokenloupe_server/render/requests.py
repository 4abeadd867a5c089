"""What a request costs, as JSON and in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tokenloupe.requests.billing.bill import Part
from tokenloupe.requests.totals import RequestCost, sum_by_kind_and_name
from tokenloupe_server.formatting import about, amount, clipped, figure, share
from tokenloupe_server.render.escaping import printable
from tokenloupe_server.render.records import Record, estimate_field

if TYPE_CHECKING:
    from tokenloupe_server.analysis import LineCost

_MOST_NAMED_IN_A_LENS = 5
_LONGEST_TITLE = 80


def request_record(cost: RequestCost) -> Record:
    """Return the `chat` object of `count`."""
    record: Record = {"content": cost.content, "total": cost.total, "tokenizer": cost.tokenizer}
    record |= estimate_field(cost.is_estimate)
    if cost.not_counted:
        record["not_counted"] = list(cost.not_counted)
    if cost.has_several:
        record["requests"] = cost.requests
        record["median"] = cost.median
        record["largest"] = [{"line": each.line, "total": each.total} for each in cost.largest]
    record["parts"] = [_part_record(part) for part in cost.parts]
    return record


def request_summary(cost: RequestCost) -> str:
    """Return the cost on one line, for a lens."""
    total = amount(cost.total, estimate=cost.is_estimate)
    phrases = [f"As a chat: {total}"]
    if cost.has_several:
        largest = cost.largest[0]
        phrases = [
            f"{amount(cost.requests, 'request')}: {total}",
            f"median {_median(cost)}",
            f"largest {figure(largest.total, cost.is_estimate)} on line {largest.line}",
        ]
    if cost.context_window:
        phrases.append(_share_of_window(cost, cost.context_window))
    if cost.error_count:
        phrases.append(f"{amount(cost.error_count, 'line')} not read")
    if cost.not_counted:
        phrases.append(f"not counted: {', '.join(map(clipped, cost.not_counted[:_MOST_NAMED_IN_A_LENS]))}")
    return printable(" · ".join(phrases))


def line_cost_label(cost: LineCost) -> str:
    """Return the hint for the tools and messages that start on a line, such as "tool: 52"."""
    kinds = {part.kind for part in cost.parts}
    subject = "messages and tools" if "tool" in kinds else "messages"
    if len({part.path for part in cost.parts}) == 1:
        subject = kinds.pop().replace("-", " ") if len(kinds) == 1 else "message"
    elif kinds == {"tool"}:
        subject = "tools"
    return f"{subject}: {figure(sum(part.tokens for part in cost.parts), cost.estimate)}"


def show_request(cost: RequestCost) -> None:
    """Print where the tokens go, largest first, and then the total."""
    from tokenloupe_server.render.terminal import show, show_ranking

    rows = [
        (part.tokens, cost.is_part_estimate(part), f"{share(part.tokens, cost.total):>4}  {_title(part)}")
        for part in sum_by_kind_and_name(cost.parts)
    ]
    subject = f"in {amount(cost.requests, 'request')}" if cost.has_several else "as a request"
    if cost.model:
        subject += f" to {clipped(cost.model, _LONGEST_TITLE)}"
    show_ranking(rows, cost.total, f"tokens {subject}, with {cost.tokenizer}")
    if cost.has_several:
        largest = ", ".join(f"line {each.line} ({figure(each.total, cost.is_estimate)})" for each in cost.largest)
        show(f"Median: {_median(cost)}. Largest: {largest}.")
    if cost.context_window:
        measured = "The largest takes" if cost.has_several else "It takes"
        show(f"{measured} {_share_of_window(cost, cost.context_window)}.")
    if cost.not_counted:
        show(f"Not counted: {', '.join(map(clipped, cost.not_counted))}.")


def _title(part: Part) -> str:
    return clipped(part.title, _LONGEST_TITLE)


def _median(cost: RequestCost) -> str:
    return f"{about(cost.is_estimate)}{cost.median:,}"


def _share_of_window(cost: RequestCost, window: int) -> str:
    return f"{share(cost.largest[0].total, window)} of the {window:,}-token context window"


def _part_record(part: Part) -> Record:
    if part.name is None:
        return {"kind": part.kind, "tokens": part.tokens}
    return {"kind": part.kind, "name": part.name, "tokens": part.tokens}
