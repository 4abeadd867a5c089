"""What users install is not the checkout, so try each way of getting it. The libraries come from this environment."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT, absent

OFFLINE_COUNT = """
import sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and sys.exit("not offline"))
import tokenloupe
from tokenloupe_server.cli import main
assert tokenloupe.__file__.startswith(sys.argv[1])
sys.exit(main(["explore", "a.md", "--output", "a.html"]) or main(["count", "a.md", "--format", "json"]))
"""


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_counts_offline(tmp_path, source):
    if source == "wheel":
        wanted = next((ROOT / "dist").glob("*.whl"), None) or absent("no wheel; run make wheel")
    else:
        wanted = f"git+{ROOT.as_uri()}" if shutil.which("git") and (ROOT / ".git").exists() else absent("no repository")
    target = tmp_path / "installed"
    done = subprocess.run(
        [sys.executable, "-m", "pip", "install", "--no-deps", "--target", target, wanted], capture_output=True
    )
    if source == "git" and b"No matching distribution" in done.stderr:
        absent("the build backend cannot be downloaded")
    assert done.returncode == 0, done.stderr.decode()
    (tmp_path / "a.md").write_text("two words")
    (tmp_path / "tokenloupe.toml").write_text("budget = 9")
    environment = os.environ | {"PYTHONPATH": str(target)}
    counted = subprocess.run(
        [sys.executable, "-c", OFFLINE_COUNT, target], cwd=tmp_path, env=environment, capture_output=True
    )
    assert json.loads(counted.stdout)["tokens"] == 2
