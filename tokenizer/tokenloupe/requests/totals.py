"""What all the requests in a file cost together, gathered in memory that does not grow with their number."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from tokenloupe.errors import TokenloupeError
from tokenloupe.requests.billing.bill import CONTENT_KINDS, Part, PartKind
from tokenloupe.requests.request_file import CountedRequest, LineError

LARGEST_LISTED = 5
ERRORS_LISTED = 100


class RequestTotal(NamedTuple):
    line: int
    total: int


class _LargestRequest(NamedTuple):
    total: int
    parts: list[Part]
    context_window: int | None
    reply_tokens: int


@dataclass(frozen=True)
class FileCost:
    content: int
    """The text of the system prompt, the messages and the tools' results."""
    total: int
    parts: tuple[Part, ...]
    """Largest first. They add up to `total`, and in a file of several requests are summed by kind and name."""
    tokenizer: str
    model: str | None
    """The model, if all the requests name the same one."""
    context_window: int | None
    """The window of the largest request's model."""
    reply_tokens: int
    """How much of that window the largest request keeps for its reply."""
    unknown_framing: tuple[str, ...]
    """The models whose framing is not known."""
    is_models_tokenizer: bool
    is_estimate: bool
    is_content_estimate: bool
    not_counted: tuple[str, ...]
    requests: int
    median: float
    largest: tuple[RequestTotal, ...]
    errors: tuple[LineError, ...]
    """The first of the lines that could not be counted."""
    error_count: int

    @property
    def has_several(self) -> bool:
        return self.requests + self.error_count > 1

    @property
    def is_whole(self) -> bool:
        """If not, the bill is at least the total, and may be far more."""
        return not (self.not_counted or self.unknown_framing or self.error_count)

    def is_part_estimate(self, part: Part) -> bool:
        return self.is_content_estimate if part.kind in CONTENT_KINDS else self.is_estimate


def total_cost(results: Iterable[CountedRequest | LineError]) -> FileCost:
    """Return the cost of the requests, or raise the first error if none could be counted."""
    return Totals(results).cost()


def sum_by_kind_and_name(parts: Iterable[Part]) -> tuple[Part, ...]:
    tokens: Counter[tuple[PartKind, str | None]] = Counter()
    for part in parts:
        tokens[part.kind, part.name] += part.tokens
    return tuple(Part(kind, name, total) for (kind, name), total in tokens.most_common())


