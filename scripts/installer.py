"""Runs uv, and gets it first if it is missing."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from scripts.stacks import ROOT, SetupError

_OLDEST_UV = (0, 8)
_OWN_UV = ROOT / ".venv-uv"


def run(*command: str | Path, cwd: Path = ROOT, env: dict[str, str] | None = None) -> str:
    """Runs a command in silence. What it printed is shown only if it fails."""
    done = subprocess.run(
        command, cwd=cwd, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    if done.returncode:
        raise SetupError(f"{done.stdout}\nThis failed: {' '.join(map(str, command))}")
    return done.stdout


def uv(*arguments: str | Path) -> str:
    # uv reads none of pip's settings, so pass on those that a private network needs.
    settings = {"UV_SYSTEM_CERTS": "1", "UV_NATIVE_TLS": "1", "UV_PYTHON_DOWNLOADS": "never"}
    if "UV_INDEX_URL" not in os.environ and (index := _index_of_pip()):
        settings["UV_DEFAULT_INDEX"] = index
    return run(_find_uv(), *arguments, env={**settings, **os.environ})


def _answer(*command: str | Path) -> str:
    try:
        return run(*command).strip()
    except (OSError, SetupError):
        return ""


def _index_of_pip() -> str:
    ask = (sys.executable, "-m", "pip", "config", "get", "global.index-url")
    return os.environ.get("PIP_INDEX_URL") or _answer(*ask)


def _find_uv() -> str | Path:
    own = _OWN_UV / "bin" / "uv"
    for command in ("uv", own):
        words = _answer(command, "--version").split()
        if words[:1] == ["uv"] and tuple(map(int, words[1].split(".")[:2])) >= _OLDEST_UV:
            return command
    print("Getting uv ...", file=sys.stderr)
    shutil.rmtree(_OWN_UV, ignore_errors=True)
    wanted = "uv>={}.{}".format(*_OLDEST_UV)
    with tempfile.TemporaryDirectory() as scratch:
        run(*_pip(Path(scratch)), "install", "--only-binary=:all:", "--target", _OWN_UV, wanted)
    return own


def _pip(scratch: Path) -> list[str | Path]:
    if _answer(sys.executable, "-m", "pip", "--version"):
        return [sys.executable, "-m", "pip"]
    try:
        run(sys.executable, "-m", "venv", scratch / "venv")
        return [scratch / "venv/bin/python", "-m", "pip"]
    except SetupError:
        return [sys.executable, _debian_pip_wheel(scratch) / "pip"]


def _debian_pip_wheel(scratch: Path) -> Path:
    """Debian's Python comes without pip or venv. This borrows pip, and needs no root for it."""
    (scratch / "lists/partial").mkdir(parents=True)
    apt = ("apt-get", f"-oDir::State::Lists={scratch}/lists", f"-oDir::Cache={scratch}")
    try:
        # One unreachable source fails the update, though the others may be enough.
        _answer(*apt, "update")
        run(*apt, "download", "python3-pip-whl", cwd=scratch)
        run("dpkg-deb", "--extract", next(scratch.glob("*.deb")), scratch / "pip")
        return next(scratch.glob("pip/**/pip-*.whl"))
    except (OSError, SetupError, StopIteration):
        raise SetupError(
            f"The set-up needs uv, or pip to get it with, and {sys.executable} has no pip.\n"
            "Install either (on Debian: `apt install python3-pip`), then run make again."
        ) from None
