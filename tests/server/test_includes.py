import pytest

from tests.support import count
from tokenloupe.errors import NotCountedError
from tokenloupe_server.analysis.includes import included_tokens
from tokenloupe_server.project.workspace import Workspace

PART = "Name the source of each figure.\n"


def include(name):
    return f"{{% include {name!r} %}}\n"


@pytest.fixture
def included(tmp_path):
    """Write files into a project, and return what the first of them includes."""
    project = tmp_path / "project"
    project.mkdir()
    (project / "tokenloupe.toml").write_text("")

    def run(files):
        for name, text in files.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_bytes(text.encode())
        name, text = next(iter(files.items()))
        workspace = Workspace([project])
        return included_tokens(workspace, workspace.document(text, project / name))

    return run


def test_the_nearest_folder_wins_and_nested_includes_count(included):
    middle = include("parts/b.j2")
    files = {"x/y/main.j2": include("a.j2") * 2, "x/a.j2": middle, "a.j2": PART * 9, "parts/b.j2": PART}
    assert included(files) == 2 * (count(middle) + count(PART))


def test_the_first_name_that_exists_is_used(included):
    assert included({"main.j2": include(["gone.j2", "a.j2", "b.j2"]), "a.j2": PART, "b.j2": PART * 2}) == count(PART)


def test_a_cycle_counts_once(included):
    back = PART + include("main.j2") + include("a.j2")
    assert included({"main.j2": include("a.j2"), "a.j2": back}) == count(back)


def test_what_cannot_be_read_counts_as_nothing(included):
    main = include("gone.j2") + include("binary.j2") + include("x" * 5000) + include("a.j2")
    assert included({"main.j2": main, "binary.j2": "\x89PNG\0\0\0\x01", "a.j2": PART}) == count(PART)
    assert included({"plain.j2": PART}) is None


def test_nothing_outside_the_project_is_read(included, tmp_path):
    outside = tmp_path / "outside.j2"
    outside.write_text(PART)
    (tmp_path / "project" / "link.j2").symlink_to(outside)
    assert included({"main.j2": "".join(map(include, ["outside.j2", "../outside.j2", str(outside), "link.j2"]))}) == 0


def test_includes_that_multiply_meet_the_limit(included):
    with pytest.raises(NotCountedError, match="more than 1,000"):
        included({f"{number}.j2": include(f"{number + 1}.j2") * 10 for number in range(20)})


def test_count_names_the_includes_that_it_leaves_out(cli):
    cli.write("logo.png", b"\x89PNG\0\0\0\x01")
    optional = "{% include 'extra.j2' ignore missing %}"
    cli.write("main.j2", include("gone.j2") * 2 + include("logo.png") + include("main.j2") + optional)
    result = cli("count", "main.j2")
    assert (result.status, result.err.count("an include is not counted")) == (0, 3)
    for reason in ("gone.j2 is not found", "binary file", "main.j2 includes itself"):
        assert reason in result.err


async def test_the_lens_names_an_include_that_it_leaves_out(editor):
    (editor.root / "a.j2").write_text(PART)
    uri = editor.open("main.j2", include("a.j2") + include("gone.j2") * 2 + include("lost.j2"), "plaintext")
    _, added, left_out = (title for _, title in await editor.lenses(uri))
    assert added == f"includes add {count(PART)}"
    assert left_out == "not counted: gone.j2 is not found in the template's folder or above it (and 1 more)"
