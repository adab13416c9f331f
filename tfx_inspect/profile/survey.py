"""A look at the first records, which settles what the full scan should gather."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from tfx_inspect.engine.units import parts_of
from tfx_inspect.formats.logs import PartLog
from tfx_inspect.formats.reader import read_batches
from tfx_inspect.kinds.image.layout import Layout
from tfx_inspect.profile.shapes import Shapes
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.example import Example
from tfx_inspect.sources.source import Source

if TYPE_CHECKING:
    from tfx_inspect.kinds.image.annotations import Annotations
    from tfx_inspect.kinds.image.boxes import Boxes

SURVEY_BYTES = 16 << 20
QUICKER = 8  # A quick look reads this many times less.

_CHUNK_BYTES = 2 << 20
_MAX_FILES = 64
_MIN_RECORDS = 4
# Media and text are judged from up to this many values of each feature.
_VALUES = 64
_LISTS = 4000

_NAMES_AN_IMAGE = re.compile(r"image|img|file_?name|frame", re.IGNORECASE)

# In order of preference.
_LABELS = [
    re.compile(p, re.IGNORECASE)
    for p in ("label", "target", "(.*/)?(class/)?label|image[_/](class|label)", "labels|class|y")
]


@dataclass(frozen=True)
class Survey:
    shapes: Shapes = field(default_factory=Shapes)
    layouts: dict[str, Layout] = field(default_factory=dict)
    annotations: dict[str, Annotations] = field(default_factory=dict)
    text: frozenset[str] = frozenset()
    complete: bool = False  # It saw every record.
    boxes: Boxes | None = None


def first_batches(
    source: Source, max_record_bytes: int, quick: bool = False
) -> tuple[list[Batch], bool]:
    """The first records of each split, within SURVEY_BYTES in all, and whether that is all."""
    scale = QUICKER if quick else 1
    batches, complete = [], True
    for split in source.splits.values():
        logs = [PartLog.of(part) for part in parts_of(split, max_record_bytes)[:_MAX_FILES]]
        complete &= len(logs) == len(split.files)
        room, records = SURVEY_BYTES // scale // len(source.splits), 0
        for batch in read_batches(logs, chunk_bytes=_CHUNK_BYTES // scale):
            batches.append(batch)
            room -= int(batch.sizes.sum()) + 16 * len(batch)
            records += len(batch)
            if room <= 0 and (records >= _MIN_RECORDS or room < -4 * SURVEY_BYTES):
                complete = False
                break
    return batches, complete


def shapes_of(batches: list[Batch]) -> Shapes:
    shapes = Shapes()
    for batch in batches:
        shapes.add(batch)
    return shapes


def take_survey(batches: list[Batch], complete: bool, images: Mapping[str, Any] | None) -> Survey:
    from tfx_inspect.kinds.image.annotations import find_annotations
    from tfx_inspect.kinds.image.boxes import find_boxes
    from tfx_inspect.kinds.image.inference import infer_layouts
    from tfx_inspect.kinds.text.profile import is_free_text

    shapes = shapes_of(batches)
    examples = list(_spread_examples(batches, shapes))
    layouts = infer_layouts(examples, images or None) if examples else {}
    strings: dict[str, list[bytes]] = defaultdict(list)
    for batch in batches:
        for column in batch.columns:
            if column.kind == "bytes" and len(strings[column.name]) < _VALUES:
                filled = np.flatnonzero(column.values.lengths)
                step = max(1, len(filled) // _VALUES)
                strings[column.name] += [column.values[at] for at in filled[::step][:_VALUES]]
    text = (
        name for name, values in strings.items() if name not in layouts and is_free_text(values)
    )
    annotations = find_annotations(examples, layouts)
    boxes = next((found.boxes for found in annotations.values() if found.boxes), None)
    # Records may only name their images. Without even that, xmin and the like may be anything.
    if not annotations and examples and any(map(_NAMES_AN_IMAGE.search, shapes.names)):
        boxes = find_boxes(examples, shapes.names)
    return Survey(shapes, layouts, annotations, frozenset(text), complete, boxes)


def obvious_label(shapes: Shapes) -> str | None:
    names = [
        name for (name, sequence), shape in shapes.features.items() if not sequence and shape.kinds
    ]
    for pattern in _LABELS:
        found = [name for name in names if pattern.fullmatch(name.strip("\"' "))]
        if pattern.pattern.endswith("|y"):  # Beside an x, it is a coordinate.
            found = [
                name for name in found if name.lower() != "y" or "x" not in map(str.lower, names)
            ]
        if found:
            return min(found, key=lambda name: (len(name), name))
    return None


def _spread_examples(batches: list[Batch], shapes: Shapes) -> Iterator[Example]:
    """Some records from each batch, and one for each feature that those would miss."""
    wanted = max(_MIN_RECORDS, min(_VALUES, _LISTS // max(len(shapes.features), 1)))
    seen: set[str] = set()
    for batch in batches:
        share = -(-wanted * len(batch) // max(shapes.records, 1))
        rows = set(np.linspace(0, len(batch) - 1, min(share, len(batch))).astype(int).tolist())
        for column in batch.columns:
            if column.kind == "bytes" and len(column.values) and column.name not in seen:
                seen.add(column.name)
                if len(rows) < 4 * _VALUES:
                    rows.add(int(column.rows_of(np.zeros(1, np.int64))[0]))
        yield from filter(None, map(batch.example, sorted(rows)))
