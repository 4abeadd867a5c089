"""How well `count --chat` agrees with recorded bills, and how it fares on a file of 100,000 requests."""

import json
import random
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

import tokenloupe
from tests.benchmarks.documents import prose
from tests.support import COMMAND, shared

APIS = {
    "openai-chat": "OpenAI Chat",
    "openai-responses": "OpenAI Responses",
    "anthropic": "Anthropic",
    "gemini": "Gemini",
}
NOT_PLAIN = {"tools", "tool-calls", "schema", "thinking"}
REQUESTS = 100_000


class Comparison(NamedTuple):
    total: int
    billed: int
    is_plain: bool
    is_estimate: bool


def compare_with_bills(api):
    """Count each recorded request to one API with the command line."""
    lines = shared("requests/requests.jsonl").read_text(encoding="utf-8").split("\n")
    rows = [row for row in map(json.loads, filter(None, lines)) if row["api"] == api]
    with tempfile.TemporaryDirectory() as folder:
        names = [f"{number}.json" for number in range(len(rows))]
        for name, row in zip(names, rows, strict=True):
            Path(folder, name).write_text(json.dumps(row["request"] | {"model": row["model"]}))
        command = [*COMMAND, "count", "--chat", "--format", "json", *names]
        files = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)["files"]
    return [
        Comparison(
            file["chat"]["total"], row["billed"], NOT_PLAIN.isdisjoint(row["features"]), "estimate" in file["chat"]
        )
        for file, row in zip(files, rows, strict=True)
    ]


def exact_share(comparisons):
    return sum(each.total == each.billed for each in comparisons) / len(comparisons)


def near_share(comparisons):
    return sum(abs(each.total - each.billed) <= 0.02 * each.billed for each in comparisons) / len(comparisons)


def accuracy():
    print("| API | Requests | Within 2% | Exact | Plain text, exact | Without ≈, exact |\n|---|--:|--:|--:|--:|--:|")
    for api, title in APIS.items():
        compared = compare_with_bills(api)
        plain = [each for each in compared if each.is_plain]
        unmarked = [each for each in compared if not each.is_estimate]
        right = sum(each.total == each.billed for each in unmarked)
        without_mark = f"{right} of {len(unmarked)}" if unmarked else "always ≈"
        shares = f"{near_share(compared):.0%} | {exact_share(compared):.0%} | {exact_share(plain):.0%}"
        print(f"| {title} | {len(compared)} | {shares} | {without_mark} |")


def write_batch(path, requests, words):
    """Write a batch file whose requests share a system prompt, and each have a question of their own."""
    chooser, vocabulary = random.Random(0), prose(10**5).split()
    system = {"role": "system", "content": "You are a careful assistant. Answer in one short paragraph."}
    with path.open("w", encoding="utf-8") as file:
        for number in range(requests):
            question = {"role": "user", "content": " ".join(chooser.choices(vocabulary, k=words))}
            body = {"model": "gpt-4o", "messages": [system, question]}
            line = {"custom_id": f"request-{number}", "method": "POST", "url": "/v1/chat/completions", "body": body}
            print(json.dumps(line), file=file)


def seconds_and_peak(*arguments, folder=None):
    """Run a command, and return how long it took and its peak memory in MB."""
    began, peak = time.perf_counter(), 0
    with psutil.Popen([*COMMAND, *arguments], cwd=folder, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
    assert process.returncode == 0
    return time.perf_counter() - began, peak / 10**6


def in_the_library():
    lines = shared("requests/requests.jsonl").read_text(encoding="utf-8").split("\n")
    rows = [row for row in map(json.loads, filter(None, lines)) if row["api"].startswith("openai")]
    tokenizer = tokenloupe.load("o200k_base")
    tokenizer.count(prose(10**6))  # both then run on tiktoken

    def seconds(count):
        began = time.perf_counter()
        for row in rows:
            count(row)
        return time.perf_counter() - began

    counts = (
        lambda row: tokenizer.count(json.dumps(row["request"], ensure_ascii=False)),
        lambda row: tokenloupe.count_request(row["request"], model=row["model"]),
    )
    as_text, as_request = map(min, zip(*(map(seconds, counts) for _ in range(5)), strict=True))
    print(f"`count_request` on {len(rows)} requests: {as_request / as_text:.2f} times counting their JSON as text.")


def many_requests():
    print(f"| {REQUESTS:,} requests | Time / (2 × `count` + parse) | Peak, MB | Peak of `count`, MB |")
    print("|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "batch.jsonl")
        for words in (5, 30):
            write_batch(path, REQUESTS, words)
            began = time.perf_counter()
            with path.open(encoding="utf-8") as lines:
                for line in lines:
                    json.loads(line)
            parse = time.perf_counter() - began
            count, count_peak = seconds_and_peak("count", path)
            chat, chat_peak = seconds_and_peak("count", "--chat", path)
            label = f"Questions of {words} words, {path.stat().st_size / 10**6:.0f} MB"
            print(f"| {label} | {chat / (2 * count + parse):.2f} | {chat_peak:.0f} | {count_peak:.0f} |")
