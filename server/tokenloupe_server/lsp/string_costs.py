"""What the strings in sight cost as they are sent, for their hints."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

from tokenloupe.errors import NotCountedError
from tokenloupe.text.unicode import LINE_END
from tokenloupe_server.lsp.diagnostics import PAUSE_SECONDS
from tokenloupe_server.lsp.document import Document
from tokenloupe_server.lsp.protocol import RequestError
from tokenloupe_server.lsp.server import Server
from tokenloupe_server.lsp.snapshot import Snapshot
from tokenloupe_server.syntax.languages import Language
from tokenloupe_server.syntax.strings import find_prompts
from tokenloupe_server.syntax.strings.incremental import IncrementalLiterals
from tokenloupe_server.syntax.strings.literal import Literal, starting_in

T = TypeVar("T")

_SHORT, _PARSED_AT_ONCE = 30_000, 10_000
"""In characters: what is worth waiting for, and what may be parsed on the event loop."""

Sent = dict[int, list[tuple[int, int]]]
"""By line, the tokens and the placeholders of each string that starts there."""


@dataclass(frozen=True)
class StringCosts:
    document: Document
    snapshot: Snapshot
    first: int
    stop: int
    draft: IncrementalLiterals | None
    takes_doubtful_draft: bool

    @classmethod
    def in_sight(cls, server: Server, document: Document, first: int, stop: int) -> "StringCosts":
        snapshot = document.snapshot
        draft = snapshot.prompt.draft if snapshot.has_strings else None
        costs = cls(document, snapshot, first, stop, draft, draft is not None and _is_worth_doubt(server, draft))
        if draft:
            server.start_task(costs._confirm(server))
        return costs

    def is_quick(self) -> bool:
        if not self.snapshot.has_strings:
            return True
        if self.snapshot.prompt.language is Language.JSON:
            return self._span[1] - self._span[0] <= 4 * _SHORT
        if self.draft and (self.draft.to_read > _PARSED_AT_ONCE or not self._usable_draft()):
            return False
        return sum(len(literal.text) for literal in self._literals()) <= _SHORT

    def by_line(self) -> Sent:
        if self.snapshot.has_strings:
            with suppress(NotCountedError):  # a diagnostic says why
                return self._of_json() if self.snapshot.prompt.language is Language.JSON else self._of_literals()
        return {}

    @property
    def _span(self) -> tuple[int, int]:
        index = self.snapshot.text.index
        return index.line_start(self.first), index.line_start(self.stop)

    def _usable_draft(self) -> IncrementalLiterals | None:
        return self.draft if self.draft and (self.takes_doubtful_draft or self.draft.is_sure()) else None

    def _literals(self) -> Sequence[Literal]:
        if draft := self._usable_draft():
            return draft.literals(*self._span)
        try:
            return starting_in(self.snapshot.prompt.parsed_literals(), *self._span)
        except NotCountedError:
            return []

    def _of_literals(self) -> Sent:
        text, literals, sent = self.snapshot.text, self._literals(), defaultdict(list)
        by_value = {literal.text: literal for literal in literals}
        tokens = self._remembered(by_value, lambda value: by_value[value].tokens(text.engine))
        for literal in literals:
            sent[text.index.line_of(literal.start)].append((tokens[literal.text], len(literal.placeholders)))
        return sent

    def _of_json(self) -> Sent:
        """A line of JSON decodes alone."""
        engine, lines = self.snapshot.text.engine, LINE_END.split(self.snapshot.text.index.slice(*self._span))
        costs = self._remembered(
            lines, lambda line: [(each.tokens(engine), 0) for each in find_prompts(line, Language.JSON)]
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


def _is_worth_doubt(server: Server, draft: IncrementalLiterals) -> bool:
    """Only to spare a long wait: where the editor can be corrected, or where line counts would wait too."""
    can_correct = bool(draft.earlier and server.supports("workspace.inlay_hint.refresh_support"))
    return len(draft.text) > _SHORT and (can_correct or not draft.language.is_source_code)
