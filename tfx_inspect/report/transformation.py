"""What a report says of Transform: each feature's making, and raw records with their results."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from tfx_inspect.accumulators.hashes import EVERYTHING, BatchHashes
from tfx_inspect.lineage.applying import CannotApply, LoadedGraph
from tfx_inspect.lineage.steps import OverBatch
from tfx_inspect.lineage.wording import step_texts
from tfx_inspect.measures.lineage import Lineage
from tfx_inspect.measures.scan import Scan
from tfx_inspect.records.batch import INDEX_MASK, Batch
from tfx_inspect.records.decode_python import batch_of
from tfx_inspect.records.example import Example
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.report.features import describe_features
from tfx_inspect.report.rows import build_rows
from tfx_inspect.results.report import Derivation, Feature, TracedRow, Transformation

_MAX_PAIRED = 400
_FEWEST = 25  # In each split. If fewer of the report's rows are paired, other records are added.

# A raw record, what the graph makes of it, and the report's record that has those values.
_Pair = tuple[StoredRecord, Example | None, StoredRecord | None]


def transformation(scan: Scan, features: Sequence[Feature]) -> Transformation | None:
    if (lineage := scan.lineage) is None:
        return None
    graph, raw_options = lineage.graph, lineage.raw.config.options
    derivations = []
    for feature in features:
        sources, step = graph.sources_of(feature.name), graph.step_of(feature.name)
        is_hidden = feature.redacted or any(map(raw_options.hides, sources))
        steps = step_texts(step, is_hidden) if step else ["indices or row lengths"]
        derivations.append(Derivation(feature.name, sources, steps))
    used = {name for each in derivations for name in each.sources}
    records = Counter[str]()
    for batch in lineage.first.batches:
        records[batch.origin.split] += len(batch)
    return Transformation(
        lineage.source.description,
        graph.folder,
        derivations,
        [each for each in describe_features(lineage.raw, detailed=False) if each.name in used],
        dict(records),
        lineage.first.complete,
        [name for name in lineage.first.shapes.names if not raw_options.wants(name)],
    )


def with_traced_rows(
    made: Transformation,
    scan: Scan,
    features: Sequence[Feature],
    shown: Sequence[StoredRecord],
    blamed: Sequence[StoredRecord],
) -> Transformation:
    """Runs the graph on the first raw records, and on the `blamed` ones.

    `shown` are the transformed records that the report has.
    """
    assert scan.lineage
    try:
        pairs = _pairs(scan.lineage, shown, blamed, is_filtered=bool(scan.filters))
    except CannotApply as error:
        return replace(made, note=f"No record is traced through Transform. {error}")
    raw_rows, result_rows = (
        build_rows(
            [(each, "finding" if each in blamed else "sample") for each in records],
            own,
            config.roles,
            hidden={f.name for f in own if f.redacted} if config.options.redact else None,
        )[0]
        for records, own, config in (
            ([raw for raw, *_ in pairs], made.raw_features, scan.lineage.raw.config),
            ([replace(raw, example=result) for raw, result, _ in pairs], features, scan.config),
        )
    )
    cells = {row.address: row.cells for row in result_rows}
    results = {raw.address: row.address.location if row else None for raw, _, row in pairs}
    kept = (row for row in raw_rows if row.address in cells)
    return replace(made, rows=[TracedRow(r, cells[r.address], results[r.address]) for r in kept])


def _pairs(
    lineage: Lineage,
    shown: Sequence[StoredRecord],
    blamed: Sequence[StoredRecord],
    is_filtered: bool,
) -> list[_Pair]:
    graph = LoadedGraph(lineage.graph)
    pairs: list[_Pair] = []
    # What depends on the batch comes out differently here.
    unsteady = {name for name, step in lineage.graph.steps.items() if step.every(OverBatch)}
    for split in lineage.source.splits:
        raws = [b for b in lineage.first.batches if b.origin.split == split and not b.opaque]
        results = list(map(graph.results, raws))
        own = [each for each in shown if each.address.split == split and each.example]
        found = list(
            islice(
                _matches(results, own, unsteady, lineage.first.complete),
                _MAX_PAIRED // len(lineage.source.splits),
            )
        )
        if raws and len(found) < _FEWEST and not is_filtered:
            found += [(0, row, None) for row in range(min(_FEWEST, len(raws[0])))]
        pairs += [(raws[at].record(row), results[at].example(row), each) for at, row, each in found]
    if blamed:
        results_of_blamed = map(graph.results(batch_of(blamed)).example, range(len(blamed)))
        pairs += [
            (raw, result, None) for raw, result in zip(blamed, results_of_blamed, strict=True)
        ]
    return list({pair[0].address: pair for pair in pairs[::-1]}.values())[::-1]


def _matches(
    results: Sequence[Batch], shown: Sequence[StoredRecord], but_for: set[str], are_all: bool
) -> Iterator[tuple[int, int, StoredRecord | None]]:
    """The batch and the row whose result each shown record equals. Transform keeps no order.

    Unless just one of all raw records gives it, only one with its own index counts.
    """
    if not shown:
        return
    wanted, places = _hashes(batch_of(shown), but_for), defaultdict(list)
    for at, hashes in enumerate(_hashes(each, but_for) for each in results):
        for row in np.flatnonzero(np.isin(hashes, wanted)).tolist():
            places[hashes.item(row)].append((at, row))
    for record, value in zip(shown, wanted.tolist(), strict=True):
        found, index = places[value], record.address.index
        in_place = [(at, r) for at, r in found if results[at].ids[r] & INDEX_MASK == index]
        if len(own := in_place or (found if are_all else [])) == 1:
            yield *own[0], record


def _hashes(batch: Batch, but_for: set[str]) -> np.ndarray:
    """An empty list counts as no feature, since releases of Transform write either."""
    columns = []
    for column in batch.columns:
        if (filled := column.lengths > 0).any() and column.name not in but_for:
            offsets = np.append(column.offsets[:-1][filled], column.offsets[-1])
            single = bool((np.diff(offsets) == 1).all())
            columns.append(
                replace(column, rows=column.rows[filled], offsets=offsets, single=single)
            )
    return BatchHashes.of(replace(batch, columns=columns), ()).for_identity(EVERYTHING)[1]
