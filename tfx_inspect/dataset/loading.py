"""The entry points `load` and `verify`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tfx_inspect.csv_input.options import CsvReading
from tfx_inspect.dataset.damage import DamagePolicy, OnError
from tfx_inspect.dataset.dataset import Dataset, view_of
from tfx_inspect.dataset.view import View
from tfx_inspect.errors import InspectError, warn
from tfx_inspect.formats.reader import foreign_fault
from tfx_inspect.options.csv import csv_reading
from tfx_inspect.options.declarations import FOR_CSV, Options
from tfx_inspect.options.keywords import check_keywords, takes_options
from tfx_inspect.passes.verification import Verification, verify_source
from tfx_inspect.sources.resolve import resolve
from tfx_inspect.sources.source import Source
from tfx_inspect.util.limits import MAX_RECORD_BYTES


@takes_options(FOR_CSV)
def load(
    source: Any,
    *,
    component: str | None = None,
    on_error: OnError = "raise",
    images: Mapping[str, Any] | None = None,
    tokens: Mapping[str, Any] | None = None,
    waveforms: Mapping[str, Any] | None = None,
    arrays: Mapping[str, Any] | None = None,
    class_names: Any = None,
    max_record_bytes: int = MAX_RECORD_BYTES,
    **csv: Any,
) -> Dataset:
    """Opens records for reading, with no feature spec.

    Args:
        source: A TFX component, channel or artifact; a file, folder, glob, `name@N` pattern or
            URI; a list of these; or a dict of them by split. With `component`, it is ML
            Metadata: an SQLite file, a connection config or a pipeline root.
        component: The id of a component whose latest Examples to load.
        on_error: "raise" stops at damage with a DamagedDataError. "skip" warns and goes on.
        images: Overrides of how images are stored, as {feature: {"shape": ..., "dtype": ...}}.
        tokens: Features of token ids, as {feature: the path of a vocabulary}.
        waveforms: Features of bare audio samples, as {feature: the sample rate}.
        arrays: Features of arrays in bytes, as {feature: dtype}.
        class_names: The label's class names, as a list or a file's path; or those by feature.
        max_record_bytes: A larger record counts as damage, and is never held in memory.
    """
    check_keywords("load", csv, FOR_CSV)
    if on_error not in ("raise", "skip"):
        raise InspectError(f"on_error must be 'raise' or 'skip', not {on_error!r}.")
    options = Options().updated(
        images=images,
        tokens=tokens,
        waveforms=waveforms,
        arrays=arrays,
        class_names=class_names,
        max_record_bytes=max_record_bytes,
    )
    view = View.of(source_of(source, component, csv_reading(csv)), options, DamagePolicy(on_error))
    check_loadable(view)
    return Dataset(view)


@takes_options(FOR_CSV)
def verify(
    source: Any, *, component: str | None = None, max_record_bytes: int | None = None, **csv: Any
) -> Verification:
    """Reads every record of anything that `load` takes or returns, and lists every fault.

    Args:
        max_record_bytes: By default that of the dataset, or else 1 GiB.
    """
    check_keywords("verify", csv, FOR_CSV)
    options = view_of(source).options if isinstance(source, Dataset) else Options()
    if max_record_bytes is not None:
        options = options.updated(max_record_bytes=max_record_bytes)
    return verify_source(source_of(source, component, csv_reading(csv)), options.max_record_bytes)


def source_of(source: Any, component: str | None = None, csv: CsvReading | None = None) -> Source:
    """The files behind anything that `load` takes or returns."""
    if isinstance(source, Mapping):
        source = {k: source_of(v) if isinstance(v, Dataset) else v for k, v in source.items()}
    if not isinstance(source, Dataset):
        return resolve(source, component, csv)
    if component is not None:
        warn("component= goes with ML Metadata or a pipeline root, so a Dataset does not use it.")
    if view_of(source).is_narrowed:
        raise InspectError(
            "This needs whole files, and a head, slice, sample or filtered dataset has only some "
            "of their records. Pass the dataset or the split that it came from."
        )
    return resolve(view_of(source).source, csv=csv)


def check_loadable(view: View) -> None:
    """Raises an error if no file holds records, or an option describes a feature that none has."""
    _require_records(view.source)
    for name in view.options.described_features():
        view.known.check_name(name)
    if view.options.tokens or view.options.class_names:
        _ = view.first.roles  # A file that does not parse is refused now.


def _require_records(source: Source) -> None:
    faults = []
    for split in source.splits.values():
        for file in split.files:
            if (fault := foreign_fault(file, split.any_format)) is None:
                return
            faults.append(fault)
    if faults:
        more = f"\nand {len(faults) - 5:,} more files." if len(faults) > 5 else ""
        raise InspectError("\n".join(map(str, faults[:5])) + more)
