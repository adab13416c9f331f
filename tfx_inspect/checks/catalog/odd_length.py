"""Lists of another length than the rest.

Why it hurts: A `FixedLenFeature` fails on them, and they do not batch.

Example: `embedding` has 768 values in 9,997 records, and 767 in 3.

Remedy: Fix their writer, or parse with `VarLenFeature` if the length may vary. Dropping is safe
where the length is meant to be fixed. Annotations of objects are exempt.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from tfx_inspect.accumulators.hits import RecordHits, combined
from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.checks.common.composites import tensor_parts
from tfx_inspect.checks.common.file_sums import COUNTS, LISTS, SQUARED_COUNTS, FileSums
from tfx_inspect.checks.common.traits import trait_case
from tfx_inspect.errors import quoted_list
from tfx_inspect.first_look.shapes import FeatureKey
from tfx_inspect.measures.config import Extra
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.passes.selection import Filter
from tfx_inspect.records.batch import Batch
from tfx_inspect.roles.examined import trait_hits
from tfx_inspect.statistics.across import total
from tfx_inspect.statistics.feature import FeatureProfile
from tfx_inspect.storage.files import base_name
from tfx_inspect.util.names import PER_OBJECT_WORDS

_MIN_RECORDS = 20
# Lists are meant to be equally long if they have only two lengths, or if all but this share of them
# agree, or if most do and their length is this many times as common as any other.
_RARE, _SPIKE = 0.01, 10
_MIN_IN_FILE = 5
# Lists this long that are meant to agree are tensors.
_TENSOR_LENGTH = 16

LISTS_DIFFER = Problem(
    "list",
    "warning",
    f"Among {_MIN_RECORDS} or more lists, one length stands out, or there are only two. Or a split "
    "or a file has a length of its own.",
    "{feature} has {usual:#value} in {usual_count:#record}, but {lengths} in {count}{where}.",
    "A FixedLenFeature will fail on the odd records. Fix their writer or drop them; if the length "
    "may vary, parse with VarLenFeature.",
)
TENSOR = replace(
    LISTS_DIFFER,
    name="tensor",
    severity="error",
    when=f"Some lists have an odd length, and the usual one is {_TENSOR_LENGTH} or more.",
)
CLIPPED = replace(
    LISTS_DIFFER,
    name="clipped",
    severity="info",
    when="All but 1% of the lists have the greatest length, as sequences that were cut to it do.",
    remedy="keep",
)
ARRAY = Problem(
    "array",
    "warning",
    "Arrays in bytes have an odd length, or have two sizes of which one is twice the other.",
    "{feature} holds {length} numbers in {some}, and otherwise {usual}.",
    "They will not batch. Twice or half as many means another dtype: cast before tobytes().",
)


def find(scan: Scan) -> Iterator[Case]:
    ragged = tensor_parts(scan)
    for feature in scan.features.where(scan.features.is_list):
        if not feature.words & PER_OBJECT_WORDS and feature.name not in ragged:
            yield from _odd_lists(scan, feature)
    for feature in scan.with_roles("tensor", "embedding"):
        yield from _odd_arrays(feature)


def _odd_lists(scan: Scan, feature: ScannedFeature) -> Iterator[Case]:
    counts = Counter[int]()
    for profile in feature.splits.values():
        counts.update({length: hits.count for length, hits in profile.lengths.commonest()})
    if not counts:
        return
    [(usual, usual_count)] = counts.most_common(1)
    if not (hits := feature.gather(partial(_odd_in, usual))):
        return
    by_split = len(counts) > 1 and all(
        len(profile.lengths.cases) <= 1 and profile.lengths.total().count >= _MIN_RECORDS
        for profile in feature.splits.values()
    )
    is_coarse = usual > 1 and 1 < len(counts) <= 3 and usual_count >= _MIN_RECORDS
    files = _odd_files(scan, feature, usual) if is_coarse else []
    if not (by_split or files or _are_meant_to_agree(counts, total(hits))):
        return
    lengths = [f"{length:,}" for length, _ in counts.most_common(4)[1:]]
    if usual > 1 and any(profile.empty for profile in feature.splits.values()):
        lengths.append("0")
    figures = {
        "usual": usual,
        "usual_count": usual_count,
        "lengths": " or ".join(lengths) or "another count",
        "where": f", which are all of {quoted_list(files, 3)}" if files else "",
    }
    problem = CLIPPED if _may_be_clipped(counts) else TENSOR if usual >= _TENSOR_LENGTH else None
    key = feature.name, feature.sequence
    mask = Filter(partial(_has_other_length, key, usual), features=[feature.name])
    yield Case(problem or LISTS_DIFFER, feature.name, hits, mask, figures)


def _odd_in(usual: int, profile: FeatureProfile) -> RecordHits:
    """An empty single value is a missing one. An empty tensor is an odd one."""
    others = [hits for length, hits in profile.lengths.cases.items() if length != usual]
    return combined([*others, profile.lengths.rest, *([profile.empty] if usual > 1 else [])])


def _are_meant_to_agree(counts: Counter[int], odd: int) -> bool:
    (usual, usual_count), *others = counts.most_common()
    if usual_count < _MIN_RECORDS:
        return False
    if odd <= max(1, _RARE * usual_count):
        return True
    stands_out = odd < usual_count and all(usual_count >= _SPIKE * count for _, count in others)
    return len(counts) <= 2 or (usual > 1 and stands_out and not _may_be_clipped(counts))


def _odd_arrays(feature: ScannedFeature) -> Iterator[Case]:
    counts = Counter(
        {length: total(hits) for length, hits in trait_hits(feature, "length").items()}
    )
    if len(counts) < 2:
        return
    usual, *others = counts
    is_other_dtype = len(others) == 1 and 2 * min(counts) == max(counts)
    if is_other_dtype or _are_meant_to_agree(counts, counts.total() - counts[usual]):
        for length in others:
            figures = {"length": length, "usual": usual}
            yield trait_case(ARRAY, feature, ("length", length), figures=figures)


def _may_be_clipped(counts: Counter[int]) -> bool:
    """Sequences cut to a maximum have that length nearly always, and all sorts below it."""
    return len(counts) > 4 and counts.most_common(1)[0][0] == max(counts)


def _odd_files(scan: Scan, feature: ScannedFeature, usual: int) -> list[str]:
    """The files with another length, if every file keeps to one."""
    odd = []
    for profile in scan.measured(FileSums).values():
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


_PROBLEMS = (LISTS_DIFFER, TENSOR, ARRAY, CLIPPED)
CHECK = Check("odd-length", __doc__, _PROBLEMS, find, (Extra.ROLES, FileSums))
