"""What a saved request costs, as its provider bills it."""

from functools import partial

from tokenloupe.errors import TokenloupeError
from tokenloupe_server.analysis.document import Document
from tokenloupe_server.chat.cost import ChatCost, Conversation, chat_cost, read_conversations
from tokenloupe_server.syntax.languages import Language

RequestCost = ChatCost


def request_cost(document: Document) -> RequestCost:
    """Return what the requests in a document cost, or raise if it holds none."""
    return _cost(document, read_conversations(str(document.text)))


def open_request_cost(document: Document) -> RequestCost | None:
    """Return the cost for an editor, in which any other JSON, or a half-typed request, simply has none."""
    if document.file.language is not Language.JSON or not document.has_strings_in_editor:
        return None
    text = str(document.text)
    if '"role"' not in text:
        return None
    try:
        conversations = read_conversations(text)
    except TokenloupeError:
        return None
    document.text.count()  # raises if the text is refused
    return _cost(document, conversations)


def _cost(document: Document, conversations: list[Conversation]) -> RequestCost:
    choice = document.settings.tokenizer
    reading_markers = partial(document.tokenizers.load, choice.source, True)
    return chat_cost(conversations, choice.name, choice.source, document.text.engine, reading_markers)
