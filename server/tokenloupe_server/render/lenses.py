"""The words of an editor's code lenses."""

from collections.abc import Iterator

from tokenloupe_server.analysis.lenses import Lenses
from tokenloupe_server.formatting import amount, figure, share
from tokenloupe_server.render.escaping import printable
from tokenloupe_server.render.requests import request_summary


def lens_titles(lenses: Lenses) -> Iterator[tuple[int, str]]:
    """Yield each lens's line, from 0, and its title."""
    estimate = lenses.tokenizer.estimate
    if lenses.request:
        yield 0, request_summary(lenses.request)
    if lenses.request_error:
        yield 0, f"Not counted as a chat: {lenses.request_error}"
    if lenses.total is None:
        return
    yield 0, f"{amount(lenses.total, estimate=estimate)} in all · {lenses.tokenizer.name}"
    if lenses.included:
        yield 0, f"includes add {figure(lenses.included, estimate)}"
    if lenses.includes_left_out:
        yield 0, _left_out_title(lenses.includes_left_out)
    if lenses.front_matter:
        yield 0, f"front matter: {figure(lenses.front_matter, estimate)}"
    for section in lenses.sections:
        title = f"{amount(section.tokens, estimate=estimate)} · {share(section.tokens, lenses.total)}"
        if section.line > 0:
            yield section.line, title
        elif section.tokens != lenses.total:  # otherwise it would only repeat the total beside it
            yield 0, f"this section: {title}"


def _left_out_title(reasons: list[str]) -> str:
    first, *others = reasons
    title = f"not counted: {printable(first)}"
    return f"{title} (and {len(others):,} more)" if others else title
