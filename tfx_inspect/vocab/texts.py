"""One text column of records, a DataFrame or a tf.data.Dataset, as runs of strings."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tfx_inspect.dataset.dataset import Dataset, view_of
from tfx_inspect.dataset.loading import load
from tfx_inspect.dataset.view import View
from tfx_inspect.errors import InspectError, warn
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Strings
from tfx_inspect.sources.split_names import training_split
from tfx_inspect.util.printing import counted
from tfx_inspect.util.progress import progress_bar
from tfx_inspect.vocab import tf_datasets
from tfx_inspect.vocab.refusals import no_such_column, not_text

_FRAME_ROWS = 4096


@dataclass(frozen=True)
class TextColumn:
    """The texts of one feature."""

    name: str
    runs: Iterator[Strings]
    text_columns: Sequence[str]
    splits: tuple[str, ...] = ()
    is_narrowed: bool = False  # It is of a filter, a head, a slice or a sample.

    def refusal(self, reason: str) -> InspectError:
        return not_text(self.name, reason, self.text_columns)


def text_column(source: Any, feature: str) -> TextColumn:
    # A library that was never imported cannot have made the source.
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(source, pandas.DataFrame):
        return _of_frame(source, feature)
    if not isinstance(feature, str):
        raise InspectError(f"feature must be the name of one column, not {feature!r:.60}.")
    if tf_datasets.is_dataset(source):
        names = tf_datasets.checked_text_columns(source, feature)
        return TextColumn(feature, tf_datasets.runs_of(source, feature), names)
    several = isinstance(source, (list, tuple)) and all(isinstance(s, Dataset) for s in source)
    return _of_records(
        list(map(view_of, source)) if several and source else [_to_count(source)], feature
    )


def _to_count(source: Any) -> View:
    """Tokens that only the evaluation data has must stay unknown, as they would in use."""
    view = view_of(source if isinstance(source, Dataset) else load(source))
    training = training_split(view.source.splits)
    return view if training is None or view.held is not None else view.only(training)


def _of_records(parts: Sequence[View], feature: str) -> TextColumn:
    schema = parts[0].schema
    shapes = schema.shapes
    known = {key: shape for key, shape in shapes.features.items() if schema.wants(key[0])}
    names = [name for name in shapes.names if schema.wants(name)]
    texts = sorted({key[0] for key, s in known.items() if "bytes" in s.kinds and not s.binary})
    kinds = {kind for key, shape in known.items() if key[0] == feature for kind in shape.kinds}
    if kinds and "bytes" not in kinds:
        raise not_text(feature, "holds numbers, not text", texts)
    if feature not in names and (schema.first.complete or not schema.wants(feature)):
        raise no_such_column(feature, names, texts)

    def runs() -> Iterator[Strings]:
        found, numbers = feature in names, 0
        for batch in _batches(parts):
            for column in batch.columns_named(feature):
                found = True
                if column.kind == "bytes":
                    yield column.values
                elif column.kind is not None:
                    numbers += len(column.values)
        if not found:
            raise no_such_column(feature, names, texts)
        if numbers:
            _warn_of_others(feature, numbers)

    splits = dict.fromkeys(split for part in parts for split in part.source.splits)
    return TextColumn(feature, runs(), texts, tuple(splits), parts[0].is_narrowed)


def _batches(parts: Sequence[View]) -> Iterator[Batch]:
    size = sum(part.selection.size for part in parts if part.held is None)
    with progress_bar("Counting", size) as progress:
        for part in parts:
            yield from part.batches(progress)


def _of_frame(frame: Any, feature: str) -> TextColumn:
    names = list(frame.columns)
    texts = [str(name) for at, name in enumerate(names) if _holds_text(frame.iloc[:, at])]
    if feature not in names:
        raise no_such_column(feature, map(str, names), texts)
    if names.count(feature) > 1:
        raise InspectError(f"The DataFrame has several columns named {feature!r}. Keep one.")
    values = frame[feature].dropna()
    if str(feature) not in texts and len(values):
        raise not_text(feature, f"holds {values.dtype} values, not text", texts)

    def runs() -> Iterator[Strings]:
        others = 0
        for start in range(0, len(values), _FRAME_ROWS):
            items = list(_items(values.iloc[start : start + _FRAME_ROWS].tolist()))
            strings = [
                item if isinstance(item, bytes) else item.encode(errors="surrogatepass")
                for item in items
                if isinstance(item, (str, bytes))
            ]
            others += len(items) - len(strings)
            yield Strings.of(strings)
        if others:
            _warn_of_others(feature, others)

    return TextColumn(feature, runs(), texts)


def _holds_text(series: Any) -> bool:
    return series.dtype.kind in "OSU" and any(isinstance(v, (str, bytes)) for v in _items(series))


def _items(cells: Any) -> Iterator[Any]:
    """`to_pandas` gives a list for a feature that has several values."""
    for cell in cells:
        if isinstance(cell, (list, tuple, np.ndarray)):
            yield from _items(cell)
        elif cell is not None:
            yield cell


def _warn_of_others(feature: str, count: int) -> None:
    warn(f"Left out {counted(count, 'value')} of {feature!r}, for not being text.")
