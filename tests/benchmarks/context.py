"""What agents load: the report on a large repository, and typing in a CLAUDE.md with many imports."""

import subprocess
import tempfile
from pathlib import Path

from tests.benchmarks.client import SERVER, YARDSTICK
from tests.benchmarks.command_line import best_seconds
from tests.benchmarks.documents import prose
from tests.benchmarks.keystrokes import typing
from tests.support import COMMAND

FILES, FOLDERS, PACKAGES, SKILLS, IMPORTS = 10_000, 1000, 10, 10, 20


def write_files(root, files):
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def make_repository(root):
    """Write a monorepo whose CLAUDE.md has its imports in the middle, where the keys are typed. Return that text."""
    imports = "".join(f"@docs/{number}.md\n" for number in range(IMPORTS))
    instructions = f"{prose(4700)}\n\n{imports}\n{prose(5000)}"
    files = {"CLAUDE.md": instructions, "AGENTS.md": prose(6000)}
    files |= {f"docs/{number}.md": prose(2000 + number) for number in range(IMPORTS)}
    files |= {f"packages/{number}/AGENTS.md": prose(1000 + number) for number in range(PACKAGES)}
    for number in range(SKILLS):
        front_matter = f"---\nname: s{number}\ndescription: Use it for task {number}.\n---\n"
        files[f".claude/skills/s{number}/SKILL.md"] = front_matter + prose(3000 + number)
    for number in range(FILES - len(files)):
        files[f"packages/{number % PACKAGES}/src/{number % FOLDERS}/{number}.py"] = "pass\n"
    write_files(root, files)
    for arguments in (["init"], ["add", "."]):
        subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True)
    return instructions


def context_speed():
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        instructions = make_repository(root)
        commands = [[*COMMAND, *each, "-t", "o200k_base"] for each in (["count", "--text", "Hello"], ["context"])]
        count, context = best_seconds(commands, root)
        print(f"`context` on {FILES:,} files: {context / count:.2f} times a `count --text` of {count:.2f} s.")

        _, floor, floor_95, _ = typing([*YARDSTICK, "floor"], instructions)
        _, median, slow, peak = typing(SERVER, instructions, name=(root / "CLAUDE.md").as_uri())
    print(
        f"A key in a CLAUDE.md with {IMPORTS} imports: median {median / floor:.2f} and 95th percentile "
        f"{slow / floor_95:.2f} times the floor's, with a peak of {peak:.0f} MB."
    )
