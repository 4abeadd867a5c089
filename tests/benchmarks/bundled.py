"""How soon the extension's own server gives its first hints, beside the installed package. Run `make vsix` first."""

import shutil
import statistics
import time

from tests.benchmarks.client import Client
from tests.benchmarks.documents import prose
from tests.support import COMMAND, ROOT

ROUNDS = 9


def seconds_to_first_hints(command, text):
    began = time.perf_counter()
    with Client([*command, "server"]) as client:
        client.open("a.md", text)
        assert client.hints(0)
        return time.perf_counter() - began


def bundled_start():
    program = shutil.which("tokenloupe", path=ROOT / "vscode-client" / "bundled")
    if program is None:
        print("There is no bundled server to measure; run make vsix.")
        return
    text = prose(10**4)
    bundled, installed = [], []
    for _ in range(ROUNDS):  # in turns, so that a busy moment slows both alike
        bundled.append(seconds_to_first_hints([program], text))
        installed.append(seconds_to_first_hints(COMMAND, text))
    ratio = statistics.median(bundled) / statistics.median(installed)
    print(f"First hints from the bundled server: {ratio:.2f} times the time of the installed package.")


if __name__ == "__main__":
    bundled_start()
