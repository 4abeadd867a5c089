"""The flags that commands share."""

from argparse import ArgumentParser, ArgumentTypeError


def add_input(parser: ArgumentParser, paths: str = "files or folders; standard input if none, or for -") -> None:
    """Add the paths, --text and --encoding. `paths` is the help for the former."""
    parser.add_argument("paths", nargs="*", metavar="PATH", help=paths)
    parser.add_argument("--text", help="use this text in place of a file")
    parser.add_argument("--encoding", type=_encoding, help="of the files (default: detected)")


def add_tokenizer(parser: ArgumentParser, several: str | None = None) -> None:
    """Add -t and the flags that go with it. For a command that takes several, `several` is its default in words."""
    if several:
        about = f"repeat it for each tokenizer (default: {several})"
        parser.add_argument("-t", "--tokenizer", metavar="NAME", dest="tokenizers", action="append", help=about)
    else:
        about = "a tokenizer, a model, hf:ORG/NAME, ollama:NAME or a file (default: the project's, or o200k_base)"
        parser.add_argument("-t", "--tokenizer", metavar="NAME", help=about)
    parser.add_argument(
        "--special-tokens", choices=["text", "special"], help="how to read text such as <|endoftext|> (default: text)"
    )
    parser.add_argument("--merges", type=whole_number, metavar="N", help="cut a BPE to its first N merges")


def add_scope(parser: ArgumentParser) -> None:
    """Add --scope."""
    parser.add_argument(
        "--scope", choices=["prompts", "all"], help="take only prompt files, or treat every document as a prompt"
    )


def add_format(parser: ArgumentParser, *more: str) -> None:
    """Add --format, with any formats beyond text and JSON."""
    parser.add_argument("--format", choices=["text", "json", *more], default="text", help="default: text")


def whole_number(value: str) -> int:
    """Read an argument that is a whole number."""
    if not (value.isascii() and value.isdigit() and len(value) < 16):
        raise ArgumentTypeError(f"{value!r} is not a whole number, 0 or more")
    return int(value)


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ArgumentTypeError(f"there is no text encoding called {name!r}") from None
    return name
