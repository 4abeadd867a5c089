"""Small repositories for coding agents, and ways to ask about them."""

from tests.server.repositories import commit

GUIDE = "".join(f"Step {number}: run the tests before you push.\n" for number in range(100))


def project(cli, files, links=None):
    """Commit files and symbolic links in the folder that the command line runs in."""
    for name, target in (links or {}).items():
        (cli.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (cli.folder / name).symlink_to(target)
    commit(cli.folder, files)


def skill(name, description="Use it for reports.", body="Steps.\n", more=""):
    return f"---\nname: {name}\ndescription: {description}\n{more}---\n{body}"


def context(cli, agent, *arguments):
    result = cli.json("context", "--agent", agent, "--show", "-t", "bpe", *arguments)
    return result["agents"][0]


def sent(cli, agent, *arguments):
    """Return all the text that an agent sends at the start."""
    return "\n".join(item["text"] for item in context(cli, agent, *arguments)["items"] if item["when"] == "start")


def found(cli, rule, *arguments):
    """Return the findings of one rule."""
    return [finding for finding in cli.json("check", *arguments)["findings"] if finding["rule"] == rule]


def places(findings):
    return [(finding["path"], finding["line"]) for finding in findings]
