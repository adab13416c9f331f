"""What a schema changes in the statistics, as it does in StatisticsGen."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import tensorflow_data_validation as tfdv
from tensorflow_data_validation.utils import schema_util

from tfx_inspect.first_look.shapes import FeatureKey
from tfx_inspect.measures.scan import Scan
from tfx_inspect.sources.statistics import SEQUENCE

_OWN_GENERATORS = ("image_domain", "natural_language_domain")


def categorical_numbers(schema: Any) -> set[FeatureKey]:
    paths = (path.steps() for path in schema_util.get_categorical_numeric_feature_types(schema))
    return {(steps[-1], steps[0] == SEQUENCE) for steps in paths}


def needs_tfdv(schema: Any, scan: Scan) -> bool:
    """Whether the schema's rules need statistics that the scan has not gathered."""
    if schema.sparse_feature or schema.weighted_feature or _has_own_generator(schema.feature):
        return True
    categorical = categorical_numbers(schema)
    return any(
        feature.kind == "float" or not numbers.points().exact
        for split in scan.splits.values()
        for key, feature in split.features.items()
        if key in categorical and (numbers := feature.main_numbers) and numbers.count
    )


def options_with_schema(options_json: str, schema: Any) -> str:
    """The user's StatsOptions, for the `statistics` output."""
    options = tfdv.StatsOptions.from_json(options_json)
    # StatisticsGen refuses two schemas. Here the one in the options wins, and the other validates.
    if options.schema is None:
        options.schema = schema
    return options.to_json()


def options_for_rules(options_json: str | None, schema: Any) -> str:
    """StatsOptions for validation, of every record and feature.

    Of the user's options it takes only those that give the schema's rules more to go on.
    """
    given = tfdv.StatsOptions.from_json(options_json) if options_json else tfdv.StatsOptions()
    return tfdv.StatsOptions(
        schema=schema,
        vocab_paths=given.vocab_paths,
        enable_semantic_domain_stats=given.enable_semantic_domain_stats,
    ).to_json()


def _has_own_generator(features: Iterable[Any]) -> bool:
    return any(
        feature.WhichOneof("domain_info") in _OWN_GENERATORS
        or feature.HasField("validation_derived_source")
        or feature.struct_domain.sparse_feature
        or _has_own_generator(feature.struct_domain.feature)
        for feature in features
    )
