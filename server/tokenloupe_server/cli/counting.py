"""What `count` finds out about one file."""

from argparse import Namespace
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from tokenloupe.catalog.cache import TokenizerCache
from tokenloupe.engines.base import Engine
from tokenloupe.errors import TokenloupeError
from tokenloupe.reports.statistics import TextStatistics, text_statistics
from tokenloupe.text.tokenized import IndexedText
from tokenloupe.text.unicode import LINE_END
from tokenloupe_server.chat.cost import ChatCost, chat_cost, read_conversations
from tokenloupe_server.cli.cli_context import Input
from tokenloupe_server.cli.output import progress, say
from tokenloupe_server.files.history import find_blob, find_commit, text_at
from tokenloupe_server.formatting import amount
from tokenloupe_server.render.escaping import printable
from tokenloupe_server.render.records import Record, file_record, flagged
from tokenloupe_server.syntax.languages import Language, language_of
from tokenloupe_server.syntax.source_file import SourceFile

_LONG = 1_000_000
_RATIOS = ("characters_per_token", "tokens_per_word", "compression", "attention")


class SectionCost(NamedTuple):
    title: str
    level: int
    line: int
    tokens: int


class StringCost(NamedTuple):
    line: int
    tokens: int
    placeholders: int
    text: str


@dataclass
class Counted:
    """What was not asked for is None."""

    name: str
    engine: Engine
    tokens: int
    tally: TextStatistics | None = None
    lines: list[tuple[int, str]] | None = None
    sections: list[SectionCost] | None = None
    front_matter: int = 0
    strings: list[StringCost] | None = None
    chat: ChatCost | None = None
    change: int | None = None

    @property
    def has_details(self) -> bool:
        return bool(self.lines or self.sections is not None or self.strings or self.chat)

    def remarks(self) -> str:
        change = "" if self.change is None else f"; change: {'≈' * self.engine.estimate}{self.change:+,}"
        return change + (f"; {self.tally.unknown:,} unknown" if self.tally and self.tally.unknown else "")

    def summary(self) -> str:
        total = amount(self.tokens, estimate=self.engine.estimate)
        return printable(f"{total} in {self.name}, with {self.engine.name}{self.remarks()}")

    def record(self, stats: bool) -> Record:
        assert self.tally
        record = file_record(self.name, self.tally, self.engine)
        if stats:
            record |= {ratio: getattr(self.tally, ratio) for ratio in _RATIOS}
        if self.lines is not None:
            record["lines"] = [tokens for tokens, _ in self.lines]
        if self.sections is not None:
            record |= {"sections": [section._asdict() for section in self.sections], "front_matter": self.front_matter}
        if self.strings is not None:
            record["strings"] = [
                {"line": line, "tokens": tokens} | ({"placeholders": left_out} if left_out else {})
                for line, tokens, left_out, _ in self.strings
            ]
        if chat := self.chat:
            record["chat"] = {"content": chat.content, "total": chat.total, **flagged(chat.estimate)}
            record["chat"] |= {"not_counted": chat.not_counted} if chat.not_counted else {}
        if self.change is not None:
            record["change"] = self.change
        return record


def count(source: Input, engine: Engine, asked: Namespace, shelf: TokenizerCache) -> Counted:
    plain = source.content.text
    text = IndexedText(plain, engine)
    with progress(f"Counting {source.name}", is_long=len(text) > _LONG) as report:
        for done, page in enumerate(text.index.parts):
            report(done, len(text.index.parts))
            page.count()
    counted, prompt = Counted(source.name, engine, text.count()), SourceFile(text, language_of(source.path))
    if asked.format == "json" or asked.stats or engine.unknown_id is not None:
        counted.tally = text_statistics(text)
    if asked.lines:
        counted.lines = list(zip(text.line_counts(), LINE_END.split(plain), strict=False))
    if asked.sections:
        counted.front_matter = text.count(0, prompt.outline().front_matter)
        counted.sections = [
            SectionCost(section.title, section.level, text.index.line_of(section.start) + 1, section.tokens(text))
            for section in prompt.sections()
        ]
    if asked.strings:
        counted.strings = _strings(source, prompt)
    if asked.chat:
        choice = source.profile.tokenizer
        framer = partial(shelf.load, choice.source, special=True, merges=asked.merges)
        counted.chat = chat_cost(read_conversations(plain), choice.name, choice.source, engine, framer)
    if asked.since is not None:
        counted.change = _change(source, text, asked)
    return counted


def _strings(source: Input, prompt: SourceFile) -> list[StringCost]:
    if not prompt.language.has_strings and not source.folder:
        kinds = ", ".join(kind.value for kind in Language if kind.has_strings)
        say(f"{source.name}: strings are looked for only in files named as {kinds}")
    index, engine = prompt.text.index, prompt.text.engine
    return [
        StringCost(index.line_of(literal.start) + 1, literal.tokens(engine), len(literal.placeholders), literal.text)
        for literal in prompt.literals()
    ]


def _change(source: Input, text: IndexedText, asked: Namespace) -> int | None:
    if source.path is None:
        raise TokenloupeError("--since needs a file")
    path = source.path.resolve()
    commit = find_commit(path.parent, asked.since)
    if commit is None:
        say(f"{source.name} is not in a git repository, so no change is shown")
        return None
    has_crlf = "\r\n" in source.content.text
    old = text_at(path, find_blob(path, commit), source.profile.max_file_size, has_crlf, asked.encoding)
    return text.count() - IndexedText(old, text.engine).count()
