"""What every command shares: the workspace that its flags make, its inputs, and its exit status."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from tokenloupe import TokenloupeError
from tokenloupe_server.analysis import inputs, tokenizers
from tokenloupe_server.analysis.document import Document
from tokenloupe_server.analysis.inputs import Input, Messages, Selection
from tokenloupe_server.analysis.tokenizers import TokenizerChoice
from tokenloupe_server.analysis.workspace import Flags, Workspace
from tokenloupe_server.cli.output import FAILED, FINE, progress, say


class CliContext:
    """One run of a command. A failure with one input is said, and the others go on."""

    def __init__(self, arguments: Namespace, finds_prompts: bool = False) -> None:
        """`finds_prompts` is for a command that must know which files are prompts."""
        self.status = FINE
        self._options = vars(arguments)
        self._said: set[str] = set()
        self.errors: list[str] = []
        name = self._options.get("tokenizer")
        flags = Flags(
            tokenizer=None if name is None else get_tokenizer(name),
            special_tokens=self._options.get("special_tokens"),
            merges=self._options.get("merges"),
            encoding=self._options.get("encoding"),
            finds_imports=finds_prompts,
        )
        self.workspace = Workspace([Path.cwd()], flags)
        if flags.tokenizer:
            self.workspace.default_engine()  # a broken tokenizer ends the run before any file is read
        for other in self._options.get("tokenizers") or ():
            get_tokenizer(other)

    def inputs(self, selection: Selection | None = None, default: str = "-") -> list[Input]:
        """Return what the arguments stand for. With none, they stand for `default`."""
        names, text = self._options["paths"], self._options["text"]
        if not names and text is None:
            names = [default]
        found = [] if text is None else [inputs.text_input(text)]
        messages = Messages()
        for name in names:
            with messages.attempt():
                if name == "-":
                    found.append(self.standard_input())
                else:
                    found += inputs.path_inputs(self.workspace, name, selection or Selection(), messages)
        self.report(messages)
        return inputs.without_repeats(found)

    def texts(self, wanted: Sequence[Input]) -> Iterator[tuple[Input, str]]:
        """Yield each input that can be read, with its text."""
        for input in wanted:
            messages = Messages()
            content = None
            with messages.attempt():
                content = inputs.read_input(self.workspace, input, messages)
            self.report(messages)
            if content:
                yield input, content.text

    def only_document(self) -> tuple[Input, Document]:
        """Return the input of a command that takes one text."""
        texts = list(self.texts(self.inputs()))
        if self.status == FAILED:
            sys.exit(FAILED)
        if len(texts) != 1:
            raise TokenloupeError(f"this command takes one text, and was given {len(texts)}")
        input, text = texts[0]
        return input, self.workspace.document(text, input.path)

    def standard_input(self) -> Input:
        """Read standard input to its end."""
        if sys.stdin is None:
            raise TokenloupeError("standard input is closed")
        if sys.stdin.isatty():
            say("reading standard input; end it with Ctrl+D (on Windows, Ctrl+Z and Enter)")
        return inputs.stream_input(self.workspace, sys.stdin.buffer)

    def report(self, messages: Messages) -> None:
        """Say each message once. An error makes the run fail."""
        if messages.errors:
            self.status = FAILED
            self.errors += messages.errors
        for message in (*messages.notes, *messages.errors):
            if message not in self._said:
                self._said.add(message)
                say(message)


def get_tokenizer(name: str) -> TokenizerChoice:
    """Return the tokenizer that a flag names, after downloading it if this machine lacks it."""
    choice = tokenizers.choose_tokenizer(name, "--tokenizer")
    if tokenizers.needs_download(choice):
        with progress(f"Downloading {choice.source.name}") as report:
            tokenizers.download(choice, report)
    return choice
