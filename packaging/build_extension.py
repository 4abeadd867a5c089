"""Builds dist/tokenloupe.vsix for this platform. docs/install.md says what must be installed first."""

import platform
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from freezing import freeze
from libraries import required_libraries
from licences import write_licences

ROOT = Path(__file__).resolve().parent.parent
CLIENT = ROOT / "vscode-client"


def vscode_platform() -> str:
    """Return VS Code's name for the platform of this Python, which is the only one that its build runs on."""
    if sys.platform == "win32":
        return "win32-arm64" if sysconfig.get_platform() == "win-arm64" else "win32-x64"
    system = "alpine" if "musl" in sysconfig.get_config_var("SOABI") else sys.platform
    processor = "arm64" if platform.machine() in ("arm64", "aarch64") else "x64"
    return f"{system}-{processor}"


def main() -> None:
    """Freeze the server, add the licences, and pack both with the client."""
    libraries = required_libraries(ROOT / "pyproject.toml")
    freeze(ROOT, libraries, CLIENT / "bundled")
    write_licences(ROOT, libraries, CLIENT / "bundled" / "licences")
    shutil.copy(ROOT / "LICENSE", CLIENT)
    (ROOT / "dist").mkdir(exist_ok=True)
    npm = shutil.which("npm") or sys.exit("Node 20.19 or newer is needed, with npm.")
    subprocess.run([npm, "run", "--silent", "package", "--", "--target", vscode_platform()], cwd=CLIENT, check=True)
    if "ctok" not in libraries:
        print("This build has no estimates for Claude, which need Python 3.12 or newer.")


if __name__ == "__main__":
    main()
