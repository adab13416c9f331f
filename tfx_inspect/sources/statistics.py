"""Reads an ExampleStatistics artifact, whether ours or StatisticsGen's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tfx_inspect.errors import INSTALL_TFX, InspectError
from tfx_inspect.sources.split_names import SPLIT_PREFIX, training_split
from tfx_inspect.storage import files
from tfx_inspect.storage.reading import read_file

STATISTICS_TYPE = "ExampleStatistics"
STATISTICS_NAME = "FeatureStats.pb"
SEQUENCE = "##SEQUENCE##"  # The parent that TFX gives to feature lists.
REDACTED_MARK = "redacted"  # A custom statistic of each feature whose values were left out.


def is_redacted(feature: Any) -> bool:
    """Whether a FeatureNameStatistics is one that ExampleInspector wrote without its values."""
    return any(each.name == REDACTED_MARK for each in feature.custom_stats)


def features_by_path(dataset: Any) -> dict[tuple[str, ...], Any]:
    """The features of a DatasetFeatureStatistics. Early releases of TFDV gave names, not paths."""
    return {tuple(each.path.step) or (each.name,): each for each in dataset.features}


def holds_statistics(path: str) -> bool:
    folders = files.children(path)[1] if files.is_folder(path) else ()
    return any(files.file_at(files.join(folder, STATISTICS_NAME)) for folder in folders)


def counterpart(baseline: Mapping[str, Any], split: str) -> Any:
    """The statistics of the baseline's split of the same name, or else of its training split."""
    name = split if split in baseline else training_split(baseline) or next(iter(baseline))
    return baseline[name]


def read_statistics(uri: str, what: str = "artifact") -> dict[str, Any]:
    """Each split's DatasetFeatureStatistics, of all its examples. `what` names it in an error."""
    from google.protobuf.message import DecodeError

    try:
        from tensorflow_metadata.proto.v0 import statistics_pb2
    except ImportError as error:
        raise InspectError(f"Reading TFX's statistics needs TFX ({error}). {INSTALL_TFX}") from None

    uri = files.plain_path(uri)
    found = {}
    for folder in files.children(uri)[1] if files.is_folder(uri) else ():
        path = files.join(folder, STATISTICS_NAME)
        if not files.file_at(path):
            continue
        try:
            stored = statistics_pb2.DatasetFeatureStatisticsList.FromString(read_file(path))
        except DecodeError as error:
            raise InspectError(f"The {what} {path} is damaged. Compute it again.") from error
        for dataset in stored.datasets:
            if dataset.name == "All Examples" or len(stored.datasets) == 1:
                found[files.base_name(folder).removeprefix(SPLIT_PREFIX)] = dataset
    if not found:
        raise InspectError(
            f"The {what} at {uri} has no {SPLIT_PREFIX}*/{STATISTICS_NAME}. Pass the statistics "
            "of an ExampleInspector or a StatisticsGen."
        )
    return found
