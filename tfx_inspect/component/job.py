"""The Beam job. Workers import this module, so it must not import TFX or TensorFlow.

It uses only Create, ParDo and GroupByKey, in one chain, since DaskRunner has little else. Each
split's last summary goes back to the executor in a scratch file: what remains to be done is
small, and may need TFDV.
"""

from __future__ import annotations

import pickle
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import apache_beam as beam

from tfx_inspect.component import storage
from tfx_inspect.profile.plan import Plan, ScanConfig, Unit
from tfx_inspect.profile.scan import FAN_IN, Scan, merge_group, scan_unit, tree_depth
from tfx_inspect.storage import files

# The numbers of a split and of a node in its tree, then a child's position and its summary.
Node = tuple[int, int]
Child = tuple[int, bytes]


def run_job(pipeline: Any, plan: Plan, folder: str) -> Scan:
    """Gives what `run_plan` does, bit for bit."""
    counts = Counter(unit.split for unit in plan.units)
    names = list(counts)
    depths = [tree_depth(count) for count in counts.values()]
    with storage.scratch(folder) as scratch:
        nodes = (
            pipeline
            | "Units" >> beam.Create(plan.units)
            | "Scan" >> beam.Map(_scan, plan.recipe, names)
        )
        for level in range(1, max(depths) + 1):
            nodes = (
                nodes
                | f"Group{level}" >> beam.GroupByKey()
                | f"Merge{level}" >> beam.FlatMap(_merge, [d == level for d in depths], scratch)
            )
        _run_to_the_end(pipeline)
        results = storage.read_results(scratch, len(names))
        return Scan(plan, dict(zip(names, map(pickle.loads, results), strict=True)))


def _run_to_the_end(pipeline: Any) -> None:
    result = pipeline.run()
    try:
        result.wait_until_finish()
    finally:
        # DaskRunner leaves its client open, to call the scheduler for as long as the process lives.
        if type(result).__name__ == "DaskRunnerResult":
            result.client.close()


def _scan(unit: Unit, recipe: ScanConfig, names: list[str]) -> tuple[Node, Child]:
    storage.ensure_drivers(part.file.path for part in unit.parts)
    summary = pickle.dumps(scan_unit(unit, recipe), pickle.HIGHEST_PROTOCOL)
    return (names.index(unit.split), unit.position // FAN_IN), (unit.position, summary)


def _merge(
    group: tuple[Node, Iterable[Child]], is_root: list[bool], scratch: str
) -> Iterator[tuple[Node, Child]]:
    (split, position), children = group
    merged = merge_group(pickle.loads(child) for _, child in sorted(dict(children).items()))
    summary = pickle.dumps(merged, pickle.HIGHEST_PROTOCOL)
    if is_root[split]:
        storage.write_file(files.join(scratch, str(split)), summary)
    else:
        yield (split, position // FAN_IN), (position, summary)
