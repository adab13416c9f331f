"""The set-up behind every make target."""

import shutil
import sys
from dataclasses import replace

import pytest

from scripts.stacks import STACKS, TFX_STACKS, Python, SetupError, choose, find_python, probe

DEBIAN_12 = Python("python", "3.11", "Linux", "x86_64", (2, 36), has_headers=True)
DEBIAN_13 = replace(DEBIAN_12, version="3.13", glibc=(2, 41))
APPLE_SILICON = replace(DEBIAN_12, system="Darwin", machine="arm64", glibc=())


@pytest.mark.parametrize(
    ("python", "names"),
    [
        (DEBIAN_12, []),
        (replace(DEBIAN_12, version="3.10"), ["tfx-1.16"]),
        (replace(DEBIAN_12, glibc=(2, 39)), ["tfx-1.21"]),
        (DEBIAN_13, ["tfx-1.21"]),
        (replace(DEBIAN_13, version="3.14"), []),
        (replace(DEBIAN_13, machine="aarch64"), []),
        (replace(DEBIAN_13, glibc=()), []),
        (APPLE_SILICON, ["tfx-1.21"]),
        (replace(APPLE_SILICON, version="3.10"), []),
    ],
)
def test_which_tfx_runs_where(python, names):
    assert [stack.name for stack in TFX_STACKS if stack.runs_on(python)] == names


@pytest.fixture
def no_pythons(tmp_path, monkeypatch):
    for name in ("PATH", "PYENV_ROOT", "UV_PYTHON_INSTALL_DIR"):
        monkeypatch.setenv(name, str(tmp_path))


@pytest.mark.parametrize(
    ("host", "advice"),
    [
        (DEBIAN_12, "pyenv install 3.10"),
        (DEBIAN_13, "pyenv install 3.13"),
        (replace(DEBIAN_13, machine="aarch64"), "pip install ."),
    ],
)
def test_a_refusal_says_what_to_do_in_two_lines(no_pythons, host, advice):
    with pytest.raises(SetupError) as refusal:
        choose(TFX_STACKS, host)
    _, fix = str(refusal.value).splitlines()
    assert advice in fix


def test_python_is_found_behind_an_inactive_pyenv_shim(no_pythons, tmp_path):
    version = probe(sys.executable).version
    shim = tmp_path / f"python{version}"
    shim.write_text("#!/bin/sh\nexit 127\n")
    shim.chmod(0o755)
    assert find_python(version) is None

    real = tmp_path / f"versions/{version}.1/bin/python"
    real.parent.mkdir(parents=True)
    real.symlink_to(sys.executable)
    assert find_python(version).path == str(real)


@pytest.mark.parametrize("stack", STACKS.values(), ids=STACKS)
def test_pins_are_plain_versions(stack):
    pins = [line for line in stack.pins.read_text().splitlines() if not line.startswith("#")]
    assert all("==" in pin and "/" not in pin and "--" not in pin for pin in pins)
    tfx = [pin for pin in pins if pin.startswith(("tfx==", "tensorflow=="))]
    assert tfx[-1].startswith(f"tfx=={stack.tfx}.") if stack.tfx else not tfx


@pytest.mark.packaging
def test_set_up_follows_the_checkout_and_recovers(repository, run, tmp_path):
    if find_python("3.13") is None:
        pytest.skip("needs Python 3.13")
    clone = tmp_path / "a clone"
    run("git", "clone", repository, clone, cwd=tmp_path)
    extension = clone / "tfx_inspect/records/_native.abi3.so"
    source = clone / "tfx_inspect/records/native/module.c"

    def set_up(check=True):
        done = run("make", "setup", "STACK=base", cwd=clone, check=check)
        return done.stdout + done.stderr

    # A folder that is not an environment may be someone's work.
    notes = clone / ".venv/notes.txt"
    notes.parent.mkdir()
    notes.touch()
    assert "left alone" in set_up(check=False)
    assert notes.exists()

    # What a run leaves when it is killed.
    notes.rename(clone / ".venv/.unfinished")
    (clone / ".venv/lib").mkdir()
    assert "Replacing" in set_up()
    run(clone / ".venv/bin/python", "-c", "import tfx_inspect.records._native", cwd=tmp_path)
    assert run("git", "status", "--short", cwd=clone).stdout == ""

    built = extension.stat().st_mtime_ns
    assert set_up() == ""
    assert extension.stat().st_mtime_ns == built

    code = source.read_text()
    source.write_text(f"#error unfinished edit\n{code}")
    assert "unfinished edit" in set_up(check=False)
    assert not extension.exists()

    source.write_text(code)
    assert set_up() == ""
    assert extension.exists()
    shutil.rmtree(clone)
