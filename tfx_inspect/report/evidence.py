"""Fetches the records that a report shows besides the sample."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from tfx_inspect.engine.fetch import Locator
from tfx_inspect.model.rows import Reason
from tfx_inspect.profile.across import FeatureAcrossSplits
from tfx_inspect.profile.classes import label_classes
from tfx_inspect.profile.scan import RecordKey, Scan
from tfx_inspect.records.stored import StoredRecord

_EXTRAS = 10
# Extras lie anywhere in the files, so they are fetched only where reading again costs nothing.
_EXTRAS_UP_TO_BYTES = 64 << 20


def fetched_records(scan: Scan, keys: Iterable[RecordKey]) -> dict[RecordKey, StoredRecord]:
    by_split: dict[str, list[int]] = defaultdict(list)
    for split, identifier in keys:
        by_split[split].append(identifier)
    return {
        (split, identifier): record
        for split, ids in by_split.items()
        for identifier, record in Locator(split, scan.logs[split]).fetch(ids)
    }


def extra_records(scan: Scan) -> dict[RecordKey, Reason]:
    """Records of rare classes and far outliers, which a uniform sample would miss."""
    small = sum(split.stream_bytes for split in scan.splits.values()) <= _EXTRAS_UP_TO_BYTES
    if not small or not scan.config.options.sample_size:
        return {}
    rare = [
        key for feature in scan.features if feature.is_label for key in _rare_classes(scan, feature)
    ]
    outliers = sorted(pair for feature in scan.features for pair in _outliers(feature))
    extras: dict[RecordKey, Reason] = {key: "extreme" for _, key in outliers[:_EXTRAS]}
    return extras | dict.fromkeys(rare[:_EXTRAS], "rare")


def _rare_classes(scan: Scan, feature: FeatureAcrossSplits) -> Iterator[RecordKey]:
    for split, profile in feature.splits.items():
        sampled = len(scan.splits[split].sample.items)
        for hits in reversed((label_classes(profile, limit=50) or {}).values()):
            if hits.count * sampled < 2 * profile.present.count:
                yield split, hits.ids[0]


def _outliers(feature: FeatureAcrossSplits) -> Iterator[tuple[float, RecordKey]]:
    """Each with its distance from the mean, negated so that the furthest sort first."""
    for split, numbers in feature.numbers().items():
        for extreme in (numbers.lowest, numbers.highest):
            if extreme and extreme.records.ids and numbers.deviation and not feature.role.is_media:
                deviations = abs(extreme.value - numbers.mean) / numbers.deviation
                if deviations > 6:
                    yield -deviations, (split, extreme.records.ids[0])
