"""The command line, against scripts that only read and tokenize."""

import subprocess
import tempfile
import time
from pathlib import Path

from tests.benchmarks.client import YARDSTICK
from tests.benchmarks.documents import prose
from tests.support import COMMAND, git

FILES, FILE_SIZE = 2000, 6000


def best_seconds(commands, folder):
    """The least time of each command in five rounds. They take turns, so that a slow minute falls on all of them."""

    def once(command):
        began = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return time.perf_counter() - began

    rounds = [list(map(once, commands)) for _ in range(5)]
    return [min(times) for times in zip(*rounds, strict=True)]


def large_file():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "large.md").write_text(prose(10**7), encoding="utf-8")
        script, count = best_seconds([[*each, "count", "large.md"] for each in (YARDSTICK, COMMAND)], folder)
    print(f"`count` on 10 MB: {count / script:.2f} times a bare tiktoken script of {script:.2f} s.")


def folders():
    text = prose(FILES * FILE_SIZE)
    with tempfile.TemporaryDirectory() as folder:
        for number in range(FILES):
            path = Path(folder, "prompts", str(number % 50), f"{number}.md")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text[number * FILE_SIZE : (number + 1) * FILE_SIZE], encoding="utf-8")
        git("init", folder=folder)
        commands = [[*YARDSTICK, "folder"], [*COMMAND, "count", "."], [*COMMAND, "check"]]
        script, count, check = best_seconds(commands, folder)
    print(
        f"{FILES:,} prompts: `count` {count / script:.2f} and `check` {check / script:.2f} "
        f"times a script of {script:.2f} s."
    )
