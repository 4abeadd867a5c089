"""Loaded tokenizers, shared by the files that use them."""

from collections import deque
from weakref import WeakValueDictionary

from tokenloupe.catalog import open_engine, tokenizer_file
from tokenloupe.catalog.names import TokenizerSource
from tokenloupe.engines.base import Engine, UnavailableEngine
from tokenloupe.errors import TokenloupeError


class TokenizerCache:
    """Never downloads. A tokenizer is kept while a text uses it or it is among the last few loaded."""

    def __init__(self) -> None:
        self._loaded: WeakValueDictionary[object, Engine] = WeakValueDictionary()
        self._recent: deque[Engine] = deque(maxlen=6)

    def is_loaded(self, source: TokenizerSource, special: bool) -> bool:
        return self._key(source, special, None) in self._loaded

    def load_or_unavailable(self, source: TokenizerSource, special: bool = False, merges: int | None = None) -> Engine:
        """The tokenizer, or a UnavailableEngine that says why it did not load."""
        key = self._key(source, special, merges)
        engine = self._loaded.get(key)
        if engine is None:
            try:
                engine = open_engine(source, special, merges)
            except TokenloupeError as error:
                engine = UnavailableEngine(source.name, str(error))
            self._loaded[key] = engine
            self._recent.append(engine)
        return engine

    def load(self, source: TokenizerSource, special: bool = False, merges: int | None = None) -> Engine:
        engine = self.load_or_unavailable(source, special, merges)
        if isinstance(engine, UnavailableEngine):
            raise TokenloupeError(engine.reason)
        return engine

    @staticmethod
    def _key(source: TokenizerSource, special: bool, merges: int | None) -> object:
        """A file that has changed, or has just been fetched, is another tokenizer."""
        try:
            modified = tokenizer_file(source).stat().st_mtime_ns if source.kind in ("hub", "file") else None
        except (OSError, ValueError, TokenloupeError):
            modified = None
        return source, special, merges, modified
