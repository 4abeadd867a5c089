"""What a file of chat messages costs as a request: its content, and the framing around it."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from tokenloupe.cancellation import checkpoint
from tokenloupe.catalog import tokenizer_file
from tokenloupe.catalog.names import TokenizerSource
from tokenloupe.engines.base import Engine
from tokenloupe.engines.claude import ClaudeEngine
from tokenloupe.errors import TokenloupeError
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.chat.template import render

# OpenAI's published rule, and the models that it is confirmed for.
_PER_MESSAGE, _PER_NAME, _REPLY = 3, 1, 3
_CONFIRMED = {"cl100k_base": r"gpt-4(-.*)?|gpt-3\.?5.*|cl100k_base", "o200k_base": r"gpt-4o(-.*)?|o200k_base|bpe"}
_UNCOUNTED_FIELDS = ("tools", "functions", "response_format")
_TEXT_PARTS = ("text", "input_text", "output_text")

Message = dict[str, str]


class Conversation(NamedTuple):
    messages: list[Message]
    model: str | None
    not_counted: list[str]


@dataclass(frozen=True)
class ChatCost:
    content: int
    total: int
    estimate: bool
    not_counted: list[str]

    @property
    def framing(self) -> int:
        return self.total - self.content


def read_conversations(text: str) -> list[Conversation]:
    """From a list of messages, a request body, or JSON Lines of either messages or requests."""
    values = list(_json_values(text))
    if not values or all(isinstance(value, dict) and "role" in value for value in values):
        values = [values]
    return [_conversation(value) for value in values]


def chat_cost(
    conversations: list[Conversation], name: str, source: TokenizerSource, engine: Engine, framer: Callable[[], Engine]
) -> ChatCost:
    """`name` is the tokenizer as it was asked for; `framer` loads the same one, reading control tokens as such."""

    def size(text: str, tokenizer: Engine = engine) -> int:
        checkpoint()
        return IndexedText(text, tokenizer).count()

    messages = [message for conversation in conversations for message in conversation.messages]
    content = sum(size(message["content"]) for message in messages)
    estimate = engine.estimate
    if source.kind == "ranked" and source.name != "gpt2":
        fields = sum(size(value) for message in messages for key, value in message.items() if key != "content")
        marks = sum(_PER_MESSAGE + _PER_NAME * ("name" in message) for message in messages)
        total = content + fields + marks + _REPLY * len(conversations)
        models = {name, *(conversation.model for conversation in conversations if conversation.model)}
        estimate = not all(re.fullmatch(_CONFIRMED.get(source.name, ""), model.lower()) for model in models)
    elif isinstance(engine, ClaudeEngine):
        total = content + engine.message_frame * len(messages)
    elif source.kind in ("hub", "file"):
        rendered = render(tokenizer_file(source).parent, engine.name, [each.messages for each in conversations])
        reading_markers = framer()
        total = sum(size(text, reading_markers) for text in rendered)
    else:
        raise TokenloupeError(f"{engine.name} is not a chat model, so its messages have no framing to count")
    not_counted = sorted({part for conversation in conversations for part in conversation.not_counted})
    return ChatCost(content, total, estimate, not_counted)


def _json_values(text: str) -> Iterator[Any]:
    decoder, next_value = json.JSONDecoder(), re.compile(r"\S")
    at = 0
    while start := next_value.search(text, at):
        checkpoint()
        try:
            value, at = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise TokenloupeError(f"not chat messages: not valid JSON: {error}") from error
        yield value


def _conversation(value: Any) -> Conversation:
    body = value if isinstance(value, dict) else {"messages": value}
    if isinstance(body.get("body"), dict):  # a line of a batch file
        body = body["body"]
    listed = body.get("messages")
    if not isinstance(listed, list) or not listed:
        raise TokenloupeError('not chat messages: expected a list of them, or an object with "messages"')
    not_counted = [field for field in _UNCOUNTED_FIELDS if body.get(field)]
    messages = [_message(message, number, not_counted) for number, message in enumerate(listed, 1)]
    if body.get("system"):  # Anthropic's requests keep it outside the list
        messages.insert(0, _message({"role": "system", "content": body["system"]}, 0, not_counted))
    model = body.get("model")
    return Conversation(messages, model if isinstance(model, str) else None, not_counted)


def _message(value: Any, number: int, not_counted: list[str]) -> Message:
    """Its text fields. The names of all other parts are added to `not_counted`."""
    if not isinstance(value, dict) or not isinstance(value.get("role"), str):
        raise TokenloupeError(f'not chat messages: message {number} has no "role"')
    message = {"content": ""}
    for key, field in value.items():
        if isinstance(field, str):
            message[key] = field
        elif key == "content" and isinstance(field, list):
            for part in field:
                kind = str(part.get("type", "content")) if isinstance(part, dict) else "content"
                if kind in _TEXT_PARTS and isinstance(part.get("text"), str):
                    message[key] += part["text"]
                else:
                    not_counted.append(kind)
        elif field:
            not_counted.append(key)
    return message
