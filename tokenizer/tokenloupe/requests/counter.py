"""Chooses a request's model, tokenizer and billing rule, and counts it."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

from tokenloupe.catalog import context_window
from tokenloupe.catalog.models import plain_model_name, window_of_model
from tokenloupe.catalog.names import TokenizerSource, resolve, resolve_name
from tokenloupe.engines.base import ChatTemplate, Engine
from tokenloupe.errors import TokenloupeError
from tokenloupe.requests.billing import anthropic, gemini, local, openai
from tokenloupe.requests.billing.bill import Bill, CountTokens
from tokenloupe.requests.billing.openai_families import is_openai_model
from tokenloupe.requests.request import Request, Shape
from tokenloupe.requests.template import TemplateProcess
from tokenloupe.text.tokenized import IndexedText

# A longer text is counted in blocks, so that the count can be abandoned and memory stays low.
_LONG_TEXT = 20_000
# A vocabulary that is named alone stands for the models of OpenAI's published rule.
_MODEL_OF_VOCABULARY = {"o200k_base": "gpt-4o", "bpe": "gpt-4o", "cl100k_base": "gpt-4"}


@dataclass(frozen=True)
class CountingOptions:
    tokenizer_name: str
    """The file's tokenizer, as the user spelled it."""
    tokenizer_source: TokenizerSource
    is_tokenizer_chosen: bool
    """Whether a flag or a setting chose the tokenizer. If not, each request's model does."""
    load_engine: Callable[[TokenizerSource, bool], Engine]
    """Loads a tokenizer from this machine alone. The flag asks it to read markers as single tokens."""
    model: str | None = None
    """The model that overrides each request's own."""
    takes_only_evident: bool = False
    """Whether to refuse JSON that only happens to have the shape of a request."""
    runs_template: bool = True
    """Whether to run a local model's chat template. Without it, a bill has its parts but no framing."""


@dataclass(frozen=True)
class RequestCounter:
    """Counts the requests of one shape that name one model."""

    bill: Callable[[Request], Bill]
    model: str | None
    """The model whose provider's rule frames the requests, as it was named."""
    tokenizer: str
    is_estimate: bool
    """Whether even an exact rule gives only an estimate, as the tokenizer is not known to be the model's."""
    is_content_estimate: bool
    context_window: int | None


class RequestCounters:
    """Makes a counter for each kind of request in a file. `close` ends the template process, if one was started."""

    def __init__(self, options: CountingOptions) -> None:
        self.options = options
        self._process = TemplateProcess()
        self.counter_for = lru_cache(maxsize=64)(self._make_counter)
        # Requests repeat their system prompt and tools, so the counts of recent texts are kept.
        self._count_function = lru_cache(maxsize=8)(_remembering_count_function)

    def close(self) -> None:
        self._process.close()

    def _make_counter(self, shape: Shape, body_model: str | None) -> RequestCounter:
        options = self.options
        named_model = options.model or body_model
        model_source = _source_of_local_model(options.model) or _source_of_model(named_model)
        source, tokenizer_name = options.tokenizer_source, options.tokenizer_name
        if named_model and model_source and not options.is_tokenizer_chosen and self._is_at_hand(model_source):
            source, tokenizer_name = model_source, named_model
        model = plain_model_name(named_model) if named_model else self._model_of_tokenizer(shape)

        if source.is_model_file and _uses_template(shape, model, tokenizer_name):
            return self._template_counter(source, tokenizer_name)
        engine = options.load_engine(source, False)
        if not _is_chat_vocabulary(source):
            raise TokenloupeError(f"{engine.name} is not a chat model, so its messages have no framing to count")
        rule = _billing_rule(shape, model)
        bill = partial(rule, model=model, count=self._count_function(engine))
        is_own_tokenizer = model is not None and (named_model is None or source == model_source)
        window = window_of_model(named_model) if named_model else context_window(tokenizer_name, engine)
        is_estimate = engine.estimate or not is_own_tokenizer
        stands_in = named_model is not None and not is_own_tokenizer and not options.is_tokenizer_chosen
        return RequestCounter(bill, named_model, engine.name, is_estimate, engine.estimate or stands_in, window)

    def _template_counter(self, source: TokenizerSource, tokenizer_name: str) -> RequestCounter:
        engine = self.options.load_engine(source, True)
        count = self._count_function(engine)
        bill = partial(local.bill_without_framing, count=count)
        if self.options.runs_template:
            template = _require_template(engine)
            bill = partial(local.bill, template=template, name=engine.name, count=count, process=self._process)
        return RequestCounter(bill, None, engine.name, False, False, context_window(tokenizer_name, engine))

    def _model_of_tokenizer(self, shape: Shape) -> str | None:
        name = self.options.tokenizer_name
        if name.lower() in _MODEL_OF_VOCABULARY:
            return _MODEL_OF_VOCABULARY[name.lower()] if shape is Shape.CHAT else None
        return plain_model_name(name) if _source_of_model(name) else None

    def _is_at_hand(self, source: TokenizerSource) -> bool:
        try:
            self.options.load_engine(source, False)
        except TokenloupeError:
            return False
        return True


def _source_of_model(model: str | None) -> TokenizerSource | None:
    """Return the tokenizer of a chat model. A request is a stranger's text, so its model is never read as a path."""
    if not model:
        return None
    try:
        source = resolve_name(model) or resolve_name(plain_model_name(model))
    except TokenloupeError:
        return None
    return source if source and _is_chat_vocabulary(source) else None


def _source_of_local_model(model: str | None) -> TokenizerSource | None:
    """Return the tokenizer of a model that the user has named by its path, or as Ollama's."""
    if not model:
        return None
    try:
        source = resolve(model)
    except TokenloupeError:
        return None
    is_local = source.kind == "ollama" or (source.kind == "file" and os.path.exists(source.name))
    return source if is_local else None


def _is_chat_vocabulary(source: TokenizerSource) -> bool:
    return source.is_model_file or source.kind == "claude" or (source.is_openai and source.name != "gpt2")


def _uses_template(shape: Shape, model: str | None, tokenizer_name: str) -> bool:
    """Return whether a local tokenizer frames the request, or only stands in for a provider's vocabulary."""
    is_named_as_gemini = _source_of_model(tokenizer_name) and plain_model_name(tokenizer_name).startswith("gemini-")
    if shape is Shape.GEMINI or is_named_as_gemini:
        return False
    if model and shape is Shape.ANTHROPIC:
        return not anthropic.is_anthropic_model(model)
    if model and shape is Shape.TOOL_LIST:
        return not model.startswith("gemini-")
    return True


def _billing_rule(shape: Shape, model: str | None) -> Callable[..., Bill]:
    if model and anthropic.is_anthropic_model(model):
        return anthropic.bill
    if model and gemini.is_gemini_model(model):
        return gemini.bill
    if model and is_openai_model(model):
        return openai.bill
    if shape is Shape.ANTHROPIC:
        return anthropic.bill
    return gemini.bill if shape is Shape.GEMINI else openai.bill


def _require_template(engine: Engine) -> ChatTemplate:
    if template := engine.chat_template():
        return template
    message = f"{engine.name} has no chat template"
    if engine.name.startswith("hf:"):
        message += f"; if the model has one, `tokenloupe fetch {engine.name}` gets it"
    raise TokenloupeError(message)


def _remembering_count_function(engine: Engine) -> CountTokens:
    @lru_cache(maxsize=1024)
    def count(text: str) -> int:
        return engine.count(text) if len(text) < _LONG_TEXT else IndexedText(text, engine).count()

    return count
