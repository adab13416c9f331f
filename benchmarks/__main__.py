"""Runs the benchmarks, or those named, and prints Markdown tables. Run nothing else meanwhile."""

from __future__ import annotations

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

_OUR_RUNS = 5
_COMMAND = [sys.executable, "-m", "tfx_inspect"]
# Without cached bytecode, both sides would be timed compiling their source.
_QUIET = {**os.environ, "TF_CPP_MIN_LOG_LEVEL": "3", "PYTHONDONTWRITEBYTECODE": ""}
_TFDV_SETTINGS = ("1 worker", "1 worker, sketches", "2 workers", "2 workers, sketches")
_FILES_AT_ONCE = ("1", "2", "4")
_TENSORFLOW_HEAD = """
import sys, tensorflow as tf
for record in tf.data.TFRecordDataset(sys.argv[1], "GZIP").take(3):
    print(tf.train.Example.FromString(record.numpy()))
"""


class Race(NamedTuple):
    data: str
    ours: str
    peer: str
    settings: tuple[str, ...]
    target: float


RACES = {
    "inspect": Race("tabular", "inspect", "tfdv", _TFDV_SETTINGS, 20),
    "one-file": Race("one-file", "inspect", "tfdv", _TFDV_SETTINGS[:2], 20),  # It cannot be split.
    "component": Race("tabular", "example_inspector", "statistics_gen", _TFDV_SETTINGS, 12),
    "beam": Race("tabular", "example_inspector", "example_inspector_on_threads", ("-",) * 5, 0.87),
    "wide": Race("wide", "inspect", "tfdv", _TFDV_SETTINGS, 5),
    "text": Race("text", "inspect", "tfdv", _TFDV_SETTINGS, 5),
    "jpeg": Race("jpeg", "inspect", "tfdv", _TFDV_SETTINGS, 5),
    "verify": Race("tabular", "verify", "tf_data", ("2", "2", "2", "4", "4", "4"), 2),
    "where": Race("tabular", "where", "verify_alone", ("-",) * 5, 0.67),
    "clean": Race("tabular", "clean", "inspect_alone", ("-",) * 5, 0.25),
    "clean-copies": Race("copies", "clean", "inspect_alone", ("-",) * 5, 0.25),
    "sql": Race("tabular", "sql", "tf_group_by", _FILES_AT_ONCE, 5),
    "batches": Race("tabular", "batches", "tf_batches", _FILES_AT_ONCE, 3),
    "records": Race("tabular", "records", "tf_records", ("-",), 10),
    "tf-dataset": Race("tabular", "to_tf_dataset", "tf_unbatched", _FILES_AT_ONCE, 1),
}
MEMORY = ("1-million", "10-million", "distinct-strings", "large-records", "small-shards")
_ASKING = {
    "where": "len(data.where('float_feature_0 > 2 and int_feature_1 = 0'))",
    "sql": "data.sql('select text_feature_3, avg(float_feature_3) from records group by 1')",
    "by": "tfx_inspect.inspect(data, by='int_feature_2')",
    "shuffled batches": "sum(1 for _ in data.batches(1024, shuffle=True))",
    "records": "sum(1 for _ in data)",
}


def main(names: list[str]) -> None:
    known = [*RACES, "head", "memory"]
    if unknown := set(names) - set(known):
        sys.exit(f"There is no benchmark {', '.join(unknown)}. Choose from {', '.join(known)}.")
    names = names or known
    if names != ["memory"]:
        _row("Benchmark", "Ours", "Cores busy", "Peer", "Peer's best setting", "Ratio", "Target")
        _row(*["---"] * 7)
    for name in filter(RACES.__contains__, names):
        _race(name, RACES[name])
    if "head" in names:
        _head()
    if "memory" in names:
        _memory()


def _race(name: str, race: Race) -> None:
    folder = str(folder_of(race.data))
    runs = sorted((_contend(race.ours, folder) for _ in range(_OUR_RUNS)), key=_seconds)
    ours = runs[len(runs) // 2]
    peers = [{**_contend(race.peer, folder, s), "setting": s} for s in race.settings]
    for peer in peers:
        _check_agreement(ours["facts"], peer["facts"])
        print(
            f"{name}: {race.peer} with {peer['setting']}: {peer['seconds']:.2f} s", file=sys.stderr
        )
    best = min(peers, key=_seconds)
    _row(
        name,
        f"{ours['seconds']:.2f} s",
        f"{ours['cpu'] / ours['seconds']:.1f}",
        f"{best['seconds']:.2f} s",
        best["setting"],
        f"{best['seconds'] / ours['seconds']:.3g}x",
        f"{race.target}x",
    )


def folder_of(name: str) -> Path:
    # A child inherits its parent's peak memory, so the data is made in another process.
    command = [sys.executable, "-m", "benchmarks.data", name]
    return Path(subprocess.check_output(command, text=True).strip())


def _seconds(run: dict[str, Any]) -> float:
    return run["seconds"]


def _contend(*arguments: str) -> dict[str, Any]:
    command = [sys.executable, "-m", "benchmarks.contenders", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env=_QUIET)
    if done.returncode:
        sys.exit(f"{' '.join(arguments)} failed:\n{done.stderr[-3000:]}")
    return json.loads(done.stdout.splitlines()[-1])


def _check_agreement(ours: dict[str, float], theirs: dict[str, float]) -> None:
    for fact in sorted({*ours, *theirs}):
        if not math.isclose(
            ours.get(fact, math.nan), theirs.get(fact, math.nan), rel_tol=1e-6, abs_tol=1e-9
        ):
            sys.exit(
                f"We and the peer disagree on {fact}: {ours.get(fact)} and {theirs.get(fact)}."
            )


def _whole_process(command: list[str]) -> tuple[float, float]:
    """Its seconds, and its peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=_QUIET
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed.")
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def _head() -> None:
    file = str(next(folder_of("one-file").glob("*/*")))
    commands = [*_COMMAND, "head", "-n", "3", file], [sys.executable, "-c", _TENSORFLOW_HEAD, file]
    ours, peer = ([_whole_process(command)[0] for _ in range(_OUR_RUNS)] for command in commands)
    median = statistics.median(ours)
    _row(
        "head", f"{median:.2f} s", "", f"{min(peer):.2f} s", "", f"{min(peer) / median:.1f}x", "10x"
    )


def _memory() -> None:
    print()
    _row("Data", "Time", "Peak memory")
    _row(*["---"] * 3)
    for name in MEMORY:
        with tempfile.TemporaryDirectory() as output:
            command = [*_COMMAND, "report", str(folder_of(name)), "-o", f"{output}/report.html"]
            seconds, megabytes = _whole_process(command)
        _row(name, f"{seconds:.1f} s", f"{megabytes:.0f} MB")
    for name, work in _ASKING.items():
        script = f"import sys, tfx_inspect; data = tfx_inspect.load(sys.argv[1]); {work}"
        command = [sys.executable, "-c", script, str(folder_of("10-million"))]
        seconds, megabytes = _whole_process(command)
        _row(f"10-million, {name}", f"{seconds:.1f} s", f"{megabytes:.0f} MB")
    with tempfile.TemporaryDirectory() as output:
        command = [*_COMMAND, "clean", str(folder_of("10-million-copies")), "--drop=duplicates"]
        seconds, megabytes = _whole_process([*command, "-o", f"{output}/cleaned"])
    _row("10-million-copies, clean", f"{seconds:.1f} s", f"{megabytes:.0f} MB")


def _row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
