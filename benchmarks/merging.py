"""Measures the summaries that Beam workers exchange: `python -m benchmarks.merging`."""

from __future__ import annotations

import pickle
import resource
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from benchmarks.data import _tabular
from tests.writing import write
from tfx_inspect.findings.measuring import scan_source
from tfx_inspect.options.declarations import Options
from tfx_inspect.passes.driver import Pass, Runner, merge_tree, tree_depth
from tfx_inspect.passes.units import units_of
from tfx_inspect.sources.resolve import resolve
from tfx_inspect.util.pickling import pickled

_RECORDS_EACH = 10_000
_DIFFERENT = 16  # Scanning 10,000 units would take far longer than merging them, so these repeat.


def _summary(seed: int, records: int) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = write(Path(folder, "data.tfrecord"), _tabular(seed, records), "gzip")
        source, options = resolve(path), Options()
        passes: list[Pass[Any]] = []

        class Noting(Runner):
            def __call__(self, work: Pass[Any], *rest: Any) -> Any:
                passes.append(work)
                return super().__call__(work, *rest)

        scan_source(source, options, Noting())
        [unit] = units_of(source, options.max_record_bytes, cut_files=False)
        return pickled(passes[0].summarise(unit))


def main() -> None:
    summaries = [_summary(seed, _RECORDS_EACH) for seed in range(_DIFFERENT)]
    print("| Summaries | Records | Rounds | Size of the result | CPU time | Peak memory |")
    print("|---:|---:|---:|---:|---:|---:|")
    for count in (1, 100, 1000, 10_000):
        start = time.process_time()
        merged = merge_tree(map(pickle.loads, islice(cycle(summaries), count)), count)
        seconds = time.process_time() - start
        assert merged.accumulator.records == count * _RECORDS_EACH
        size = len(pickle.dumps(merged, pickle.HIGHEST_PROTOCOL))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        print(
            f"| {count:,} | {count * _RECORDS_EACH:,} | {tree_depth(count)} | {size / 1e6:.1f} MB "
            f"| {seconds:.1f} s | {peak / 1e6:.0f} MB |",
            flush=True,
        )


if __name__ == "__main__":
    main()
