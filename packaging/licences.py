"""Gathers the licences of everything that the extension carries."""

import json
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from importlib.metadata import Distribution, distribution
from pathlib import Path

LICENCE_PREFIXES = ("license", "licence", "copying", "notice")
# These libraries' wheels name the Apache licence, but hold no copy of it.
APACHE_LIBRARIES = ("sentencepiece", "tokenizers")


def write_licences(root: Path, libraries: dict[str, Distribution], destination: Path) -> None:
    """Write one file for Python and one for each library. A library with no licence stops the build."""
    apache = root / "tokenizer" / "tokenloupe" / "vocabularies" / "LICENSE-APACHE"
    destination.mkdir()
    shutil.copy(root / "packaging" / "NOTICE.md", destination)
    shutil.copy(apache, destination)
    for name, files in [*python_components(libraries), *client_components(root / "vscode-client")]:
        licences = [apache] if name in APACHE_LIBRARIES else list(filter(is_licence, files))
        if not licences:
            sys.exit(f"No licence was found for {name}.")
        (destination / f"{name}.txt").write_bytes(b"\n\n".join(file.read_bytes() for file in licences))


def python_components(libraries: dict[str, Distribution]) -> Iterator[tuple[str, list[Path]]]:
    """Yield the name and files of Python, of PyInstaller, whose launcher the program holds, and of each library."""
    # Windows keeps Python's licence at the top, and other systems keep it with the standard library.
    yield "python", [*Path(sys.base_prefix).glob("LICENSE*"), *Path(sysconfig.get_path("stdlib")).glob("LICENSE*")]
    for name, library in (libraries | {"pyinstaller": distribution("pyinstaller")}).items():
        yield name, [Path(file.locate()) for file in library.files or []]


def client_components(client: Path) -> Iterator[tuple[str, list[Path]]]:
    """Yield the name and files of each npm package that is built into the client."""
    lock = json.loads((client / "package-lock.json").read_bytes())
    for folder, package in lock["packages"].items():
        if folder and not package.get("dev"):
            yield Path(folder).name, list((client / folder).iterdir())


def is_licence(file: Path) -> bool:
    """Return whether this file is named as a licence or a notice."""
    return file.name.lower().startswith(LICENCE_PREFIXES) and file.suffix not in (".py", ".pyc")
