"""What the tests share: loaded tokenizers, awkward text, and ways to skip."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from hypothesis import strategies as st

from tokenloupe import TokenloupeError, load
from tokenloupe.text.tokenized import IndexedText

ROOT = Path(__file__).resolve().parent.parent
COMMAND = [sys.executable, "-m", "tokenloupe_server"]
BUNDLED = [
    "o200k_base",
    "cl100k_base",
    "gpt2",
    "bert-base-uncased",
    "xlm-roberta-base",
    "gemma",
    "gemma-4",
    "qwen",
    "mistral",
]
HUB_BPE = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"

ATOMS = [
    *("token", " loupe", "Isn't", "UPPER", "camelCase", "7", "2026", "1,000", "a", "_"),
    *(" ", "   ", "\t", "\n", "\n\n", "\r\n", "\r", "\x0c", "\u2028", "\x85", "\u00a0", "\u200b", "\x00"),
    *(".", ",", ";", '"', "'s", "//", "})", "-", "#", "。", "，"),
    *("ü", "u\u0308", "İ", "ﬁ", "⑴", "大阪", "한글", "שלום", "ሰላም", "🦉", "🧑\u200d🔬", "\ud83d"),
    *("<|endoftext|>", "<|im_end|>", "[SEP]", "<mask>", "</s>", "<think>", "<table>", "\u1112\u1161\u11ab"),
]


posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions, links, pipes or signals")


def awkward_text(most=40):
    return st.lists(st.sampled_from(ATOMS), max_size=most).map("".join)


def absent(reason):
    """Skip for want of an editor, the hub or shared data, except in CI, where that is a failure."""
    (pytest.fail if os.environ.get("TOKENLOUPE_NO_SKIPS") else pytest.skip)(reason)


@cache
def engine(name="o200k_base", special_tokens="text", merges=None):
    try:
        return load(name, special_tokens=special_tokens, merges=merges)
    except TokenloupeError as error:
        if name.startswith("hf:"):
            absent(f"the hub is out of reach: {error}")
        raise


def indexed(text, name="o200k_base"):
    return IndexedText(text, engine(name))


def count(text, name="o200k_base"):
    return engine(name).count(text)


def shared(path):
    """Data that is not ours to ship, from a folder beside the checkout."""
    found = ROOT.parent / "shared" / path
    if not found.exists():
        absent(f"no {path} beside the checkout")
    return found


def git(*arguments, folder=None):
    """Run git in a folder, or in the current one."""
    if not shutil.which("git"):
        pytest.skip("git is not on PATH")
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.org"]
    return subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True).stdout


def commit_all(folder=None):
    """Make a folder a repository, if it is not one, and commit all that it holds."""
    git("init", "-q", folder=folder)
    git("add", ".", folder=folder)
    git("commit", "-q", "--allow-empty", "-m", "work", folder=folder)
