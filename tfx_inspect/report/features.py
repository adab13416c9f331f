"""The table of features as the figures that a report stores."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import compress, islice
from typing import Any

import numpy as np
from msgspec import UNSET

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.measures.classes import ClassCounts
from tfx_inspect.measures.feature_table import FeatureTable
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.records.example import KINDS, ValueKind
from tfx_inspect.report.redaction import redacted_feature
from tfx_inspect.results.report import Feature, FeatureStats
from tfx_inspect.roles.base import FeatureRole
from tfx_inspect.roles.charts import Charted, number_charts
from tfx_inspect.roles.figures import number_frequencies, spreads_of, string_frequencies
from tfx_inspect.roles.plain import Number
from tfx_inspect.util.printing import share_text

_QUANTILES = 100
_NAMED_CLASSES = 100
# With hundreds of features, a report keeps this many quantiles and top values of each.
_FEW_QUANTILES, _FEW_VALUES = 20, 10
# So many pairs of a feature and a split are described at once, which bounds the memory.
_BLOCK = 1024


def describe_features(table: FeatureTable, detailed: bool = True) -> list[Feature]:
    """Without `detailed`, lists of quantiles and top values are short, as wide data needs."""
    step = max(1, _BLOCK // max(len(table.splits), 1))
    blocks = (np.arange(at, min(at + step, len(table))) for at in range(0, len(table), step))
    features = [feature for rows in blocks for feature in _described(table, rows, detailed)]
    for at in np.flatnonzero(~table.by_role(_is_plain)).tolist():
        features[at] = _in_its_role(features[at], table[at])
    if table.config.options.redact:
        return list(map(redacted_feature, features, table))
    return features


def _is_plain(role: FeatureRole) -> bool:
    """Whether the table's columns have all that is reported of the feature."""
    return type(role) is Number


def _described(table: FeatureTable, rows: np.ndarray, detailed: bool) -> Iterator[Feature]:
    """What is reported of any feature, whatever its role."""
    charts = _charts(table, rows)
    stats = _stats(table, rows, charts, detailed)
    kinds, is_list = table.kinds[rows].tolist(), table.is_list[rows].tolist()
    for at, (chart, _), has_kinds, listed in zip(
        rows.tolist(), charts, kinds, is_list, strict=True
    ):
        (name, sequence), kind = table.keys[at], stored_kind([*compress(KINDS[1:], has_kinds)])
        splits = dict(zip(table.splits, islice(stats, len(table.splits)), strict=True))
        yield Feature(name, kind, table.roles[at].name, sequence, listed, chart, splits)


def _charts(table: FeatureTable, rows: np.ndarray) -> list[Charted]:
    is_number = table.by_role(_is_plain)[rows]
    drawn = iter(number_charts("value", table.splits, table.numbers.distributions[rows[is_number]]))
    pairs = zip(rows.tolist(), is_number.tolist(), strict=True)
    return [next(drawn) if plain else table.roles[at].chart(table[at]) for at, plain in pairs]


def _stats(
    table: FeatureTable, rows: np.ndarray, charts: list[Charted], detailed: bool
) -> Iterator[FeatureStats]:
    """Those of each feature in each split, with one feature after another."""
    numbers, width = table.numbers[rows].flattened(), len(table.splits)
    listed = np.array([role.listed_values for role in table.roles[rows]]).repeat(width)
    listed = listed if detailed else np.minimum(listed, _FEW_VALUES)
    frequencies = number_frequencies(numbers, listed)
    for cell in np.flatnonzero(table.has_strings[rows]).tolist():
        strings = table[rows.item(cell // width)].splits[table.splits[cell % width]].strings
        frequencies[cell] = string_frequencies(strings.values, listed.item(cell))
    counts = table.present, table.absent, table.no_kind, table.empty, table.values
    return map(
        FeatureStats,
        *(each[rows].ravel().tolist() for each in (*counts, table.fewest, table.most)),
        *(each.tolist() for each in (numbers.nan, numbers.infinite, numbers.zeros)),
        [bars.get(split) for _, bars in charts for split in table.splits],
        spreads_of(numbers, _QUANTILES if detailed else _FEW_QUANTILES),
        spreads_of(table.string_lengths[rows].flattened()),
        frequencies,
    )


def _in_its_role(described: Feature, feature: ScannedFeature) -> Feature:
    """With what its role adds."""
    role = feature.role
    return replace(
        described,
        splits={name: role.statistics(s, feature, name) for name, s in described.splits.items()},
        layout=role.describe(),
        class_names=_class_names(feature) or UNSET,
        caption=role.caption_feature or UNSET,
        drawn=list(role.drawn_features) or UNSET,
    )


def _class_names(feature: ScannedFeature) -> dict[str, str]:
    listed = feature.role.class_list
    if listed is None or (points := feature.points) is None:
        return {}
    commonest = points.values[np.argsort(-points.weights, kind="stable")[:_NAMED_CLASSES]]
    return {
        str(id_): name for id_ in sorted(commonest.tolist()) if (name := listed.shown_name(id_))
    }


def with_class_figures(features: list[Feature], scan: Scan) -> list[Feature]:
    """Gives a one-hot or multi-hot label the count and share of each class, as figures."""
    label = scan.label
    if not label or not (label.is_one_hot or label.is_multi_hot) or ClassCounts not in scan.needs:
        return features
    at = scan.features.positions[label.name, label.sequence]
    if features[at].redacted or not scan.classes:
        return features
    places = range(
        min(max(each.max_count for each in features[at].splits.values()), _NAMED_CLASSES)
    )
    splits = dict(features[at].splits)
    for name, own in scan.classes.splits.items():
        counts = {label.named(place): own.get(place, RecordHits()).count for place in places}
        figures = {
            title[0].upper() + title[1:]: f"{count:,} ({share_text(count, splits[name].present)})"
            for title, count in counts.items()
        }
        splits[name] = replace(splits[name], figures=figures)
    return [*features[:at], replace(features[at], splits=splits), *features[at + 1 :]]


def stored_kind(kinds: Collection[ValueKind | None]) -> Any:
    """A `Feature.kind`, from all the kinds that its values have."""
    return "mixed" if len(kinds) > 1 else next(iter(kinds), "none")
