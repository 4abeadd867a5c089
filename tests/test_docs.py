"""The manual says what the product does."""

import re
from importlib.util import find_spec

import pytest

from tests.console_examples import PAGES, Shell, examples_in
from tests.support import posix_only
from tokenloupe_server.cli import COMMANDS


@posix_only
@pytest.mark.skipif(not find_spec("ctok"), reason="some examples show Claude's estimates, which need Python 3.12")
@pytest.mark.parametrize("page", [page for page in PAGES if examples_in(page)], ids=lambda page: page.name)
def test_each_example_shows_its_real_output(page, tmp_path):
    shell = Shell(tmp_path)
    for example in examples_in(page):
        output = shell.run(example.command)
        assert example.shows(output), f"$ {example.command}\n{output}"


def test_every_command_has_an_example():
    shown = " ".join(example.command for page in PAGES for example in examples_in(page))
    assert set(COMMANDS) - set(re.findall(r"tokenloupe (\w+)", shown)) == {"server"}


def test_every_module_that_the_manual_runs_exists():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    modules = re.findall(r"python -m (tests[\w.]*\w)", manual)
    assert modules
    assert [module for module in modules if not find_spec(module)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    def prose(path):
        return re.sub(r"(?ms)^```.*?^```$", "", path.read_text(encoding="utf-8"))

    def anchors(path):
        titles = re.findall(r"(?m)^#+ (.*)", prose(path))
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"
