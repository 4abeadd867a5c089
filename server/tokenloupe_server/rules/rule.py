"""What a rule is: its name, its default severity and its explanation."""

import re
import textwrap
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from tokenloupe_server.rules.base import Problem
from tokenloupe_server.rules.passages import Passage

_LINE_WIDTH = 100


@dataclass(frozen=True)
class Example:
    """A text that the rule reports. A test checks that it does."""

    text: str
    """It is empty where the outcome alone describes the example."""
    outcome: str
    """What the rule makes of the text, in Markdown."""
    file_name: str = "prompt.md"
    tokenizer: str = "o200k_base"


@dataclass(frozen=True, kw_only=True, eq=False)
class Rule:
    """A kind of finding. Its texts are Markdown, in whole sentences."""

    name: str
    severity: str
    """The default, which settings may change."""
    finds: str
    why: str
    example: Example
    fix_safety: str = "There is no automatic fix."

    def severity_in(self, severities: Mapping[str, str]) -> str:
        """Return the severity that these settings give the rule, which may be "off"."""
        return severities.get(self.name, self.severity)

    @property
    def page(self) -> Path:
        """The installed Markdown file that holds the explanation, for an editor to link to."""
        return Path(__file__).with_name("pages") / f"{self.name}.md"

    @property
    def explanation(self) -> str:
        """What the rule finds, why it matters, an example and the safety of its fix, in Markdown."""
        parts = [_wrapped(f"**What it finds.** {self.finds}"), _wrapped(f"**Why it matters.** {self.why}")]
        parts.append(_wrapped(f"**Example.** {self.example.outcome}"))
        if self.example.text:
            parts.append(_code_block(self.example.text))
        parts.append(_wrapped(f"**Fix.** {self.fix_safety}"))
        return "\n\n".join(parts)


@dataclass(frozen=True, kw_only=True, eq=False)
class PassageRule(Rule):
    """A rule that reads one passage at a time."""

    find: Callable[[Passage], Iterable[Problem]]
    fix_title: str | None = None
    fix_is_safe: bool = False
    least_saving: int = 1
    """A fix that saves fewer tokens is not worth a finding, unless the rule is a warning."""


def _wrapped(markdown: str) -> str:
    paragraphs = markdown.split("\n\n")
    return "\n\n".join(textwrap.fill(paragraph, _LINE_WIDTH, break_on_hyphens=False) for paragraph in paragraphs)


def _code_block(text: str) -> str:
    """Return the text in a fence, with the characters that cannot be seen spelled out."""
    shown = re.sub(r"[^ -~\n]| (?=\n)", _visible, text.rstrip("\n"))
    fence = "````" if "```" in text else "```"
    return f"{fence}text\n{shown}\n{fence}"


def _visible(found: re.Match[str]) -> str:
    character = found[0]
    is_unseen = unicodedata.category(character) in ("Cf", "Mn", "Zs")
    return f"<U+{ord(character):04X}>" if is_unseen else character
