"""Finds the Python libraries that the extension must carry."""

import tomllib
from importlib.metadata import Distribution, distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def required_libraries(pyproject: Path) -> dict[str, Distribution]:
    """Return every library that the project needs on this platform, directly or not, by name."""
    pending = tomllib.loads(pyproject.read_text(encoding="utf-8"))["project"]["dependencies"]
    libraries: dict[str, Distribution] = {}
    while pending:
        requirement = Requirement(pending.pop())
        name = canonicalize_name(requirement.name)
        is_needed = requirement.marker is None or requirement.marker.evaluate({"extra": ""})
        if is_needed and name not in libraries:
            libraries[name] = distribution(name)
            pending += libraries[name].requires or []
    return libraries
