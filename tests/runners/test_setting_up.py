"""What a user without Java or Go is told."""

import subprocess
import sys

import pytest

from scripts.stacks import ROOT


@pytest.mark.parametrize(
    ("engines", "missing"), [((), "Java 17 and Maven and Go"), (("prism",), "Go")]
)
def test_missing_programs_are_named(engines, missing, tmp_path):
    command = [sys.executable, "-m", "scripts.clusters.install", *engines]
    done = subprocess.run(
        command, cwd=ROOT, env={"PATH": str(tmp_path)}, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stderr.startswith(f"Install {missing}, which the PATH lacks.")
