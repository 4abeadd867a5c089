"""Hover: a word's pieces; on a heading, also its section's cost."""

import re
from functools import partial
from typing import NamedTuple

from lsprotocol import types

from tokenloupe.errors import NotCountedError
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.formatting import amount, share
from tokenloupe_server.lsp import diagnostics
from tokenloupe_server.lsp.server import Server
from tokenloupe_server.lsp.snapshot import Snapshot
from tokenloupe_server.render.figures import placeholders
from tokenloupe_server.render.hover import word_hover
from tokenloupe_server.render.words import word_at
from tokenloupe_server.syntax.languages import Language
from tokenloupe_server.syntax.strings.literal import Literal

_MAY_BE_A_HEADING = re.compile(r"[-+*>\d.) \t]*#|[^\r\n]*(?:\r\n?|\n)[ \t>]*[=-]+[ \t]*(?:[\r\n]|\Z)")


class Place(NamedTuple):
    """A character as the model receives it: in the document, or in a string's decoded value."""

    text: IndexedText
    offset: int
    literal: Literal | None = None


def register(server: Server) -> None:
    server.feature(types.TEXT_DOCUMENT_HOVER)(_request)


def place_at(snapshot: Snapshot, position: types.Position) -> Place | None:
    """None in source code outside its strings."""
    offset = snapshot.offset(position)
    literal = snapshot.literal_at(offset)
    if literal and (inside := literal.decoded_offset(offset)) is not None:
        return Place(IndexedText(literal.text, snapshot.text.engine), inside, literal)
    return None if snapshot.prompt.language.is_source_code else Place(snapshot.text, offset)


def _request(server: Server, params: types.HoverParams) -> object:
    document = server.documents.get(params.text_document.uri)
    if document is None:
        return None
    diagnostics.follow_view(server, document, params.position.line)
    kind, *_ = server.supports("text_document.hover.content_format") or [types.MarkupKind.PlainText]
    return document.while_current(server.background.run(partial(_hover, document.snapshot, params.position, kind)))


def _hover(snapshot: Snapshot, position: types.Position, kind: types.MarkupKind) -> types.Hover | None:
    place = place_at(snapshot, position)
    word = place and word_at(place.text, place.offset)
    if not place or not word:
        return None
    try:
        notes = _string_notes(place.text, place.literal) if place.literal else _section_notes(snapshot, position.line)
        shown = word_hover(place.text, *word, markdown=kind == types.MarkupKind.Markdown, notes=notes)
    except NotCountedError:
        return None  # a diagnostic says why
    span = place.literal.source_span(*word) if place.literal else word
    return types.Hover(types.MarkupContent(kind, shown), snapshot.range(*span))


def _string_notes(text: IndexedText, literal: Literal) -> list[str]:
    cost = amount(text.count(), estimate=text.engine.estimate) + placeholders(len(literal.placeholders))
    return [
        f"This string is {cost} as sent." + " Byte offsets are into its decoded value." * (not text.engine.estimate)
    ]


def _section_notes(snapshot: Snapshot, line: int) -> list[str]:
    text = snapshot.text
    start = text.index.line_start(line)
    # Most hovers are on other lines, and must not wait for the outline.
    if snapshot.prompt.language is not Language.PROSE or not _MAY_BE_A_HEADING.match(
        text.index.slice(start, start + 1000)
    ):
        return []
    return [
        f"This section is {amount(tokens, estimate=text.engine.estimate)}, {share(tokens, text.count())} of the file."
        for tokens in (section.tokens(text) for section in snapshot.prompt.sections() if section.start == start)
    ]