class Totals:
    """The sums for a file or a piece of one. They hold only plain values, so a worker process can return them."""

    def __init__(self, results: Iterable[CountedRequest | LineError] = ()) -> None:
        self._requests = 0
        self._tokens: defaultdict[tuple[PartKind, str | None], int] = defaultdict(int)
        self._framing = 0
        self._requests_by_total: defaultdict[int, int] = defaultdict(int)
        self._largest: list[tuple[int, int]] = []
        """A heap of totals with their lines negated, so that the earlier of two equal requests is listed."""
        self._largest_request: _LargestRequest | None = None
        self._models: set[str | None] = set()
        self._tokenizers: dict[str, None] = {}
        self._is_content_estimate = False
        self._not_counted: set[str] = set()
        self._unknown_framing: set[str] = set()
        self._is_models_tokenizer = True
        self._is_estimate = False
        self._errors: list[LineError] = []
        self._error_count = 0
        for result in results:
            if isinstance(result, LineError):
                self._add_error(result)
            else:
                self._add(result)

    def extend(self, later: "Totals") -> None:
        """Add the sums of the next piece of the file."""
        self._requests += later._requests
        for key, tokens in later._tokens.items():
            self._tokens[key] += tokens
        self._framing += later._framing
        for total, requests in later._requests_by_total.items():
            self._requests_by_total[total] += requests
        self._largest = sorted(self._largest + later._largest)[-LARGEST_LISTED:]
        if later._largest_request:
            self._keep_if_largest(later._largest_request)
        self._models |= later._models
        self._tokenizers |= later._tokenizers
        self._is_content_estimate |= later._is_content_estimate
        self._not_counted |= later._not_counted
        self._unknown_framing |= later._unknown_framing
        self._is_models_tokenizer &= later._is_models_tokenizer
        self._is_estimate |= later._is_estimate
        self._errors = (self._errors + later._errors)[:ERRORS_LISTED]
        self._error_count += later._error_count

    def _add_error(self, error: LineError) -> None:
        self._error_count += 1
        if len(self._errors) < ERRORS_LISTED:
            self._errors.append(error)

    def _add(self, counted: CountedRequest) -> None:
        self._requests += 1
        for kind, name, tokens, _ in counted.bill.parts:
            self._tokens[kind, name] += tokens
        self._framing += counted.bill.framing
        self._requests_by_total[counted.total] += 1
        if len(self._largest) < LARGEST_LISTED or counted.total > self._largest[0][0]:
            self._add_to_largest(counted)
        self._models.add(counted.counter.model)
        self._tokenizers[counted.counter.tokenizer] = None
        self._is_content_estimate |= counted.counter.is_content_estimate
        if counted.is_estimate:
            self._is_estimate = True
            self._not_counted.update(counted.not_counted)
            self._is_models_tokenizer &= counted.counter.is_models_tokenizer
            if not counted.counter.knows_framing:
                self._unknown_framing.add(counted.counter.model or counted.counter.tokenizer)

    def _add_to_largest(self, counted: CountedRequest) -> None:
        heapq.heappush(self._largest, (counted.total, -counted.line))
        if len(self._largest) > LARGEST_LISTED:
            heapq.heappop(self._largest)
        window = counted.counter.context_window
        self._keep_if_largest(_LargestRequest(counted.total, counted.bill.parts, window, counted.reply_tokens))

    def _keep_if_largest(self, request: _LargestRequest) -> None:
        if self._largest_request is None or request.total > self._largest_request.total:
            self._largest_request = request

    def cost(self) -> FileCost:
        if self._largest_request is None:
            raise TokenloupeError(self._why_nothing_was_counted())
        parts = [Part(kind, name, tokens) for (kind, name), tokens in self._tokens.items()]
        if self._requests == 1:
            parts = list(self._largest_request.parts)
        parts.append(Part("framing", None, self._framing))
        return FileCost(
            content=sum(part.tokens for part in parts if part.kind in CONTENT_KINDS),
            total=sum(part.tokens for part in parts),
            parts=tuple(sorted(parts, key=lambda part: -part.tokens)),
            tokenizer=", ".join(self._tokenizers),
            model=next(iter(self._models)) if len(self._models) == 1 else None,
            context_window=self._largest_request.context_window,
            reply_tokens=self._largest_request.reply_tokens,
            unknown_framing=tuple(sorted(self._unknown_framing)),
            is_models_tokenizer=self._is_models_tokenizer,
            is_estimate=self._is_estimate,
            is_content_estimate=self._is_content_estimate,
            not_counted=tuple(sorted(self._not_counted)),
            requests=self._requests,
            median=self._median(),
            largest=tuple(RequestTotal(-line, total) for total, line in sorted(self._largest, reverse=True)),
            errors=tuple(self._errors),
            error_count=self._error_count,
        )

    def _why_nothing_was_counted(self) -> str:
        if not self._errors:
            return "not chat messages or a request: it is empty"
        first = self._errors[0]
        return first.message if self._error_count == 1 else f"line {first.line}: {first.message}"

    def _median(self) -> float:
        middle_sum = self._total_at((self._requests - 1) // 2) + self._total_at(self._requests // 2)
        return middle_sum // 2 if middle_sum % 2 == 0 else middle_sum / 2

    def _total_at(self, rank: int) -> int:
        """Return the total at this rank, from 0, among all the requests in rising order."""
        for total in sorted(self._requests_by_total):
            rank -= self._requests_by_total[total]
            if rank < 0:
                break
        return total
