"""Checks that lists are as long as they should be."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np

from tfx_inspect.checks.base import Check, Observation, observe
from tfx_inspect.engine.selection import Filter
from tfx_inspect.errors import quoted_list
from tfx_inspect.model.finding import Severity
from tfx_inspect.profile.across import FeatureAcrossSplits, total
from tfx_inspect.profile.feature import FeatureProfile
from tfx_inspect.profile.parallel_lists import AGREEMENT, ListGroup, misfits
from tfx_inspect.profile.scan import Scan
from tfx_inspect.profile.shapes import FeatureKey
from tfx_inspect.profile.shards import COUNTS, LISTS, SQUARED_COUNTS
from tfx_inspect.records.batch import Batch
from tfx_inspect.sketches.hits import RecordHits, combined
from tfx_inspect.storage.files import base_name
from tfx_inspect.util.names import PER_OBJECT_WORDS
from tfx_inspect.util.printing import counted

# Odd lengths are a surprise up to this share, or up to the second if there are only one or two.
_RARE, _UNCOMMON = 0.01, 0.05
_MIN_RECORDS = 20
_MIN_IN_FILE = 5
# Lists this long that all but agree are meant to be tensors.
_TENSOR_LENGTH = 16


def _odd_lengths(scan: Scan) -> Iterator[Observation]:
    for feature in scan.features:
        if feature.is_list and not feature.words & PER_OBJECT_WORDS:
            yield from _odd_length(scan, feature)


def _odd_length(scan: Scan, feature: FeatureAcrossSplits) -> Iterator[Observation]:
    counts: Counter[int] = Counter()
    for profile in feature.splits.values():
        counts.update({length: w.count for length, w in profile.lengths.commonest()})
    if not counts:
        return
    usual, usual_count = counts.most_common(1)[0]

    def odd_in(profile: FeatureProfile) -> RecordHits:
        others = [w for length, w in profile.lengths.cases.items() if length != usual]
        # An empty single value is a missing one. An empty tensor is an odd one.
        return combined([*others, profile.lengths.rest, *([profile.empty] if usual > 1 else [])])

    if not (cases := feature.gather(odd_in)):
        return
    few = usual_count >= _MIN_RECORDS and total(cases) <= max(1, _RARE * usual_count)
    by_split = len(counts) > 1 and all(
        len(profile.lengths.cases) <= 1 and profile.lengths.total().count >= _MIN_RECORDS
        for profile in feature.splits.values()
    )
    is_fixed = usual > 1 and len(counts) <= 3 and usual_count >= _MIN_RECORDS
    files = _odd_files(scan, feature, usual) if is_fixed and len(counts) > 1 else []
    if not (few or by_split or files or (is_fixed and total(cases) <= _UNCOMMON * usual_count)):
        return
    lengths = [f"{length:,}" for length, _ in counts.most_common(4)[1:]]
    if usual > 1 and any(profile.empty for profile in feature.splits.values()):
        lengths.append("0")
    where = f", which are all of {quoted_list(files, 3)}" if files else ""
    detail = (
        f"{feature.quoted} has {counted(usual, 'value')} in {counted(usual_count, 'record')}, "
        f"but {' or '.join(lengths) or 'another count'} in {total(cases):,}{where}."
    )
    advice = (
        "A FixedLenFeature will fail on the odd records. Fix their writer or drop them; if the "
        "length may vary, parse with VarLenFeature."
    )
    is_tensor = usual >= _TENSOR_LENGTH and not _may_be_clipped(counts)
    severity: Severity = "error" if is_tensor and (few or by_split) else "warning"
    key = feature.name, feature.sequence
    mask = Filter(partial(_has_other_length, key, usual), features=[feature.name])
    yield from observe(feature, cases, detail, advice, severity, mask)


def _may_be_clipped(counts: Counter[int]) -> bool:
    """Sequences cut to a maximum have that length nearly always, and all sorts below it."""
    return len(counts) > 4 and counts.most_common(1)[0][0] == max(counts)


def _odd_files(scan: Scan, feature: FeatureAcrossSplits, usual: int) -> list[str]:
    """The files with another length, if every file keeps to one."""
    odd = []
    for profile in (split.shards for split in scan.splits.values()):
        line = profile.lines.get((feature.name, False))
        for path, shard in profile.shards.items():
            if line is not None and line < len(shard.sums):
                lists, values, squares = shard.sums[line, [LISTS, COUNTS, SQUARED_COUNTS]]
                if squares * lists != values**2:
                    return []
                if lists >= _MIN_IN_FILE and values != usual * lists:
                    odd.append(base_name(path))
    return odd


def _has_other_length(key: FeatureKey, usual: int, batch: Batch) -> np.ndarray:
    mask = np.zeros(len(batch), bool)
    for column in batch.columns_for(key):
        if column.kind is not None:
            mask[column.rows[(column.lengths != usual) & (column.lengths + usual > 1)]] = True
    return mask


def unequal_lists(scan: Scan) -> Iterator[Observation]:
    """For `list-mismatch`: lists that are out of step with those that they go with."""
    features = {(feature.name, feature.sequence): feature for feature in scan.features}
    for group in scan.config.list_groups:
        for key in filter(features.__contains__, group):
            found = {
                name: s.lists.cases[key] for name, s in scan.splits.items() if key in s.lists.cases
            }
            cases, feature = {name: each.hits for name, each in found.items()}, features[key]
            if not cases or total(cases) > (1 - AGREEMENT) * feature.records + 1e-9:
                continue
            detail = (
                f"{feature.quoted} is not as long as the lists that it goes with in "
                f"{feature.how_many(cases)}: in the first, {next(iter(found.values())).first}."
            )
            advice = (
                "They will fail to stack, or be paired wrongly. When an item is skipped or a list "
                "is cut, do the same to every list."
            )
            mask = Filter(partial(_is_misfit, group, key), features=[name for name, _ in group])
            yield from observe(feature, cases, detail, advice, "warning", mask)


def _is_misfit(group: ListGroup, key: FeatureKey, batch: Batch) -> np.ndarray:
    mask = np.zeros(len(batch), bool)
    for found, rows, _ in misfits(batch, group):
        mask[rows] |= found == key
    return mask


CHECKS = (Check("odd-length", 130, "warning", "A few lists of another length", _odd_lengths),)
