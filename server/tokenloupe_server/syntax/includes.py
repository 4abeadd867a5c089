"""Finds where a template brings in other text: Jinja's includes, parents and macros, and Handlebars partials."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from tokenloupe.cancellation import checkpoint
from tokenloupe_server.span import Span

_STRING = r"""(?:"[^"\\]*+"|'[^'\\]*+')"""
_LIST = rf"[\[(]\s*+{_STRING}(?:\s*+,\s*+{_STRING})*+\s*+,?\s*+[\])]"
_QUOTED = r""""(?:[^"\\\r\n]|\\.){0,1000}+"|'(?:[^'\\\r\n]|\\.){0,1000}+'"""
_OPENING = re.compile(r"(?P<raw>\{%[-+]?\s*+raw\s*+[-+]?%\})|\{[#%{]|<%=")
_REST_OF_TAG = {
    "raw": re.compile(r"().*?\{%[-+]?\s*+endraw\s*+[-+]?%\}", re.DOTALL),
    "{#": re.compile(r"().*?#\}", re.DOTALL),
    "{%": re.compile(rf"((?>{_QUOTED}|.)*?)%\}}", re.DOTALL),
    "{{": re.compile(rf"((?>{_QUOTED}|.)*?)\}}\}}", re.DOTALL),
    "<%=": re.compile(r"(.*?)%>", re.DOTALL),
}
_OPTIONS = re.compile(r"\s(?:ignore missing|with|without|only)(?:\s.*|\Z)")
_CONDITION = re.compile(rf"({_STRING}) if .+?(?: else (.+))?")
_IMPORT = re.compile(r"import (?P<file>.+?) as (?P<alias>\w+).*|from (?P<source>.+?) import (?P<names>.+)")
_NAME = re.compile(r"(?<![\w.])[A-Za-z_][\w.]*+")
_WRITES_NOTHING = re.compile(r"(?:macro|endmacro|block|endblock|import|from|if|elif)\b.*|set \w+")
_ASSIGNMENT = re.compile(r"set \w+ ?=")
_PARTIAL = re.compile(rf"#?> ?({_STRING}|\(.*\)|[^ ]+)")
_OWN_PARTIAL = re.compile(rf"(?:#\*inline|define|block) ({_STRING})")
_GO_TEMPLATE = re.compile(rf"(?:template|include) ({_STRING})")
_ERB_RENDER = re.compile(r"render\b")


class Kind(Enum):
    INCLUDE = auto()
    PARENT = auto()
    PARTIAL = auto()
    """Its name leaves out the file's suffix."""
    MACRO = auto()
    UNKNOWN = auto()
    """Only the program that renders the template knows where the text comes from."""


class Reference(NamedTuple):
    """A tag that brings in other text."""

    span: Span
    kind: Kind
    written: str
    """The name, or the expression that computes it."""
    names: tuple[str, ...] = ()
    """The names that are tried, in order. A computed name has none, and nor has a macro of the template's own."""
    macro: str = ""
    is_optional: bool = False


@dataclass
class Template:
    """What a template refers to, and the parts of it that others can replace or call."""

    references: list[Reference] = field(default_factory=list)
    blocks: dict[str, Span] = field(default_factory=dict)
    macros: dict[str, Span] = field(default_factory=dict)
    """The bodies of its macros, and of the variables that a `set` block fills."""
    values: dict[str, Span] = field(default_factory=dict)
    """The tags that set its other variables."""

    def definition_of(self, name: str) -> Span | None:
        return self.macros.get(name) or self.values.get(name)


def may_include(text: str) -> bool:
    return "{%" in text or "{{" in text or "<%=" in text


def read_template(text: str) -> Template:
    """Return a template's references, in order. Those in comments and raw blocks are left out."""
    tags = list(_tags(text))
    template = _definitions(tags)
    imports = dict(each for opening, body, _ in tags if opening == "{%" for each in _imported_names(body))
    own_partials = {found[1][1:-1] for _, body, _ in tags if (found := _OWN_PARTIAL.match(body))}
    for opening, body, span in tags:
        checkpoint()
        if opening == "{%":
            template.references += _includes(body, span)
        elif (partial := _partial(opening, body, span)) and partial.written not in own_partials:
            template.references.append(partial)
        template.references += _uses(opening, body, span, imports, template)
    return template


