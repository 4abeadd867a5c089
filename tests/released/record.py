"""Records the answers of a release, which later versions must keep giving.

    python -m tests.released.record CHECKOUT VERSION

CHECKOUT is a checkout of that release. Record a version once, and never edit its answers.
"""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.released import questions
from tests.support import COMMAND


def record(release, scratch):
    training = ["train", "--text", questions.CORPUS, "--merges", "8", "--output", release / "trained.json"]
    subprocess.run([*COMMAND, *training], check=True, capture_output=True, cwd=scratch)

    answers = {}
    for number, command in enumerate(questions.COMMANDS):
        folder = scratch / str(number)
        questions.lay_out(folder, release)
        done = subprocess.run([*COMMAND, *questions.arguments_of(command)], cwd=folder, capture_output=True)
        answers[command] = questions.command_answer(folder, done.returncode, done.stdout.decode())

    folder = scratch / "project"
    questions.lay_out(folder, release)
    listed = subprocess.run([*COMMAND, "tokenizers", "--format", "json"], cwd=folder, capture_output=True).stdout
    answers["tokenizer names"] = questions.tokenizer_names(json.loads(listed))
    answers["library"] = questions.library_answer(folder)
    answers["server"] = asyncio.run(questions.server_answer(folder))
    lines = [json.dumps({"question": question, "answer": answer}) + "\n" for question, answer in answers.items()]
    (release / "answers.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    checkout, version = sys.argv[1:]
    os.environ["PYTHONPATH"] = os.pathsep.join(str(Path(checkout, name).resolve()) for name in ("tokenizer", "server"))
    release = Path(__file__).resolve().parent / version
    release.mkdir(exist_ok=True)
    with TemporaryDirectory() as scratch:
        record(release, Path(scratch).resolve())
