"""Whether equal records are what coarse features give by chance, or are copies.

Chance explains them in either of two ways. The features may be coarse: independent ones would give
at least a hundredth as many repeats, and none is nearly unique or holds content. Or only common
rows recur, which `crowding.py` judges for tables of up to 128 single values. The repeats are still
copies if their counts show data that was written several times over, or if a split shares more rows
with training than training's own repeats predict.
"""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from tfx_inspect.accumulators.hashes import EVERYTHING, Identity
from tfx_inspect.checks.common.copies import Copies
from tfx_inspect.checks.common.crowding import repeats_are_crowded
from tfx_inspect.checks.common.distinct_records import DistinctRecords
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.split import SplitProfile
from tfx_inspect.statistics.feature import FeatureProfile

# Chance is first worked out as if features were independent. Real ones go together, and tie more.
_MARGIN = 100
# Their joint spread needs less of a margin, unless row ids say that the records are distinct.
_JOINT_MARGIN, _JOINT_MARGIN_WITH_IDS = 10, 100
# Ties between splits may be this many times as common as those within training.
_MORE_THAN_OWN = 3
# A count has to be this many standard deviations from what chance gives.
_DEVIATIONS = 4
# And overlap has to pass it by this share of the split, since splits are seldom drawn quite alike.
_OVERLAP_MARGIN = 0.03
# Values this long are content, and not a category.
_BLOB_BYTES = 256
# This many distinct rows, or copies of the only one, are enough to see a pattern in.
_ENOUGH = 20
_VARIED_COUNTS = 5


def ties_are_chance(
    scan: Scan, name: str, identity: Identity, pairs: float, ties: float, margin: float = _MARGIN
) -> bool:
    """Whether so many of these pairs of records could be equal, going by the split `name`."""
    split = scan.splits[name]
    if spread_explains(split, identity, pairs * margin, ties):
        return True
    sample = scan.measured(DistinctRecords).get(name)
    if not sample or not _is_table_of(sample, split, identity):
        return False
    if identity == sample.identity:
        values, counts = sample.values, sample.counts
    else:
        lines = np.nan_to_num(sample.values[[*map(identity.covers, sample.names)]], nan=-1e301)
        values, counts = np.unique(lines, axis=1, return_counts=True)
    # The split's own repeats speak only for ties that are about as common.
    own = float(counts @ (counts - 1)) / 2 / (sample.share * split.records**2 / 2)
    is_alike = ties <= _MORE_THAN_OWN * own * pairs
    margin = _JOINT_MARGIN if sample.identity == EVERYTHING else _JOINT_MARGIN_WITH_IDS
    return is_alike and repeats_are_crowded(values, counts > 1, sample.share, margin)


def spread_explains(split: SplitProfile, identity: Identity, pairs: float, ties: float) -> bool:
    """Whether independent features, each spread as it is, would give so many ties.

    Features that were not asked for have no statistics, and might explain any ties of a part.
    """
    if split.other_names and identity != EVERYTHING:
        return True
    return _chance(split, identity) * pairs >= ties


def _is_table_of(sample: DistinctRecords, split: SplitProfile, identity: Identity) -> bool:
    """Whether the sample holds all that the identity compares."""
    compared = [each for each in split.features.values() if identity.covers(each.name)]
    return (
        bool(compared)
        and not split.opaque
        and all(
            each.name in sample.names
            and not (each.sequence or each.shape.is_list or _is_blob(each))
            for each in compared
        )
    )


def duplicates_are_chance(scan: Scan, name: str, identity: Identity, copies: int) -> bool:
    records = scan.splits[name].records
    if copies == records - 1 and records >= _ENOUGH:
        return False
    if _times_written(scan.measured(Copies)[name].by[identity].multiplicities) > 1:
        return False
    return ties_are_chance(scan, name, identity, records**2 / 2, copies)


def overlap_is_chance(scan: Scan, name: str, shared: int) -> bool:
    """By Good and Turing, a fresh record is new as often as one of training's is the only one."""
    train, split = scan.splits[scan.main_split], scan.splits[name]
    if not ties_are_chance(
        scan, scan.main_split, EVERYTHING, train.records * split.records, shared
    ):
        return False
    rows = scan.measured(Copies)[scan.main_split].by[EVERYTHING].multiplicities
    kept, times = sum(times * count for times, count in rows.items()), _times_written(rows)
    once, twice = rows.get(times, 0), rows.get(2 * times, 0)
    expected = 1 - once * times / max(kept, 1)
    variance = expected * (1 - expected) / split.records
    variance += (once + 2 * twice + 1) * (times / max(kept, 1)) ** 2
    return shared / split.records <= expected + _DEVIATIONS * math.sqrt(variance) + _OVERLAP_MARGIN


def _times_written(rows: Mapping[int, int]) -> int:
    """How often many rows were written, given how many occur once, twice and so on.

    Independent draws from any distribution give counts f with (k + 1) f[k-1] f[k+1] >= k f[k]^2,
    so a peak at k is no coincidence. Nor is it one if every count is a multiple of k.
    """
    if sum(rows.values()) >= _ENOUGH and len(rows) >= _VARIED_COUNTS and math.gcd(*rows) > 1:
        return math.gcd(*rows)
    for k in sorted(rows.keys() - {1}):
        before, after = (_at_most(rows.get(near, 0)) for near in (k - 1, k + 1))
        peak = max(rows[k] - _DEVIATIONS * math.sqrt(rows[k]), 0)
        if (k + 1) * before * after < k * peak**2:
            return k
    return 1


def _at_most(count: int) -> float:
    return (math.sqrt(count + 1) + _DEVIATIONS / 2) ** 2


def _chance(split: SplitProfile, identity: Identity) -> float:
    """How often two unrelated records would be equal."""
    if split.opaque or split.other_names:
        return 0.0
    features = (each for each in split.features.values() if identity.covers(each.name))
    ties = [(each, _chance_of_a_tie(each, split.records)) for each in features]
    all_equal = all(tie == 1 for each, tie in ties if each.name != split.config.label)
    for feature, tie in ties:
        # Values that are all but unique tie because of the copies, and cannot explain them.
        if tie < 0.01 and tie * split.records < 5:
            return 0.0
        # One blob that every record carries says nothing, unless only the label differs.
        if _is_blob(feature) and (tie < 1 or all_equal):
            return 0.0
    return math.prod(tie for _, tie in ties)


def _is_blob(feature: FeatureProfile) -> bool:
    if strings := feature.main_strings:
        return strings.lengths.mean >= _BLOB_BYTES
    # A long list of floats is one too, unless it only encodes a category as 0 and 1.
    numbers = feature.numbers.get("float")
    is_long = 4 * feature.value_count >= _BLOB_BYTES * feature.present.count
    return bool(numbers and numbers.count and is_long and len(numbers.points().values) > _ENOUGH)


def _chance_of_a_tie(feature: FeatureProfile, records: int) -> float:
    present = feature.present.count
    values = feature.main_numbers or (feature.main_strings and feature.main_strings.values)
    if not values or not present:
        return 1.0
    tie = values.chance_of_a_tie ** max(1.0, feature.value_count / present)
    share = present / records
    return share**2 * tie + (1 - share) ** 2