def _tags(text: str) -> Iterator[tuple[str, str, Span]]:
    """Yield each tag's opening, its words with single spaces between them, and its span."""
    position = 0
    unclosed = set()
    while opening := _OPENING.search(text, position):
        checkpoint()
        kind = opening.lastgroup or opening[0]
        rest = None if kind in unclosed else _REST_OF_TAG[kind].match(text, opening.end())
        if rest is None:
            unclosed.add(kind)  # it is only text, as is `{#anchor}` in Markdown
            position = opening.end()
            continue
        position = rest.end()
        yield kind, " ".join(rest[1].strip("-+~").split()), Span(opening.start(), position)


def _definitions(tags: list[tuple[str, str, Span]]) -> Template:
    """Return a template with its blocks, which hold their own tags, and the bodies of its macros."""
    template = Template()
    opened: dict[str, list[tuple[str, Span]]] = {"block": [], "macro": [], "set": []}
    for opening, body, span in tags:
        keyword, name, *_ = [*re.findall(r"\w+", body[:200]), "", ""]
        if opening != "{%":
            continue
        if _ASSIGNMENT.match(body):
            template.values[name] = span
        elif keyword in opened:
            opened[keyword].append((name, span))
        elif keyword == "endblock" and opened["block"]:
            name, first = opened["block"].pop()
            template.blocks[name] = Span(first.start, span.end)
        elif keyword in ("endmacro", "endset") and opened[keyword.removeprefix("end")]:
            name, first = opened[keyword.removeprefix("end")].pop()
            template.macros[name] = Span(first.end, span.start)
    return template


def _includes(body: str, span: Span) -> Iterator[Reference]:
    tag = re.fullmatch(r"(include|extends|render)\b ?(.+)", body)
    if tag is None:
        return
    kind = {"include": Kind.INCLUDE, "extends": Kind.PARENT, "render": Kind.PARTIAL}[tag[1]]
    literal = re.match(rf"(?:{_STRING}|{_LIST})(?=\Z|,|{_OPTIONS.pattern})", tag[2])
    expression: str | None = literal[0] if literal else _OPTIONS.sub("", tag[2])
    while expression:
        both_arms = _CONDITION.fullmatch(expression)
        arm, expression = both_arms.groups() if both_arms else (expression, None)
        yield _reference(span, kind, arm)._replace(is_optional=" ignore missing" in body)


def _partial(opening: str, body: str, span: Span) -> Reference | None:
    if opening == "<%=":
        return Reference(span, Kind.UNKNOWN, body) if _ERB_RENDER.match(body) else None
    if found := _GO_TEMPLATE.match(body):
        return Reference(span, Kind.UNKNOWN, found[1][1:-1])
    found = _PARTIAL.match(body)
    if found is None or found[1] == "@partial-block":
        return None
    name = found[1].strip("\"'")
    return Reference(span, Kind.PARTIAL, name, () if name.startswith("(") else (name,))


def _imported_names(body: str) -> Iterator[tuple[str, tuple[str, str]]]:
    """Yield each name that an import gives, with its file's expression and its macro. A whole file has no macro."""
    found = _IMPORT.fullmatch(body)
    if found and found["file"]:
        yield found["alias"], (found["file"], "")
    elif found:
        for macro, alias in re.findall(r"(\w+)(?: as (\w+))?", _OPTIONS.sub("", found["names"])):
            yield alias or macro, (found["source"], macro)


def _uses(
    opening: str, body: str, span: Span, imports: dict[str, tuple[str, str]], template: Template
) -> Iterator[Reference]:
    """Yield a reference for each macro or variable in a tag that is imported, or that the template defines."""
    if opening == "{%" and (skipped := _WRITES_NOTHING.match(body)):
        body = body[skipped.end() :]
    for used in _NAME.findall(re.sub(_QUOTED, "", body)):
        name, _, members = used.partition(".")
        if name in imports:
            file, macro = imports[name]
            yield _reference(span, Kind.MACRO, file)._replace(macro=macro or members.partition(".")[0])
        elif name in template.macros:
            yield Reference(span, Kind.MACRO, "", macro=name)


def _reference(span: Span, kind: Kind, expression: str) -> Reference:
    if not re.fullmatch(f"{_STRING}|{_LIST}", expression):
        return Reference(span, kind, expression)
    names = tuple(quoted[1:-1] for quoted in re.findall(_STRING, expression))
    return Reference(span, kind, names[0], names)
