"""Runs the benchmarks, or those named, and prints Markdown tables. Run nothing else meanwhile."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from typing import NamedTuple

from benchmarks.racing import (
    QUIET,
    RACE_COLUMNS,
    Run,
    contend,
    folder_of,
    header,
    median_time,
    pairs_of,
    print_race,
    row,
    spread,
)

_COMMAND = [sys.executable, "-m", "tfx_inspect"]
_WORKERS = ("1 worker", "2 workers")
_FILES_AT_ONCE = ("1", "2", "4")
_TENSORFLOW_HEAD = """
import sys, tensorflow as tf
for record in tf.data.TFRecordDataset(sys.argv[1], "GZIP").take(3):
    print(tf.train.Example.FromString(record.numpy()))
"""


class Race(NamedTuple):
    """Two contenders on one dataset. The peer keeps the quickest of its settings."""

    data: str
    ours: str
    peer: str
    settings: tuple[str, ...] = ("-",)


RACES = {
    "inspect": Race("tabular", "inspect", "tfdv", _WORKERS),
    "one-file": Race("one-file", "inspect", "tfdv", _WORKERS[:1]),  # It cannot be split.
    "component": Race("tabular", "example_inspector", "statistics_gen", _WORKERS),
    "beam": Race("tabular", "example_inspector", "example_inspector_on_threads"),
    "lineage": Race("transformed", "inspect_traced", "inspect_untraced"),
    "wide": Race("wide", "inspect", "tfdv", _WORKERS),
    "text": Race("text", "inspect", "tfdv", _WORKERS),
    "jpeg": Race("jpeg", "inspect", "tfdv", _WORKERS),
    "parquet": Race("table-parquet", "inspect_table", "duckdb_summarize"),
    "table-csv": Race("table-csv", "inspect_table", "duckdb_summarize"),
    **{
        f"floor-{data}": Race(data, "inspect_time", "floor")
        for data in ("tabular", "wide", "text", "jpeg")
    },
    "verify": Race("tabular", "verify", "tf_data", ("2", "4")),
    "csv": Race("csv", "prepare_csv", "read_csv"),
    "where": Race("tabular", "where", "verify_alone"),
    "clean": Race("tabular", "clean", "inspect_alone"),
    "clean-copies": Race("copies", "clean", "inspect_alone"),
    "mend": Race("tabular", "mend", "beam_mend", _WORKERS),
    "sql": Race("tabular", "sql", "tf_group_by", _FILES_AT_ONCE),
    "batches": Race("tabular", "batches", "tf_batches", _FILES_AT_ONCE),
    "records": Race("tabular", "records", "tf_records"),
    "tf-dataset": Race("tabular", "to_tf_dataset", "tf_unbatched", _FILES_AT_ONCE),
}
SHAPES = ("sequences", "many-features", "sparse", "embeddings", "many-splits", "many-shards")
MEMORY = ("tabular", "10-million", "distinct-strings", "large-records")
_ASKING = {
    "where": "len(data.where('float_feature_0 > 2 and int_feature_1 = 0'))",
    "sql": "data.sql('select text_feature_3, avg(float_feature_3) from records group by 1')",
    "by": "tfx_inspect.inspect(data, by='int_feature_2')",
    "shuffled batches": "sum(1 for _ in data.batches(1024, shuffle=True))",
    "records": "sum(1 for _ in data)",
}


def main(names: list[str]) -> None:
    known = [*RACES, "head", *SHAPES, "memory"]
    if unknown := set(names) - set(known):
        sys.exit(f"There is no benchmark {', '.join(unknown)}. Choose from {', '.join(known)}.")
    names = names or known
    if set(names) & {*RACES, "head"}:
        header(*RACE_COLUMNS)
    for name in filter(RACES.__contains__, names):
        _race(name, RACES[name])
    if "head" in names:
        _head()
    if set(names) & set(SHAPES):
        header("Shape", "inspect", "verify", "Ratio", "Range", "Ten times the data", "Peak memory")
    for name in filter(SHAPES.__contains__, names):
        _shape(name)
    if "memory" in names:
        _memory()


def _race(name: str, race: Race) -> None:
    folder = str(folder_of(race.data))
    peers = {setting: partial(contend, race.peer, folder, setting) for setting in race.settings}
    print_race(name, *pairs_of(partial(contend, race.ours, folder), peers))


def _shape(name: str) -> None:
    folder = str(folder_of(name))
    verify = partial(contend, "verify", folder)
    pairs, _ = pairs_of(partial(contend, "inspect_shape", folder), {"-": verify})
    ours, peers = zip(*pairs, strict=True)
    larger = contend("inspect_shape", str(folder_of(f"{name}-x10")))
    growth = larger.seconds / statistics.median(run.seconds for run in ours)
    script = "import sys, tfx_inspect; tfx_inspect.inspect(sys.argv[1])"
    _, megabytes = _whole_process([sys.executable, "-c", script, folder])
    ratios = spread([mine.seconds / peer.seconds for mine, peer in pairs])
    row(name, *map(median_time, (ours, peers)), *ratios, f"{growth:.1f}x", f"{megabytes:.0f} MB")


def _whole_process(command: list[str]) -> tuple[Run, float]:
    """Its run, and its peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=QUIET
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed.")
    run = Run(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, {})
    return run, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def _head() -> None:
    file = str(next(folder_of("one-file").glob("*/*")))
    ours, peer = (
        [*_COMMAND, "head", "-n", "3", file],
        [sys.executable, "-c", _TENSORFLOW_HEAD, file],
    )
    print_race(
        "head", *pairs_of(lambda: _whole_process(ours)[0], {"-": lambda: _whole_process(peer)[0]})
    )


def _memory() -> None:
    header("Data", "Time", "Peak memory")
    for name in MEMORY:
        with tempfile.TemporaryDirectory() as output:
            _peak(name, [*_COMMAND, "report", str(folder_of(name)), "-o", f"{output}/report.html"])
    _peak("one-value, head", [*_COMMAND, "head", str(folder_of("one-value"))])
    for name, work in _ASKING.items():
        script = f"import sys, tfx_inspect; data = tfx_inspect.load(sys.argv[1]); {work}"
        _peak(f"10-million, {name}", [sys.executable, "-c", script, str(folder_of("10-million"))])
    with tempfile.TemporaryDirectory() as output:
        command = [*_COMMAND, "clean", str(folder_of("10-million")), "--drop=duplicates"]
        _peak("10-million, clean", [*command, "-o", f"{output}/cleaned"])
    for flags in (["--shuffle"], ["--shuffle", "--stratify=int_feature_1"]):
        with tempfile.TemporaryDirectory() as output:
            command = [*_COMMAND, "clean", str(folder_of("10-million")), "-o", f"{output}/moved"]
            flags = ["--resplit=train=0.8,eval=0.2", *flags]
            _peak(f"10-million, clean {' '.join(flags)}", [*command, *flags])


def _peak(name: str, command: list[str]) -> None:
    run, megabytes = _whole_process(command)
    row(name, f"{run.seconds:.1f} s", f"{megabytes:.0f} MB")


if __name__ == "__main__":
    main(sys.argv[1:])
