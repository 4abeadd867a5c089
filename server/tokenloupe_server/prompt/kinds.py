"""What kind of text a file holds. Its name decides first, so that the editor and the command line agree."""

from enum import Enum
from pathlib import PurePath

FOLDER_SUFFIXES = (".md", ".mdc", ".mdx", ".txt", ".prompt", ".prompty", ".j2", ".jinja")
"""The files that a folder stands for."""


class Kind(Enum):
    PROSE = "prose"
    JSON = "JSON"
    YAML = "YAML"
    PYTHON = "Python"
    JAVASCRIPT = "JavaScript"
    TYPESCRIPT = "TypeScript"
    TSX = "TSX"
    NOTEBOOK = "notebook"
    OTHER = "other"

    @property
    def has_strings(self) -> bool:
        return self not in (Kind.PROSE, Kind.OTHER)

    @property
    def is_source_code(self) -> bool:
        """Its own language server has the floor, so we speak only at its strings."""
        return self in (Kind.PYTHON, Kind.JAVASCRIPT, Kind.TYPESCRIPT, Kind.TSX)


_SUFFIXES = {
    Kind.PROSE: f"{' '.join(FOLDER_SUFFIXES)} .markdown .text .jinja2 .hbs .handlebars .mustache .liquid .tmpl",
    Kind.JSON: ".json .jsonc .jsonl .ndjson",
    Kind.YAML: ".yaml .yml",
    Kind.PYTHON: ".py .pyi .pyw",
    Kind.JAVASCRIPT: ".js .mjs .cjs .jsx",
    Kind.TYPESCRIPT: ".ts .mts .cts",
    Kind.TSX: ".tsx",
    Kind.NOTEBOOK: ".ipynb",
}
_LANGUAGES = {
    Kind.PROSE: "markdown gfm mdx plaintext text prompt instructions chatagent chatmode skill "
    "jinja jinja-md handlebars liquid",
    Kind.JSON: "json jsonc jsonl",
    Kind.YAML: "yaml",
    Kind.PYTHON: "python",
    Kind.JAVASCRIPT: "javascript javascriptreact jsx",
    Kind.TYPESCRIPT: "typescript",
    Kind.TSX: "typescriptreact tsx",
}
_BY_SUFFIX = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_BY_LANGUAGE = {language: kind for kind, languages in _LANGUAGES.items() for language in languages.split()}


def kind_of(path: PurePath | None, language: str | None = None) -> Kind:
    suffix = path.suffix.lower() if path else ""
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if language:
        return _BY_LANGUAGE.get(language.lower(), Kind.OTHER)
    return Kind.OTHER if suffix else Kind.PROSE
