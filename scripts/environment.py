"""Brings a virtual environment up to date: python3 -m scripts.environment FOLDER [STACK]"""

from __future__ import annotations

import argparse
import fcntl
import hashlib
import os
import shutil
import sys
import tempfile
from pathlib import Path

from scripts.installer import uv
from scripts.stacks import ROOT, STACKS, TFX_STACKS, Python, SetupError, Stack, choose, probe

_RECORDS = ROOT / "tfx_inspect" / "records"

# Files in the environment: one while packages are changing, and a digest for each finished step.
_UNFINISHED = ".unfinished"
_DEPENDENCIES = ".dependencies"
_PACKAGE = ".package"


def prepare(folder: Path, stacks: tuple[Stack, ...]) -> None:
    stack, python = _reuse(folder, stacks) or _create(folder, stacks)
    if _read(folder / _DEPENDENCIES) != _dependencies_digest(stack):
        _install_dependencies(folder, stack, python)
    extension_is_due = _can_compile(python) and not _extensions()
    if _read(folder / _PACKAGE) != _package_digest() or extension_is_due:
        _install_package(folder, python)


def _reuse(folder: Path, stacks: tuple[Stack, ...]) -> tuple[Stack, Python] | None:
    python = probe(folder / "bin" / "python")
    if python is None or not (folder / "pyvenv.cfg").exists() or (folder / _UNFINISHED).exists():
        return None
    return next(((stack, python) for stack in stacks if stack.runs_on(python)), None)


def _create(folder: Path, stacks: tuple[Stack, ...]) -> tuple[Stack, Python]:
    host = probe(sys.executable)
    assert host is not None
    stack, base = choose(stacks, host)
    _overrides(stack, base)  # A refusal should come before anything is removed.
    if folder.is_dir() and any(folder.iterdir()):
        if not any((folder / name).exists() for name in ("pyvenv.cfg", _UNFINISHED)):
            raise SetupError(
                f"{folder} is not a virtual environment, so it was left alone.\n"
                "Move it away, or name another folder: make VENV=folder"
            )
        _say(f"Replacing {folder}, which is unfinished or cannot run {stack.name} ...")
        # The Python that was found may be the very one about to go.
        base = probe(os.path.realpath(base.path)) or base
        (folder / _UNFINISHED).touch()
        for entry in folder.iterdir():
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            elif entry.name != _UNFINISHED:
                entry.unlink()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _UNFINISHED).touch()
    uv("venv", "--allow-existing", "--no-project", "--python", base.path, folder)
    python = probe(folder / "bin" / "python")
    assert python is not None
    return stack, python


def _overrides(stack: Stack, python: Python) -> str:
    """TFDV asks for a pyfarmhash that has no wheel. Later ones do, but not for Python 3.10."""
    if not stack.tfx or (python.has_headers and shutil.which(os.environ.get("CXX", "c++"))):
        return ""
    if python.version != "3.10":
        return "pyfarmhash==0.5.1"
    raise SetupError(
        f"Installing {stack.name} needs a C++ compiler and the headers of {python.path}.\n"
        "Install them (on Debian or Ubuntu: `apt install g++ python3-dev`), then run make again."
    )


def _install_dependencies(folder: Path, stack: Stack, python: Python) -> None:
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as overrides:
        print(_overrides(stack, python), file=overrides, flush=True)
        _say(f"Installing {stack.name} on Python {python.version} into {folder} ...")
        (folder / _UNFINISHED).touch()
        uv(
            *("pip", "install", "--python", python.path, "-r", "pyproject.toml"),
            *stack.requirements,
            # Relative, since uv cuts this argument at spaces.
            *("--constraint", stack.pins.relative_to(ROOT), "--override", overrides.name),
            # Where Python may not cache bytecode itself, importing TFX takes three times as long.
            *([] if "UV_COMPILE_BYTECODE" in os.environ else ["--compile-bytecode"]),
        )
    (folder / _DEPENDENCIES).write_text(_dependencies_digest(stack))
    (folder / _UNFINISHED).unlink()


def _install_package(folder: Path, python: Python) -> None:
    (folder / _PACKAGE).unlink(missing_ok=True)
    # A failed build does not fail the install, so an old extension would pass for the new one.
    for extension in _extensions():
        extension.unlink()
    log = uv(
        *("pip", "install", "--verbose", "--python", python.path, "--editable", "."),
        *("--reinstall-package=tfx-inspect", "--no-deps", "--no-build-isolation"),
        # A plain path entry, which editors and type checkers can follow.
        "--config-setting=editable_mode=compat",
    )
    if not _extensions():
        if _can_compile(python):
            lines = [line for line in log.splitlines() if "error" in line.lower()]
            raise SetupError("\n".join([*lines, "The C extension did not compile."]))
        _say("There is no C compiler or no Python.h, so the much slower Python decoder will run.")
    (folder / _PACKAGE).write_text(_package_digest())


def _can_compile(python: Python) -> bool:
    return python.has_headers and shutil.which(os.environ.get("CC", "cc").split()[0]) is not None


def _extensions() -> list[Path]:
    return list(_RECORDS.glob("_native*.so"))


def _dependencies_digest(stack: Stack) -> str:
    return _digest(ROOT / "pyproject.toml", stack.pins)


def _package_digest() -> str:
    return _digest(ROOT / "pyproject.toml", ROOT / "setup.py", *_RECORDS.glob("native/*.[ch]"))


def _digest(*files: Path) -> str:
    # The paths count too, since an editable install breaks when the checkout moves.
    parts = (os.fsencode(file) + file.read_bytes() for file in sorted(files))
    return hashlib.sha256(b"\0".join(parts)).hexdigest()


def _read(file: Path) -> str:
    return file.read_text() if file.exists() else ""


def _say(message: str) -> None:
    print(message, file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "stack", nargs="?", choices=STACKS, help="default: the newest TFX that runs"
    )
    arguments = parser.parse_args()
    os.chdir(ROOT)
    # All environments share the extension in the checkout, so one set-up runs at a time.
    with open(__file__) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            prepare(arguments.folder, (STACKS[arguments.stack],) if arguments.stack else TFX_STACKS)
        except SetupError as error:
            sys.exit(str(error))
        except KeyboardInterrupt:
            sys.exit(130)


if __name__ == "__main__":
    main()
