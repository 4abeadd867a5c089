"""Reads the content of a message: a string, or a list of parts in the spelling of any provider or framework."""

import re
from dataclasses import dataclass, field

from tokenloupe.requests.bodies.fields import first_key, json_text, list_field, object_field, text_field, text_or_json
from tokenloupe.requests.bodies.pictures import is_picture, read_picture
from tokenloupe.requests.bodies.unknown import Remarks, text_of_unknown
from tokenloupe.requests.request import JsonObject, JsonPath, Message, Picture, ToolCall, ToolResult

_TEXT_KINDS = ("text", "input_text", "output_text", "refusal")
_KIND_KEYS = ("type", "block_type", "part_kind", "kind")
_FREE_KINDS = ("cachePoint", "step-start")
_CALL_KINDS = ("tool_use", "toolUse", "functionCall", "function_call")
_RESULT_KINDS = ("tool_result", "toolResult", "function_result")
_RESPONSE_KINDS = ("functionResponse", "function_response")
_CALL_ID_KEYS = ("tool_use_id", "toolUseId", "call_id", "id")
_SIGNATURE_KEYS = ("thoughtSignature", "thought_signature")
_PART_SETTINGS = (*_SIGNATURE_KEYS, "thought", "mediaResolution", "media_resolution", "videoMetadata", "video_metadata")
_REASONING = re.compile(r"(redacted_)?thinking|reasoning(Content)?|thought")
_FILE = re.compile(
    r"(input_)?(audio|video|file|document)([_-]url)?|(inline|file)(Data|_data)|container_upload|tool_reference"
)


@dataclass
class Content:
    """What the parts of one message hold, gathered as they are read."""

    remarks: Remarks
    texts: list[str] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)
    results: list[ToolResult] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)

    def message(self, role: str, path: JsonPath, fields: JsonObject | None = None, name: str | None = None) -> Message:
        calls, results, pictures = tuple(self.calls), tuple(self.results), tuple(self.pictures)
        return Message(role, tuple(self.texts), path, fields, name, calls, results, pictures)

    def add(self, content: object) -> None:
        """Add a string, a part, or a list of them."""
        if isinstance(content, str):
            self.texts.append(content)
        elif isinstance(content, list):
            for part in content:
                self.add(part)
        elif isinstance(content, dict):
            self._add_part(content)
        elif not isinstance(content, int | float | None):
            raise TypeError(f"a body must hold only what json.loads gives, and no {type(content).__name__}")
        elif content is not None:
            self.add_unknown(content, "content")

    def add_unknown(self, value: object, name: str) -> None:
        if text := text_of_unknown(value, name, self.remarks):
            self.texts.append(text)

    def add_picture(self, part: JsonObject, name: str) -> None:
        if picture := read_picture(part, name):
            self.pictures.append(picture)
        else:
            self.remarks.not_counted.append(name)

    def add_result(self, content: object, call_id: str, name: str = "") -> None:
        inner = Content(self.remarks)
        inner.add(content)
        texts = [*inner.texts, *(call.arguments for call in inner.calls), *(result.text for result in inner.results)]
        self.results.append(ToolResult("".join(texts), call_id, name))
        self.pictures += [picture._replace(is_in_result=True) for picture in inner.pictures]

    def _add_part(self, part: JsonObject) -> None:
        kind, details = _kind_and_details(part)
        self.remarks.not_counted += [key for key in _SIGNATURE_KEYS if part.get(key)]
        text = part.get("refusal" if kind == "refusal" else "text")
        if kind in _TEXT_KINDS and isinstance(text, str):
            self.texts.append(text)
        elif kind in _CALL_KINDS and details:
            arguments = text_or_json(details.get(first_key(details, "input", "args", "arguments")) or {})
            self.calls.append(ToolCall(text_field(details, "name"), arguments, _call_id(details)))
        elif kind in _RESULT_KINDS and details:
            result = details.get(first_key(details, "content", "result", "output"))
            self.add_result(result, _call_id(details), text_field(details, "name"))
        elif kind in _RESPONSE_KINDS and details:
            response = json_text(details.get("response") or {})
            self.add_result([response, *list_field(details, "parts")], "", text_field(details, "name"))
        elif kind == "json" and "json" in part:
            self.texts.append(json_text(part["json"]))
        elif is_picture(part, kind):
            self.add_picture(part, kind)
        elif _REASONING.fullmatch(kind):
            self.remarks.not_counted.append(kind)
        elif _FILE.fullmatch(kind):
            self._add_file(details, kind)
        elif kind not in _FREE_KINDS:
            self.add_unknown(part, kind or "content")

    def _add_file(self, file: JsonObject, kind: str) -> None:
        """Add a document that is given as text. What any other file costs is not known."""
        source = object_field(file, "source") or file
        text = source.get(first_key(source, "content", "text"))
        if source.get("type") == "text":
            text = text or source.get("data")
        if text is None:
            self.remarks.not_counted.append(kind)
        self.add(text)
        self.add_unknown([file.get("title"), file.get("context")], kind)


def _kind_and_details(part: JsonObject) -> tuple[str, JsonObject]:
    """Return what a part is, and its fields. Gemini and Converse give no type, but put the fields under the kind."""
    if kind := text_field(part, first_key(part, *_KIND_KEYS)):
        return kind, part
    keys = [key for key, value in part.items() if value is not None and key not in _PART_SETTINGS]
    has_only_labels_beside_text = "text" in keys and all(
        len(json_text(part[key])) < 100 for key in keys if key != "text"
    )
    if len(keys) == 1 or has_only_labels_beside_text:
        kind = "text" if has_only_labels_beside_text else keys[0]
        return kind, object_field(part, kind)
    return "", part


def _call_id(details: JsonObject) -> str:
    return text_field(details, first_key(details, *_CALL_ID_KEYS))
