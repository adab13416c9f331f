"""The sets of packages that we develop against, and which of them a Python can run."""

# The scripts run on whichever python3 the machine has, which may be older than the package needs.
from __future__ import annotations

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


class SetupError(Exception):
    """Something that the user has to put right. The message says how."""


@dataclass(frozen=True)
class Python:
    path: str
    version: str
    system: str
    machine: str
    glibc: tuple[int, ...]
    has_headers: bool


@dataclass(frozen=True)
class Stack:
    name: str
    pythons: tuple[str, ...]
    tfx: str | None = None
    glibc: tuple[int, ...] = ()
    machines: tuple[str, ...] = ()

    @property
    def pins(self) -> Path:
        return ROOT / "constraints" / f"{self.name}.txt"

    @property
    def requirements(self) -> list[str]:
        """The parts of pyproject.toml that make up the stack, as arguments for uv."""
        readers = ["--extra=tokenizers", "--extra=array-record"]
        if self.tfx:
            return [*readers, "--extra=tfx", "--extra=explore", "--group=dev"]
        return [*readers, "--extra=s3", "--extra=gcs", "--group=test", "--group=emulators"]

    def suits_host_of(self, python: Python) -> bool:
        if self.machines and f"{python.system} {python.machine}" not in self.machines:
            return False
        return python.system != "Linux" or python.glibc >= self.glibc

    def runs_on(self, python: Python) -> bool:
        return python.version in self.pythons and self.suits_host_of(python)


# The limits are those of the pinned wheels, above all TFDV, ML Metadata and tfx-bsl.
TFX_STACKS = (
    Stack("tfx-1.21", ("3.11", "3.12", "3.13"), "1.21", (2, 39), ("Linux x86_64", "Darwin arm64")),
    Stack("tfx-1.16", ("3.10",), "1.16", (2, 28), ("Linux x86_64", "Darwin x86_64")),
)
STACKS = {stack.name: stack for stack in (*TFX_STACKS, Stack("base", ("3.13",)))}

# A new interpreter answers, since an environment may carry a glibc of its own.
_PROBE = """
import json, os, platform, sys, sysconfig
library, release = platform.libc_ver()
print(json.dumps([
    sys.executable,
    "%d.%d" % sys.version_info[:2],
    platform.system(),
    platform.machine(),
    release if library == "glibc" else "",
    os.path.exists(os.path.join(sysconfig.get_path("include"), "Python.h")),
]))
"""


def probe(command: str | Path) -> Python | None:
    """What `command` is, or None if it does not run, like an inactive pyenv shim."""
    try:
        answer = subprocess.run([command, "-I", "-c", _PROBE], capture_output=True, check=True)
        path, version, system, machine, glibc, has_headers = json.loads(answer.stdout)
    except (OSError, ValueError, subprocess.CalledProcessError):
        return None
    release = tuple(int(part) for part in glibc.split(".")[:2] if part)
    return Python(path, version, system, machine, release, has_headers)


def find_python(version: str) -> Python | None:
    """A working Python of this version, from the PATH or from among pyenv's and uv's."""
    found = (probe(path) for path in _places(version))
    return next((python for python in found if python and python.version == version), None)


def _places(version: str) -> Iterator[str | Path]:
    for folder in os.get_exec_path():
        if path := shutil.which(f"python{version}", path=folder):
            yield path
    home = Path.home()
    pyenv = Path(os.environ.get("PYENV_ROOT") or home / ".pyenv")
    yield from pyenv.glob(f"versions/{version}.*/bin/python")
    uv = Path(os.environ.get("UV_PYTHON_INSTALL_DIR") or home / ".local/share/uv/python")
    yield from uv.glob(f"cpython-{version}.*/bin/python{version}")


def choose(stacks: tuple[Stack, ...], host: Python) -> tuple[Stack, Python]:
    """The first of `stacks` that this host can run, and the Python to run it."""
    possible = [stack for stack in stacks if stack.suits_host_of(host)]
    if not possible:
        libc = "glibc " + ".".join(map(str, host.glibc)) if host.glibc else "no glibc"
        system = f"{host.system} {host.machine}" + (f" with {libc}" * (host.system == "Linux"))
        raise SetupError(
            f"There is no build of {' or '.join(stack.name for stack in stacks)} for {system}.\n"
            "Use x86-64 Linux with glibc 2.39, or `pip install .` for all but the TFX component."
        )
    for stack in possible:
        for version in stack.pythons:
            python = find_python(version)
            if python and stack.runs_on(python):
                return stack, python
    stack = possible[0]
    raise SetupError(
        f"No usable Python was found: on this system, {stack.name} needs Python "
        f"{' or '.join(stack.pythons)}.\n"
        f"Install it with `uv python install {stack.pythons[-1]}` or "
        f"`pyenv install {stack.pythons[-1]}`, then run make again."
    )
