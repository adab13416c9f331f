"""Writes each image in the records as a PNG file."""

from __future__ import annotations

import os
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tfx_inspect.dataset.export import file_names
from tfx_inspect.dataset.view import View
from tfx_inspect.errors import InspectError, InspectWarning
from tfx_inspect.kinds.image.decoding import decode, frames_of
from tfx_inspect.kinds.image.encoded import BadImageError
from tfx_inspect.kinds.image.kind import Images
from tfx_inspect.kinds.image.layout import Layout
from tfx_inspect.kinds.image.values import shape_in, stored_values
from tfx_inspect.kinds.image.viewing import VOID, to_picture
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.storage.output import atomic_output
from tfx_inspect.util.printing import visible
from tfx_inspect.util.progress import progress_bar

_WARNINGS = 5
_DARK_IDS = 100
_PNG_LEVEL = 2  # Several times faster than Pillow's default, for files a tenth larger.


def images_to_export(view: View, folder: str) -> dict[str, Images]:
    """The kind of each image feature. It refuses a folder that holds anything."""
    if os.path.lexists(folder) and (not os.path.isdir(folder) or os.listdir(folder)):
        raise InspectError(f"{folder} already exists. Images are written to a new or empty folder.")
    images = {
        name: kind
        for name, kind in view.first.kinds_in_all().items()
        if isinstance(kind, Images) and view.schema.wants(name)
    }
    if not images:
        raise InspectError(
            "No feature was recognised as an image. If one is, say how it is stored, as in "
            "--image pixels=28x28x1:uint8."
        )
    return images


@dataclass
class Exported:
    """The counts of files written and of values that would not decode.

    `ids` has the highest value of each feature of masks whose files hold class ids as they were.
    """

    written: int = 0
    bad: int = 0
    ids: dict[str, int] = field(default_factory=dict)


def export_images(view: View, images: Mapping[str, Images], folder: str) -> Exported:
    """A file is named for its split, its record's position in the split, and its feature."""
    splits, features = file_names(view.source.splits), file_names(images)
    positions: Counter[str] = Counter()
    done = Exported()
    with (
        atomic_output(folder) as draft,
        progress_bar("Writing images", view.selection.size) as progress,
    ):
        draft.mkdir()
        for record in view.records(progress):
            split = record.address.split
            for name, kind in images.items():
                stem = draft / f"{splits[split]}-{positions[split]:06}-{features[name]}"
                for outcome in _write_each(record, name, kind.layout, stem):
                    if isinstance(outcome, BadImageError):
                        done.bad += 1
                        if done.bad <= _WARNINGS:
                            _warn(record, name, outcome)
                        continue
                    done.written += 1
                    if kind.annotations.is_mask and outcome.dtype == np.uint8:
                        highest = int(outcome.max(where=outcome != VOID, initial=0))
                        done.ids[name] = max(done.ids.get(name, 0), highest)
            positions[split] += 1
    done.ids = {name: highest for name, highest in done.ids.items() if 0 < highest <= _DARK_IDS}
    return done


def _write_each(
    record: StoredRecord, name: str, layout: Layout, stem: Path
) -> Iterator[BadImageError | np.ndarray]:
    """Gives the pixels of each file written, and the error for each value passed over."""
    if record.example is None:
        return
    values = stored_values(record.example, name)
    for index, value in enumerate(values):
        try:
            shape = shape_in(record.example, layout, index, len(values))
            frames = frames_of(decode(value, layout, shape), layout)
        except BadImageError as error:
            yield error
            continue
        for step, frame in enumerate(frames):
            numbers = f"-{index:03}" if len(values) > 1 else ""
            numbers += f"-{step:03}" if len(frames) > 1 else ""
            to_picture(frame).save(f"{stem}{numbers}.png", compress_level=_PNG_LEVEL)
            yield frame


def _warn(record: StoredRecord, name: str, error: BadImageError) -> None:
    where = f"{record.address.file}, record {record.address.index}"
    warnings.warn(visible(f"{where}: {name!r} {error}."), InspectWarning, stacklevel=2)
