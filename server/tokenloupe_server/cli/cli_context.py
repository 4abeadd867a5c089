"""One run of a command: its inputs, their settings and tokenizers, and whether anything failed."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tokenloupe.catalog.cache import TokenizerCache
from tokenloupe.catalog.names import resolve
from tokenloupe.engines.base import Engine
from tokenloupe.errors import NotCountedError, TokenloupeError
from tokenloupe.text.tokenized import IndexedText
from tokenloupe.text.unicode import BYTE_ORDER_MARK
from tokenloupe_server.cli.output import FAILED, FINE, progress, say
from tokenloupe_server.config.project_file import find_project_file, read_project_file
from tokenloupe_server.config.resolved import ResolvedSettings, profile_for
from tokenloupe_server.config.settings import Choice, Settings
from tokenloupe_server.files.reading import Decoded, read_file, read_stream
from tokenloupe_server.syntax.languages import FOLDER_SUFFIXES


@dataclass(frozen=True)
class Input:
    name: str
    """As the user spelled it."""
    path: Path | None
    content: Decoded
    profile: ResolvedSettings
    folder: str | None = None
    """The folder that was named, if this file was found in one."""


class CliContext:
    """A failure with one input is said, and the others go on."""

    def __init__(self, arguments: Namespace) -> None:
        self.status = FINE
        self.shelf = TokenizerCache()
        self._options = vars(arguments)
        self._said: set[str] = set()
        self._project_files: dict[Path, Path | None] = {}
        self._projects: dict[Path | None, list[Settings]] = {}
        name = self._options.get("tokenizer")
        choice = None if name is None else self._choose(name)
        self._flags = Settings(tokenizer=choice, special_tokens=self._options.get("special_tokens"))
        if choice:
            self.engine()  # a tokenizer that is named and broken ends the job before any file is read

    def profile(self, path: Path | None = None) -> ResolvedSettings:
        path = path and Path(os.path.abspath(path))  # noqa: PTH100 - patterns are about a link, not its target
        file = find_project_file(path.parent if path else Path.cwd(), self._project_files)
        if file not in self._projects:
            self._projects[file] = [read_project_file(file)] if file else []
        return profile_for(path, [self._flags, *self._projects[file]])

    def engine(self, profile: ResolvedSettings | None = None) -> Engine:
        profile = profile or self.profile()
        return self.shelf.load(profile.tokenizer.source, profile.special, self._options.get("merges"))

    def engines(self, names: Sequence[str]) -> list[Engine]:
        """Of several tokenizers, --merges cuts those that have merges."""
        special, merges = self.profile().special, self._options.get("merges")
        sources = [self._choose(name).source for name in names]
        whole = [(source, self.shelf.load(source, special)) for source in sources]
        return [
            self.shelf.load(source, special, merges) if engine.family == "bpe" else engine for source, engine in whole
        ]

    def text(self, source: Input) -> IndexedText:
        return IndexedText(source.content.text, self.engine(source.profile))

    def inputs(self, default: str = "-") -> Iterator[Input]:
        paths, text = self._options["paths"], self._options["text"]
        if text is not None:
            yield Input("<text>", None, Decoded(text.removeprefix(BYTE_ORDER_MARK)), self.profile())
        for name in paths or ([default] if text is None else []):
            if name != "-" and os.path.isdir(name):
                yield from self._folder(name)
                continue
            with self.attempt():
                yield self._read(name)

    def only_input(self) -> Input:
        inputs = list(self.inputs())
        if self.status == FAILED:
            sys.exit(FAILED)
        if len(inputs) != 1:
            raise TokenloupeError(f"this command takes one text, and was given {len(inputs)}")
        return inputs[0]

    @contextmanager
    def attempt(self, name: str | None = None) -> Iterator[None]:
        """`name` is the input that a failure is about, where its message does not say."""
        try:
            yield
        except NotCountedError as error:
            self.fail(f"{name}: not counted: {error}")
        except TokenloupeError as error:
            self.fail(f"{name}: {error}" if name else str(error))

    def fail(self, message: str) -> None:
        self.status = FAILED
        if message not in self._said:
            self._said.add(message)
            say(message)

    def _choose(self, name: str) -> Choice:
        source = resolve(name)
        if source.kind == "hub":
            from tokenloupe.catalog import hub

            if not hub.cached(source.name):
                with progress(f"Downloading {source.name}") as report:
                    hub.download(source.name, report)
        return Choice(name, source, "--tokenizer")

    def _folder(self, name: str) -> Iterator[Input]:
        from tokenloupe_server.files.listing import walk

        for path in walk(Path(name), lambda error: self.fail(f"{error.filename}: {error.strerror}")):
            with self.attempt():
                profile = self.profile(path)
                if not profile.excluded and (profile.listed or path.suffix.lower() in FOLDER_SUFFIXES):
                    yield self._read(str(path), name)

    def _read(self, name: str, folder: str | None = None) -> Input:
        path = None if name == "-" else Path(name)
        profile, encoding = self.profile(path), self._options["encoding"]
        if path:
            content = read_file(path, profile.max_file_size, encoding)
        elif sys.stdin is None:
            raise TokenloupeError("standard input is closed")
        else:
            if sys.stdin.isatty():
                say("reading standard input; end it with Ctrl+D (on Windows, Ctrl+Z and Enter)")
            content = read_stream(sys.stdin.buffer, "standard input", profile.max_file_size, encoding)
        if content.guessed:
            say(f"{name} is not UTF-8, so it was read as Windows-1252; --encoding names another")
        return Input(name, path, content, profile, folder)
