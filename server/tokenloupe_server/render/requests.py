"""What a request costs, as JSON and in words."""

from tokenloupe_server.analysis.requests import RequestCost
from tokenloupe_server.formatting import amount, figure
from tokenloupe_server.render.records import Record, estimate_field


def request_record(cost: RequestCost) -> Record:
    """Return the `chat` object of `count`."""
    record: Record = {"content": cost.content, "total": cost.total, **estimate_field(cost.estimate)}
    if cost.not_counted:
        record["not_counted"] = cost.not_counted
    return record


def request_summary(cost: RequestCost) -> str:
    """Return the cost on one line, for a lens."""
    parts = f"{figure(cost.content)} content + {figure(cost.framing, cost.estimate)} framing"
    left_out = f"; not counted: {', '.join(cost.not_counted)}" if cost.not_counted else ""
    return f"As a chat: {amount(cost.total, estimate=cost.estimate)} ({parts}){left_out}"


def show_request(cost: RequestCost) -> None:
    """Print the cost in a terminal."""
    from tokenloupe_server.render.terminal import show

    show(request_summary(cost))
