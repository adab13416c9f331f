import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.writing import example, frame, write
from tfx_inspect.cli import main

ROOT = Path(__file__).parents[2]


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line, parse_constant=pytest.fail) for line in self.out.splitlines()]

    @property
    def json(self):
        [value] = self.lines
        return value

    def row(self, start):
        """The words of the first line that starts with these."""
        return next(
            line for line in self.out.splitlines() if line.strip().startswith(start)
        ).split()


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs the command in this process, from the test's folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")
    monkeypatch.setenv("LINES", "40")

    def run(*arguments):
        return Result(main(list(map(str, arguments))), *capsys.readouterr())

    return run


@pytest.fixture
def start(tmp_path):
    """Starts the command as a process of its own."""
    processes = []

    def start(*arguments, env=None, python=(), **options):
        inherited = {k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "COLUMNS")}
        processes.append(
            subprocess.Popen(
                [sys.executable, *python, "-m", "tfx_inspect", *map(str, arguments)],
                cwd=tmp_path,
                env=inherited | {"PYTHONPATH": str(ROOT), "TERM": "xterm"} | (env or {}),
                **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options,
            )
        )
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()


def trip(number):
    company = ["Blue", "Blue", "Red", None][number % 4]
    return {"id": number, "fare": number / 4, "longitude": -122.05, "company": company}


@pytest.fixture
def trips(tmp_path):
    """300 records in train, and 100 in eval."""
    write(tmp_path / "trips/Split-train/data.gz", map(trip, range(300)), "gzip")
    write(tmp_path / "trips/Split-eval/data.gz", map(trip, range(300, 400)), "gzip")
    return "trips"


@pytest.fixture
def damaged(tmp_path):
    """100 records, of which 7 fails its checksum and 99 is cut short. Gives their offsets too."""
    frames = [bytearray(frame(example(trip(number)))) for number in range(100)]
    frames[7][20] ^= 1
    (tmp_path / "damaged.tfrecord").write_bytes(b"".join(frames)[:-9])
    return "damaged.tfrecord", [sum(map(len, frames[:index])) for index in (7, 99)]
