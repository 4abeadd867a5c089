"""The flags that commands share."""

from argparse import ArgumentParser, ArgumentTypeError


def add_input(parser: ArgumentParser, paths: str = "files or folders; standard input if none, or for -") -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help=paths)
    parser.add_argument("--text", help="use this text in place of a file")
    parser.add_argument("--encoding", type=_encoding, help="of the files (default: UTF-8, UTF-16, else Windows-1252)")


def add_tokenizer(parser: ArgumentParser, several: str | None = None) -> None:
    """`several` is the default, in words, for a command that takes more than one."""
    parser.add_argument(
        "-t",
        "--tokenizer",
        metavar="NAME",
        dest="tokenizers" if several else "tokenizer",
        action="append" if several else "store",
        help=f"repeat it for each tokenizer (default: {several})"
        if several
        else "a tokenizer, a model, hf:ORG/NAME or a tokenizer.json (default: the project's, or o200k_base)",
    )
    parser.add_argument(
        "--special-tokens", choices=["text", "special"], help="how to read text such as <|endoftext|> (default: text)"
    )
    parser.add_argument("--merges", type=whole_number, metavar="N", help="cut a BPE to its first N merges")


def add_format(parser: ArgumentParser, *more: str) -> None:
    parser.add_argument("--format", choices=["text", "json", *more], default="text", help="default: text")


def whole_number(value: str) -> int:
    if not (value.isascii() and value.isdigit() and len(value) < 16):
        raise ArgumentTypeError(f"{value!r} is not a whole number, 0 or more")
    return int(value)


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ArgumentTypeError(f"there is no text encoding called {name!r}") from None
    return name
