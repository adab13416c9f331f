"""The component on a small cluster: python -m benchmarks.clusters ENGINE [DATA ...]

With no DATA it races StatisticsGen on the table. Otherwise it gives the time on each dataset, and
each process's peak memory, which only Linux tells. Run nothing else meanwhile.
"""

from __future__ import annotations

import contextlib
import re
import shlex
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path

import psutil

from benchmarks.racing import RACE_COLUMNS, contend, folder_of, header, pairs_of, print_race, row
from scripts.clusters.engines import cluster, worker_pool
from scripts.clusters.install import main as install

# What a process is, by its command line.
_KINDS = {
    "Executor": "benchmarks.contenders",
    "Python worker": "SdkHarness",
    "Engine's worker": "TaskManagerRunner|ExecutorBackend",
    "Engine's master": "ClusterEntrypoint|master.Master|/prism ",
    "Job server": "JobServer",
}


def main(engine: str, *datasets: str) -> None:
    install((engine,))
    if not datasets:
        folder = str(folder_of("tabular"))
        with _running(engine) as arguments:
            ours, peer = (
                partial(contend, name, folder, arguments)
                for name in ("example_inspector", "statistics_gen")
            )
            header(*RACE_COLUMNS)
            print_race(engine, *pairs_of(ours, {"-": peer}))
        return
    header("Data", "Time", *_KINDS)
    for name in datasets:
        folder, peaks = str(folder_of(name)), dict.fromkeys(_KINDS, 0)
        with _running(engine) as arguments, ThreadPoolExecutor(1) as pool:
            run = pool.submit(contend, "example_inspector", folder, arguments)
            while not wait([run], 0.25).done:
                for kind, megabytes in _peaks():
                    peaks[kind] = max(peaks[kind], megabytes)
        row(name, f"{run.result().seconds:.0f} s", *(f"{peak} MB" for peak in peaks.values()))


@contextlib.contextmanager
def _running(engine: str) -> Iterator[str]:
    """The Beam arguments of a new cluster."""
    with (
        tempfile.TemporaryDirectory() as folder,
        cluster(engine, Path(folder)) as running,
        worker_pool(Path(folder)) as workers,
    ):
        yield shlex.join([*running.arguments, *workers])


def _peaks() -> Iterator[tuple[str, int]]:
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error, OSError):
            command = " ".join(process.cmdline())
            peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            for kind, pattern in _KINDS.items():
                if peak and re.search(pattern, command):
                    yield kind, int(peak[1]) // 1000


if __name__ == "__main__":
    main(*sys.argv[1:])
