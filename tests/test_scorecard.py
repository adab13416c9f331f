import subprocess
import sys
from pathlib import Path


def test_the_scorecard_runs(corpus):
    command = ["-m", "benchmarks.scorecard", corpus, "--sets", "penguin", "--seeds", "1"]
    printed = subprocess.run(
        [sys.executable, *command, "--twins", "1", "--faults", "copied_label", "leaked_copies"],
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    assert "| All | 6 of 6 (100.0%) |" in printed
    assert "| Twins with a false warning | 0 of 1 (0.0%) |" in printed
