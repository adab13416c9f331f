"""New environments and a private copy of the project, both outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.stacks import ROOT, find_python

# These would let the checkout, or the make that started the tests, leak into a new environment.
_LEAKS = {"PYTHONPATH", "VIRTUAL_ENV", "MAKEFLAGS", "MAKELEVEL", "MFLAGS"}


def _run(*command, cwd, check=True, **variables):
    env = {name: value for name, value in os.environ.items() if name not in _LEAKS} | variables
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert not (check and done.returncode), done.stdout + done.stderr
    return done


class Environment:
    def __init__(self, folder: Path, python: str):
        self.folder = folder
        self.python = folder / "venv/bin/python"
        _run(python, "-m", "venv", "venv", cwd=folder)

    def run(self, program, *arguments, **options):
        return _run(self.python.with_name(program), *arguments, cwd=self.folder, **options)

    def pip(self, *arguments, **options):
        return self.run("pip", *arguments, **options)

    def install(self, requirement, **options):
        return self.pip("install", "--no-compile", requirement, **options)

    def versions(self):
        listing = json.loads(self.pip("list", "--format=json").stdout)
        return {package["name"]: package["version"] for package in listing}


@pytest.fixture(scope="session")
def run():
    return _run


@pytest.fixture
def new_environment(tmp_path):
    def create(version):
        python = find_python(version)
        if python is None:
            # CI must not pass by leaving a Python out.
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs Python {version}")
        return Environment(tmp_path, python.path)

    yield create
    shutil.rmtree(tmp_path / "venv", ignore_errors=True)


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """The work tree as it stands, uncommitted changes too, as a git repository of one commit."""
    folder = tmp_path_factory.mktemp("repository")
    listing = _run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listing.stdout.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ("git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false")
    for arguments in (["init"], ["add", "."], ["commit", "--no-verify", "-m", "Copy"]):
        _run(*git, *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="session")
def _built(repository, tmp_path_factory):
    # The wheel is built from the sdist, so a file that the sdist lacks shows up in both.
    folder = tmp_path_factory.mktemp("dist")
    _run(sys.executable, "-m", "build", "--no-isolation", "-o", folder, repository, cwd=folder)
    return folder


@pytest.fixture(scope="session")
def wheel(_built):
    [file] = _built.glob("*.whl")
    return file


@pytest.fixture(scope="session")
def sdist(_built):
    [file] = _built.glob("*.tar.gz")
    return file
