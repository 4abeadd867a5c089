"""Speed and memory, as ratios to yardsticks measured in the same run. docs/performance.md gives the method."""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.client import Client
from tests.benchmarks.documents import as_strings, prose
from tests.support import COMMAND

SERVER = [*COMMAND, "server"]
YARDSTICK = [sys.executable, "-m", "tests.benchmarks.yardstick"]
SIZES = {"10 KB": 10**4, "100 KB": 10**5, "1 MB": 10**6, "10 MB": 10**7}
PARSED = {"Python": ("a.py", "def ask(model):\n    return model.send({})\n\n\n"), "YAML": ("a.yaml", "- {}\n")}
LONG_LINE = re.compile(r"\n.{40}(?=.{20})")
KEYS = 150


def typing(command, text, keys=KEYS, name="a.md", **options):
    """Seconds to the first hints; the median and 95th percentile of a key, in milliseconds; and the peak in MB."""
    at = LONG_LINE.search(text, len(text) // 2).end()  # in code, this is inside a string
    line, column = text.count("\n", 0, at), at - text.rfind("\n", 0, at) - 1
    began = time.perf_counter()
    with Client(command, options) as client:
        client.open(name, text)
        client.hints(line)
        first, times = time.perf_counter() - began, []
        if name == "a.yaml":
            client.hover(line, column)  # waits for its strings, which the first hints did not
        for key in range(keys):
            if key % 10 == 9:
                time.sleep(0.3)
                client.ask_for_totals()
            time.sleep(0.025)
            began = time.perf_counter()
            client.edit(line, column + key, 0, " and so on"[key % 10])
            assert client.hints(line)
            times.append(1000 * (time.perf_counter() - began))
        return first, statistics.median(times), sorted(times)[int(0.95 * keys)], client.peak()


def keystrokes():
    _, floor, floor_95, _ = typing([*YARDSTICK, "floor"], prose(10**4))
    print(f"The floor: median {floor:.1f} ms, 95th percentile {floor_95:.1f} ms.\n")
    print("| Document | Median / floor | 95th / floor | First hints / recount | Peak, MB |\n|---|--:|--:|--:|--:|")
    rows = [(f"Markdown, {label}", prose(size), {}) for label, size in SIZES.items()]
    rows += [(f"Markdown, 1 MB, {name}", prose(10**6), {"tokenizer": name}) for name in ("WordPiece", "Unigram")]
    for label in ("1 MB", "10 MB"):
        rows.append((f"JSON, {label}", json.dumps(prose(SIZES[label]).split("\n\n"), indent=0), {"name": "a.json"}))
    for language, (name, form) in PARSED.items():
        rows += [
            (f"{language}, {label}", as_strings(form, SIZES[label]), {"name": name}) for label in ("10 KB", "1 MB")
        ]
    for label, text, options in rows:
        recount = typing([*YARDSTICK, "recount"], text, keys=1)[0]
        first, median, slow, peak = typing(SERVER, text, **options)
        print(
            f"| {label} | {median / floor:.2f} | {slow / floor_95:.2f} | {first / recount:.2f} | {peak:.0f} |",
            flush=True,
        )


def seconds(command):
    def once():
        began = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - began

    return min(once() for _ in range(3))


def counting():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.md")
        path.write_text(prose(10**7), encoding="utf-8")
        ratio = seconds([*COMMAND, "count", path]) / seconds([*YARDSTICK, "count", path])
    print(f"\n`count` on 10 MB: {ratio:.2f} times a bare tiktoken script.")


def opening(size):
    """Seconds from opening a document to its total, and the peak in MB, in a server that has already started."""
    text = prose(size)
    with Client(SERVER) as client:
        client.open("first.md", "a")
        client.total()
        began = time.perf_counter()
        client.open("a.md", text)
        client.total()
        return time.perf_counter() - began, client.peak()


def growth():
    small, large = (min(opening(size) for _ in range(3)) for size in (10**6, 10**7))
    slower, larger = large[0] / small[0], large[1] / small[1]
    print(f"The total of 10 MB: {slower:.1f} times the time of 1 MB, and {larger:.1f} times its peak.")


def long_day():
    text, peaks = prose(10**5), []
    with Client(SERVER) as client:
        for _ in range(2):
            for number in range(200):
                client.open(f"{number}.md", text)
                client.total()
                for edit in range(50):
                    client.edit(2, 0, 4, f"{edit:04}")
                client.hints(0)
                client.close()
            peaks.append(client.peak())
    print(f"Peak after 20,000 edits in 400 documents: {peaks[1] / peaks[0]:.2f} times that after half of them.")


keystrokes()
counting()
growth()
long_day()
