"""The commands in the manual's ```console blocks. `python -m tests.console_examples PAGE…` renews their output."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.support import COMMAND, ROOT, commit_all

BLOCK = re.compile(r"^```console\n(.*?)^```$", re.MULTILINE | re.DOTALL)
EXAMPLE = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


class Example(NamedTuple):
    command: str
    output: str

    def shows(self, output):
        """Whether this is the real output. A line `...` stands for any lines."""
        lines = [
            r"(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in self.output.rstrip().splitlines()
        ]
        return re.fullmatch("".join(lines), output) is not None


def examples_in(page):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [Example(*found) for block in blocks for found in EXAMPLE.findall(block)]


class Shell:
    """Runs a page's commands one after another, in a repository that holds examples/, on a machine with no models."""

    def __init__(self, folder):
        self._folder = shutil.copytree(ROOT / "examples", folder / "examples")
        commit_all(self._folder)
        self._environment = os.environ | {name: str(folder) for name in ("HF_HUB_CACHE", "OLLAMA_MODELS")}
        self._environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    def run(self, command):
        script = f'tokenloupe() {{ {shlex.join(COMMAND)} "$@"; }}\n{command}'
        done = subprocess.run(
            ["sh", "-c", script],
            cwd=self._folder,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        return "".join(f"{line.rstrip()}\n" for line in (done.stdout + done.stderr).rstrip().splitlines())


def renew(page):
    def renewed_example(found):
        example, output = Example(*found.groups()), shell.run(found[1])
        if example.shows(output):
            return found[0]
        print(f"{page.name}: {example.command}")
        return f"$ {example.command}\n{output}"

    def renewed_block(found):
        return f"```console\n{EXAMPLE.sub(renewed_example, found[1])}```"

    with tempfile.TemporaryDirectory() as folder:
        shell = Shell(Path(folder))
        page.write_text(BLOCK.sub(renewed_block, page.read_text(encoding="utf-8")), encoding="utf-8")


if __name__ == "__main__":
    for each in list(map(Path, sys.argv[1:])) or PAGES:
        renew(each)
