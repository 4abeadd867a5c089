"""What kind of text a file holds. Its name decides first, so that the editor and the command line agree."""

from enum import Enum
from pathlib import PurePath

FOLDER_SUFFIXES = (".md", ".mdc", ".mdx", ".txt", ".prompt", ".prompty", ".j2", ".jinja")
"""The files that a folder stands for."""


class Language(Enum):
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
        return self not in (Language.PROSE, Language.OTHER)

    @property
    def is_source_code(self) -> bool:
        """Its own language server has the floor, so we speak only at its strings."""
        return self in (Language.PYTHON, Language.JAVASCRIPT, Language.TYPESCRIPT, Language.TSX)


_SUFFIXES = {
    Language.PROSE: f"{' '.join(FOLDER_SUFFIXES)} .markdown .text .jinja2 .hbs .handlebars .mustache .liquid .tmpl",
    Language.JSON: ".json .jsonc .jsonl .ndjson",
    Language.YAML: ".yaml .yml",
    Language.PYTHON: ".py .pyi .pyw",
    Language.JAVASCRIPT: ".js .mjs .cjs .jsx",
    Language.TYPESCRIPT: ".ts .mts .cts",
    Language.TSX: ".tsx",
    Language.NOTEBOOK: ".ipynb",
}
_LANGUAGES = {
    Language.PROSE: "markdown gfm mdx plaintext text prompt instructions chatagent chatmode skill "
    "jinja jinja-md handlebars liquid",
    Language.JSON: "json jsonc jsonl",
    Language.YAML: "yaml",
    Language.PYTHON: "python",
    Language.JAVASCRIPT: "javascript javascriptreact jsx",
    Language.TYPESCRIPT: "typescript",
    Language.TSX: "typescriptreact tsx",
}
_BY_SUFFIX = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_BY_LANGUAGE = {language: kind for kind, languages in _LANGUAGES.items() for language in languages.split()}


def language_of(path: PurePath | None, language: str | None = None) -> Language:
    suffix = path.suffix.lower() if path else ""
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if language:
        return _BY_LANGUAGE.get(language.lower(), Language.OTHER)
    return Language.OTHER if suffix else Language.PROSE
