"""Questions about tokenizers: what a name means, what a tokenizer is like, and getting one onto this machine."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tokenloupe.catalog import context_window, open_engine
from tokenloupe.catalog.names import FAMILIES, resolve
from tokenloupe.engines.base import Engine
from tokenloupe_server.config.layers import TokenizerChoice

__all__ = ["TokenizerChoice"]

FAMILY_NAMES = FAMILIES
"""The names that stand for one bundled tokenizer of each family."""

DownloadProgress = Callable[[int, int | None], None]
"""Is told how many bytes have arrived, and of how many."""


@dataclass(frozen=True)
class TokenizerFacts:
    """What is known of a loaded tokenizer. What is not known is None."""

    name: str
    estimate: bool
    vocabulary_size: int | None
    merges: int | None
    added: int | None
    """How many tokens the model puts around an input, such as BOS."""
    context_window: int | None
    drops_unknown_text: bool = False
    """Whether text that the vocabulary lacks is left out, rather than turned into an unknown token."""


def facts_of(engine: Engine, spelled: str) -> TokenizerFacts:
    """Return the facts of a tokenizer. The name as the user spelled it may say which model's window is meant."""
    window = context_window(spelled, engine)
    if engine.estimate:
        return TokenizerFacts(engine.name, True, None, None, None, window)
    return TokenizerFacts(
        engine.name, False, engine.vocabulary_size, engine.merges, engine.added, window, engine.can_drop_text
    )


def choose_tokenizer(name: str, origin: str, folder: Path | None = None) -> TokenizerChoice:
    """Return what a name or a path means, or raise with advice. A relative path starts from `folder`."""
    return TokenizerChoice(name, resolve(name, folder or Path()), origin)


def is_on_hub(choice: TokenizerChoice) -> bool:
    """Return whether the tokenizer comes from the Hugging Face hub."""
    return choice.source.kind == "hub"


def needs_download(choice: TokenizerChoice) -> bool:
    """Return whether the tokenizer must be downloaded before it can be loaded."""
    if not is_on_hub(choice):
        return False
    from tokenloupe.catalog import hub

    return not hub.cached(choice.source.name)


def download(choice: TokenizerChoice, on_progress: DownloadProgress) -> None:
    """Download a tokenizer from the hub. Call this only for a name that the user has just given."""
    from tokenloupe.catalog import hub

    hub.download(choice.source.name, on_progress)


def try_loading(choice: TokenizerChoice) -> str:
    """Return the tokenizer's own name if it loads from this machine, and raise if it does not."""
    return open_engine(choice.source).name
