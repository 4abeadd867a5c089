"""What the strings in sight cost as they are sent, for their hints."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

from tokenloupe.errors import NotCountedError
from tokenloupe.text.tokenized import IndexedText
from tokenloupe.text.unicode import LINE_END
from tokenloupe_server.lsp.diagnostics import PAUSE_SECONDS
from tokenloupe_server.lsp.document import Document
from tokenloupe_server.lsp.protocol import RequestError
from tokenloupe_server.lsp.server import Server
from tokenloupe_server.lsp.snapshot import Snapshot
from tokenloupe_server.prompt.kinds import Kind
from tokenloupe_server.prompt.strings import find_prompts
from tokenloupe_server.prompt.strings.draft import Draft
from tokenloupe_server.prompt.strings.literal import Literal, starting_in

T = TypeVar("T")

_SHORT = 30_000
"""In characters. So much is parsed, or counted, in a few milliseconds."""

Sent = dict[int, list[tuple[int, int]]]
"""By line, the tokens and the placeholders of each string that starts there."""


@dataclass(frozen=True)
class StringCosts:
    document: Document
    snapshot: Snapshot
    first: int
    stop: int
    draft: Draft | None = None
    """What stands in for a parse of this version."""

    @classmethod
    def in_sight(cls, server: Server, document: Document, first: int, stop: int) -> "StringCosts":
        costs = cls(document, document.snapshot, first, stop, _usable_draft(server, document.snapshot))
        if costs.draft:
            server.start_task(costs._confirm(server))
        return costs

    @property
    def is_quick(self) -> bool:
        if not self.snapshot.has_strings:
            return True
        if self.snapshot.prompt.kind is Kind.JSON:
            return self._span[1] - self._span[0] <= 4 * _SHORT
        must_parse = self.snapshot.prompt.draft and not self.draft
        return not must_parse and sum(len(literal.text) for literal in self._literals()) <= _SHORT

    def by_line(self) -> Sent:
        if not self.snapshot.has_strings:
            return {}
        return self._of_json() if self.snapshot.prompt.kind is Kind.JSON else self._of_literals()

    @property
    def _span(self) -> tuple[int, int]:
        index = self.snapshot.text.index
        return index.line_start(self.first), index.line_start(self.stop)

    def _literals(self) -> Sequence[Literal]:
        if self.draft:
            return self.draft.literals(*self._span)
        try:
            return starting_in(self.snapshot.prompt.parsed_literals(), *self._span)
        except NotCountedError:
            return []  # a diagnostic says why

    def _of_literals(self) -> Sent:
        text, literals, sent = self.snapshot.text, self._literals(), defaultdict(list)
        tokens = self._remembered(
            (each.text for each in literals), lambda value: IndexedText(value, text.engine).count()
        )
        for literal in literals:
            sent[text.index.line_of(literal.start)].append((tokens[literal.text], len(literal.placeholders)))
        return sent

    def _of_json(self) -> Sent:
        """A line of JSON decodes alone."""
        engine, lines = self.snapshot.text.engine, LINE_END.split(self.snapshot.text.index.slice(*self._span))
        costs = self._remembered(
            lines, lambda line: [(each.tokens(engine), 0) for each in find_prompts(line, Kind.JSON)]
        )
        return {number: costs[line] for number, line in enumerate(lines, self.first) if costs[line]}

    def _remembered(self, texts: Iterable[str], cost: Callable[[str], T]) -> dict[str, T]:
        """All but the edited text are known from the last request."""
        engine = self.snapshot.text.engine
        known_with, known = self.document.memos.get(__name__, (None, {}))
        costs = {text: known[text] if known_with is engine and text in known else cost(text) for text in texts}
        self.document.memos[__name__] = engine, costs
        return costs

    async def _confirm(self, server: Server) -> None:
        """Parses when typing pauses, and has the editor ask again if the draft was wrong."""

        def is_wrong() -> bool:
            drafted, parsed = (
                [(each.start, each.text, each.placeholders) for each in costs._literals()]
                for costs in (self, replace(self, draft=None))
            )
            return drafted != parsed

        await asyncio.sleep(PAUSE_SECONDS)
        if self.document.snapshot is self.snapshot:
            with suppress(RequestError):  # the text has changed, so the editor asks again anyway
                if await self.document.while_current(server.background.run(is_wrong)):
                    server.refresh_hints()


def _usable_draft(server: Server, snapshot: Snapshot) -> Draft | None:
    draft = snapshot.prompt.draft
    if draft is None or not snapshot.has_strings:
        return None
    # A doubtful draft spares only a long wait: where it can be corrected, or where line counts would wait too.
    can_correct = draft.earlier and server.supports("workspace.inlay_hint.refresh_support")
    is_worth_doubt = len(snapshot.text) > _SHORT and (can_correct or not draft.kind.is_source_code)
    return draft if draft.is_sure or is_worth_doubt else None
