"""The entry point `inspect`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from tfx_inspect.checks.codes import check_ignored
from tfx_inspect.dataset.dataset import Dataset
from tfx_inspect.dataset.loading import source_of
from tfx_inspect.options import checked_options
from tfx_inspect.profile.scan import scan_source
from tfx_inspect.report.build import build_contents
from tfx_inspect.report.report import Report
from tfx_inspect.report.storage import read_stored, stored_report_path
from tfx_inspect.sources.artifacts import EXAMPLES
from tfx_inspect.sources.metadata import REPORT_TYPE, latest_artifacts
from tfx_inspect.util.limits import MAX_RECORD_BYTES


def inspect(
    source: Any,
    *,
    component: str | None = None,
    sample_size: int = 100,
    seed: int = 0,
    label: str | None = None,
    key_features: str | Iterable[str] | None = None,
    spec: Any = None,
    ignore: Any = None,
    images: Mapping[str, Any] | None = None,
    deep: bool = False,
    max_record_bytes: int = MAX_RECORD_BYTES,
) -> Report:
    """Scans every record once, and returns the report that ExampleInspector would write.

    Args:
        source: Anything that `load` takes or returns. A stored report, or an ExampleInspector
            that has run, is opened as it is.
        component: As for `load`. For an ExampleInspector, its latest stored report is opened.
        sample_size: How many records of each split to show.
        seed: The same files and seed give the same sample.
        label: The label's name. Otherwise only an obvious name, such as "label", counts.
        key_features: Features, such as a customer id, whose values must not span splits.
        spec: A `tf.io` feature spec, or a (context, sequence) pair, to check the records against.
        ignore: Findings to silence, each as "code" or "code:feature".
        images: As for `load`.
        deep: Decode every image in full, and not only those in the sample.
        max_record_bytes: As for `load`.
    """
    if isinstance(source, Report):
        return source
    if component is not None and not isinstance(source, (list, tuple)):
        found = latest_artifacts(source, component, (REPORT_TYPE, EXAMPLES))
        source, component = found if len(found) > 1 else found[0], None
    if path := stored_report_path(source):
        return Report(read_stored(path))
    features = None
    if isinstance(source, Dataset):
        reading = source._reading
        features, images = reading.selected, images or reading.images
        if max_record_bytes == MAX_RECORD_BYTES:
            max_record_bytes = reading.glance.max_record_bytes
    options = checked_options(
        sample_size=sample_size,
        seed=seed,
        label=label,
        key_features=key_features,
        ignore=ignore,
        spec=spec,
        images=images,
        deep=deep,
        features=features,
        max_record_bytes=max_record_bytes,
    )
    check_ignored(options.ignore)
    return Report(build_contents(scan_source(source_of(source, component), options)))
