import shutil
import subprocess

from tests.support import ROOT, absent


def test_actionlint_finds_nothing():
    actionlint = shutil.which("actionlint") or absent("actionlint is not on PATH")
    workflows = sorted((ROOT / ".github" / "workflows").glob("*.yml"))
    assert workflows
    done = subprocess.run([actionlint, *workflows], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
