"""Builds files and git repositories for tests."""

import os
import subprocess

import pytest

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions, links and signals")


def git(folder, *arguments):
    """Run git in a folder, and return what it printed."""
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "protocol.file.allow=always"]
    done = subprocess.run(["git", "-C", folder, *identity, *arguments], capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def write(folder, files):
    """Write files exactly as given, from their names and their text or bytes."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def commit(folder, files=None):
    """Write files, and commit all that the folder holds, in a new repository if there is none."""
    folder.mkdir(parents=True, exist_ok=True)
    write(folder, files or {})
    if not (folder / ".git").exists():
        git(folder, "init")
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "--message", "A step")
    return folder


def record_programs(monkeypatch):
    """Return a list that gains the command of each program that this process starts from now on."""
    commands = []

    class RecordedPopen(subprocess.Popen):
        def __init__(self, command, *arguments, **options):
            commands.append(command)
            super().__init__(command, *arguments, **options)

    monkeypatch.setattr(subprocess, "Popen", RecordedPopen)
    return commands
