"""Tells, from its path, a file that a build tool or another program reads."""

import re
from pathlib import PurePosixPath

from tokenloupe_server.syntax.languages import TEMPLATE_SUFFIXES, Language, language_of

_NAMES = (
    # Manifests.
    r"package\.json|composer\.json|deno\.jsonc?|jsr\.json|bower\.json|manifest\.json|pnpm-workspace\.yaml",
    r"pyproject\.toml|setup\.cfg|tox\.ini|Pipfile|MANIFEST\.in|environment\.ya?ml|pubspec\.yaml|Chart\.yaml",
    r"Cargo\.toml|go\.(mod|sum|work)|Gemfile|Podfile|pom\.xml|vcpkg\.json|conanfile\.txt|tokenloupe\.toml",
    r"requirements[\w.-]*\.(txt|in)",
    # Lock files.
    r".*[.-]lock|.*[.-]lock\.(json|ya?ml|toml)|npm-shrinkwrap\.json|pylock\..*toml",
    # Build files.
    r"(GNU)?[Mm]akefile(\..*)?|CMake(Lists|Cache)\.txt|CMake\w*Presets\.json|meson_options\.txt|.*\.mk",
    r"(Docker|Container)file(\..*)?|(Jenkins|Vagrant|Rake|Proc|Brew|Caddy|Tilt|Earth|Snake|Doxy|Fast|[Jj]ust)file",
    r"BUILD|WORKSPACE|BUCK|SConstruct|configure|gradlew|mvnw|CODEOWNERS|CNAME|VERSION",
    r"(robots|ads|runtime|SOURCES|top_level|entry_points|dependency_links|requires)\.txt",
    # The settings of tools.
    r"[tj]sconfig(\..*)?\.json|(docker-)?compose(\..*)?\.ya?ml|action\.ya?ml|azure-pipelines\.ya?ml|mkdocs\.ya?ml",
    r"(angular|biome|lerna|nx|renovate|turbo|vercel)\.jsonc?|(ruff|rustfmt|clippy|netlify|rust-toolchain|uv)\.toml",
    r"\.(gitlab-ci|travis|pre-commit-config|pre-commit-hooks|readthedocs|golangci|goreleaser)\.ya?ml",
    r"\.[\w-]*(rc|ignore)(\.(json|ya?ml))?|\.git(attributes|keep|modules)|\.(editorconfig|mailmap|env(\..*)?)",
    r"\.[\w-]*-versions?",
)
_NAME = re.compile("|".join(_NAMES))
# Such as dev-requirements.txt. Among prompts, gather-requirements.txt and constraints.txt are prompts too.
_LIST_OF_PACKAGES = re.compile(r"([\w.-]*[._-])?(requirements|constraints)[\w.-]*\.(txt|in)")
_AMONG_PROMPTS = re.compile(r"(^|/)prompts?/|prompts?\.[^./]+$", re.IGNORECASE)
_IN_FOLDER = re.compile(
    r"(^|/)(\.github/(workflows/[^/]+|dependabot)\.ya?ml|\.circleci/[^/]+\.ya?ml|requirements/[^/]+\.(txt|in)"
    r"|\.(vscode|devcontainer)/[^/]+\.json|\.tokenloupe/mcp/.+\.json)$"
)
# Makefile.am is a build file, but makefile.instructions.md is only about one.
_SUFFIXES_OF_PROSE_ALONE = frozenset({".md", ".mdc", ".mdx", ".prompt", ".prompty"})
# In system.v2.j2 and greeting.de.j2, the inner suffix is no type of file.
_LABEL = re.compile(
    r"\.(v?\d+[\w-]*|system|user|assistant|prompts|default|base|short|long"
    r"|(en|de|fr|es|it|pt|nl|ru|ja|zh|ko|ar|hi|tr|sv|fi)([_-]\w+)?)",
    re.IGNORECASE,
)
# Among prompts, a whole word is a label too, as in code.review.j2.
_WORD_LABEL = re.compile(r"\.[\w-]{6,}")


def is_project_data(path: PurePosixPath) -> bool:
    """Return whether the file at a path from the project's root is a manifest, a build file or the like."""
    if path.suffix.lower() in _SUFFIXES_OF_PROSE_ALONE:
        return False
    if _NAME.fullmatch(path.name) or _IN_FOLDER.search(str(path)):
        return True
    if _LIST_OF_PACKAGES.fullmatch(path.name):
        return not _AMONG_PROMPTS.search(str(path))
    return path.suffix.lower() in TEMPLATE_SUFFIXES and _is_data_template(path)


def _is_data_template(path: PurePosixPath) -> bool:
    """Return whether a template writes anything but prose, as run.sh.j2 and Dockerfile.j2 do."""
    written = PurePosixPath(path.stem)
    if _NAME.fullmatch(written.name):
        return True
    if _LIST_OF_PACKAGES.fullmatch(written.name):
        return not _AMONG_PROMPTS.search(str(path))
    if _WORD_LABEL.fullmatch(written.suffix) and _AMONG_PROMPTS.search(str(path)):
        return False
    return language_of(written) is not Language.PROSE and not _LABEL.fullmatch(written.suffix)
