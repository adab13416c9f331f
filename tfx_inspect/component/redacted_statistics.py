"""The `statistics` output without the values of redacted features. Counts and lengths stay.

A feature's statistics are built anew from what may stay, so whatever a later TFDV adds is left out.
"""

from __future__ import annotations

import math
import re
from typing import Any

import tensorflow_data_validation as tfdv

from tfx_inspect.component.redacted_records import Hides
from tfx_inspect.component.schema import declared_feature
from tfx_inspect.sources.statistics import REDACTED_MARK

# TFDV's validator reads an unset range as 0 to 0, which breaks any minimum above zero. This range
# holds no number, and its ends fit in an int64.
_NO_RANGE = 9e18, -9e18
_CUSTOM_WITHOUT_VALUES = re.compile(
    r"approximate|level_\d+_value_list_length\w*|missing_(value|index|weight)"
    r"|(min|max)_(weight_)?length_diff|image_(format_histogram|max_width|max_height)"
)


def redacted_statistics(statistics: Any, hides: Hides, schema: Any) -> Any:
    """A copy of a DatasetFeatureStatisticsList. `schema` may be None."""
    result = type(statistics)()
    result.CopyFrom(statistics)
    for dataset in result.datasets:
        dataset.ClearField("cross_features")
        for feature in dataset.features:
            if hides(feature.path.step[-1]) and not feature.HasField("struct_stats"):
                feature.CopyFrom(_without_values(feature, schema))
    return result


def _without_values(feature: Any, schema: Any) -> Any:
    kept = type(feature)(path=feature.path, type=feature.type)
    custom = (each for each in feature.custom_stats if _CUSTOM_WITHOUT_VALUES.fullmatch(each.name))
    kept.custom_stats.extend(custom)
    if not (field := feature.WhichOneof("stats")):
        return kept
    kept.custom_stats.add(name=REDACTED_MARK, str="values")
    stats = getattr(feature, field)
    is_number = feature.type in (feature.INT, feature.FLOAT)
    # A categorical number has string statistics, which have room for a count but not for a range.
    if is_number and not declared_feature(schema, feature.path.step).HasField("unique_constraints"):
        field = "num_stats"
    new = getattr(kept, field)
    new.common_stats.CopyFrom(stats.common_stats)
    if field == "num_stats":
        new.min, new.max = _NO_RANGE
        new.mean = new.std_dev = new.median = math.nan
        for histogram in feature.num_stats.histograms:
            new.histograms.add(type=histogram.type, num_nan=histogram.num_nan)
    elif field == "bytes_stats":  # They hold only counts and lengths.
        new.CopyFrom(stats)
    else:
        new.unique, new.invalid_utf8_count = stats.unique, stats.invalid_utf8_count
        new.avg_length = 0 if is_number else stats.avg_length
    return kept


def redacted_options(options_json: str, hides: Hides) -> tuple[str, list[str]]:
    """The StatsOptions without the parts that spread hidden values, and those parts' names.

    Slices and lifts are named after values, and a rare value's weighted count is its weight.
    """
    options, left_out = tfdv.StatsOptions.from_json(options_json), []
    if options.label_feature and hides(options.label_feature):
        options.label_feature = None
        left_out.append("label_feature")
    if any(map(hides, options.example_weight_map.all_weight_features())):
        options.weight_feature = options._per_feature_weight_override = None
        left_out.append("weights")
    # Which features a query reads is not known.
    if getattr(options, "experimental_slice_sqls", None):
        options.experimental_slice_sqls = None
        left_out.append("experimental_slice_sqls")
    specs = options.slicing_config.slicing_specs if options.slicing_config else []
    for spec in list(specs):
        keys = [*spec.feature_keys, *spec.feature_values]
        if spec.slice_keys_sql or any(map(hides, keys)):
            specs.remove(spec)
            left_out.append(f"slices by {' and '.join(map(repr, keys)) or 'SQL'}")
    if not specs:  # TFDV fails on a config with no slices.
        options.slicing_config = None
    return options.to_json(), left_out
