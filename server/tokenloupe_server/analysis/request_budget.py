"""Judges each saved request in a document against the `request` budget."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from itertools import islice

from tokenloupe.errors import TokenloupeError
from tokenloupe.requests.recognition import may_hold_requests, resembles_request
from tokenloupe.requests.request_file import CountedRequest, LineError, counted_requests
from tokenloupe.requests.totals import sum_by_kind_and_name
from tokenloupe_server.analysis.budgets import token_limit
from tokenloupe_server.analysis.document import Document
from tokenloupe_server.analysis.requests import counting_options
from tokenloupe_server.config.settings import TokenLimit
from tokenloupe_server.formatting import amount, clipped, figure
from tokenloupe_server.rules import over_budget
from tokenloupe_server.rules.base import Finding
from tokenloupe_server.syntax.languages import Language

_MOST_FINDINGS = 1000
_PARTS_NAMED = 3


def request_budget_findings(document: Document) -> list[Finding]:
    """Return a finding for each request that is over the budget, or that cannot be judged."""
    limit = document.settings.budget.request
    severity = over_budget.RULE.severity_in(document.settings.rules)
    may_be_json = document.file.language is Language.JSON or document.path is None
    if limit is None or severity == "off" or not may_be_json:
        return []
    # The whole text is searched, as a long value may come before the first key that tells a request.
    if not may_hold_requests(str(document.text)):
        return []
    index = document.text.index
    findings = []
    with closing(_problems(document, limit)) as problems:
        for line, message in islice(problems, _MOST_FINDINGS):
            start, end = index.line_start(line - 1), index.line_end(line - 1)
            findings.append(Finding(over_budget.RULE.name, severity, start, end, message))
    return findings


def _problems(document: Document, limit: TokenLimit) -> Generator[tuple[int, str], None, None]:
    """Yield the line, from 1, and the message of each finding."""
    text = str(document.text)
    options = replace(counting_options(document.tokenizers, document.check_settings), takes_only_evident=True)
    holds_requests = resembles_request(text)
    line = 1
    try:
        with closing(counted_requests(text, options)) as results:
            for result in results:
                line = result.line
                if not isinstance(result, LineError):
                    holds_requests = True
                    if message := _excess(result, limit):
                        yield line, message
                elif holds_requests or result.was_read:
                    yield line, f"Not judged: {result.message}."
    except TokenloupeError as error:
        yield line, f"Not judged: {error}."


def _excess(counted: CountedRequest, limit: TokenLimit) -> str | None:
    """Return what to say of a request that is over its budget, or None if it fits."""
    counter, estimate = counted.counter, counted.is_estimate
    most = token_limit(limit, counter.context_window, clipped(counter.model or counter.tokenizer))
    if counted.total <= most:
        return None
    message = (
        f"This request is over budget by {amount(counted.total - most, estimate=estimate)}: "
        f"{figure(counted.total, estimate)} of {most:,} with {counter.tokenizer}."
    )
    largest = sum_by_kind_and_name(counted.bill.parts)[:_PARTS_NAMED]
    named = [f"{clipped(part.title)} ({figure(part.tokens, counted.is_part_estimate(part))})" for part in largest]
    return f"{message} Largest parts: {', '.join(named)}." if named else message
