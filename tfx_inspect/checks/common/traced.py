"""What the checks of Transform share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from tfx_inspect.accumulators.hashes import BatchHashes, Identity
from tfx_inspect.accumulators.hits import MAX_HIT_IDS, RecordHits, combined
from tfx_inspect.checks.base import Case, Check, Problem, Scope, skipped, with_features
from tfx_inspect.checks.common.identities import row_ids
from tfx_inspect.lineage.steps import Fill, Raw, Step
from tfx_inspect.measures.config import Extra
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature

# The checks that would otherwise tell of a ruined feature, and blame its records.
OF_VALUES = ("constant", "non-finite", "outlier", "capped", "missing-marker", "missing-values")

_TIED = "Their raw records differ, so it is Transform that makes them equal. No action is needed."


def transform_check(
    code: str,
    doc: str | None,
    problems: tuple[Problem, ...],
    find: Callable[[Scan], Iterable[Case]],
    scope: Callable[[Scan], Scope] | None = None,
) -> Check:
    """Each feature has figures of its own to tell, so few findings are merged."""
    return Check(code, doc, problems, find, (Extra.LINEAGE,), scope or with_lineage, merge_from=6)


def with_lineage(scan: Scan) -> Scope:
    if scan.lineage_problem:
        return skipped(f"{scan.lineage_problem} So what Transform did was not checked.", True)
    if scan.lineage is None:
        return skipped("It needs the output of Transform, with its raw examples and its graph.")
    if scan.filters:
        return skipped("What Transform did is checked only on all records.", notable=True)
    return with_features(scan)


def traced(scan: Scan) -> Iterator[tuple[ScannedFeature, Step]]:
    """Each transformed feature, with its last step."""
    if scan.lineage:
        for feature in scan.features:
            if (step := scan.lineage.graph.step_of(feature.name)) and feature.splits:
                yield feature, step


def raw_behind(scan: Scan, step: Step) -> ScannedFeature | None:
    """The raw feature that a step is, with no more done to it than filling its gaps."""
    assert scan.lineage
    while isinstance(step, Fill):
        step = step.inputs[0]
    return scan.lineage.feature(step.name) if isinstance(step, Raw) else None


def gaps_of(feature: ScannedFeature) -> dict[str, RecordHits]:
    """The records in which it has no value."""
    found = {split: combined((p.lacking, p.empty)) for split, p in feature.splits.items()}
    return {split: hits for split, hits in found.items() if hits}


def traced_case(
    scan: Scan,
    problem: Problem,
    feature: ScannedFeature,
    step: Step,
    raw_hits: Mapping[str, RecordHits] | None = None,
    **more: Any,
) -> Case:
    """A case whose `{raw}` are the step's sources. With no `raw_hits`, it is of every record."""
    counts = {split: scan.splits[split].records for split in feature.splits}
    counts = {split: hits.count for split, hits in raw_hits.items()} if raw_hits else counts
    hits = more.pop("hits", None) or {split: RecordHits(count) for split, count in counts.items()}
    raw = [(split, id_) for split, own in (raw_hits or {}).items() for id_ in own.ids]
    more["figures"] = {"raw": step.sources, **more.get("figures", {})}
    return Case(
        problem, feature.name, hits, quotes=step.sources, raw=tuple(raw[:MAX_HIT_IDS]), **more
    )


def unless_tied_by_transform(scan: Scan, case: Case) -> Case:
    """Makes equal records a note, if all raw records are held and far fewer of those are equal."""
    assert scan.lineage
    first = scan.lineage.first
    if not case.pairs or case.feature is not None or not first.complete:
        return case
    ids = row_ids(first, (), ())
    found = (
        BatchHashes.of(batch, ids).for_identity(Identity(ids, True))[1] for batch in first.batches
    )
    hashes = np.concatenate(list(found))
    if 2 * (len(hashes) - len(np.unique(hashes))) >= case.count:
        return case
    problem = replace(case.problem, advice=_TIED, remedy="keep")
    return replace(case, problem=problem, severity="info", urgent=False)
