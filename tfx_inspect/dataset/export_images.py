"""Writes each image in the records as a PNG file."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tfx_inspect.dataset.export_files import Exported, roles_to_export, write_files
from tfx_inspect.dataset.view import View
from tfx_inspect.records.example import Example
from tfx_inspect.roles.image.decoding import decode, frames_of
from tfx_inspect.roles.image.encoded import BadImageError
from tfx_inspect.roles.image.role import Images
from tfx_inspect.roles.image.values import shape_in, stored_values
from tfx_inspect.roles.image.viewing import VOID, to_picture

_DARK_IDS = 100
_PNG_LEVEL = 2  # Several times faster than Pillow's default, for files a tenth larger.
_NO_IMAGES = (
    "No feature was recognised as an image. If one is, say how it is stored, as in "
    "--image pixels=28x28x1:uint8."
)


def export_images(view: View, folder: str) -> Exported:
    roles = roles_to_export(view, folder, Images, _NO_IMAGES)
    ids: dict[str, int] = {}

    def write(example: Example, name: str, stem: Path) -> Iterator[Exception | None]:
        values, layout = stored_values(example, name), roles[name].layout
        for index, value in enumerate(values):
            try:
                shape = shape_in(example, layout, index, len(values))
                frames = frames_of(decode(value, layout, shape), layout)
            except BadImageError as error:
                yield error
                continue
            for step, frame in enumerate(frames):
                numbers = f"-{index:03}" if len(values) > 1 else ""
                numbers += f"-{step:03}" if len(frames) > 1 else ""
                to_picture(frame).save(f"{stem}{numbers}.png", compress_level=_PNG_LEVEL)
                if roles[name].annotations.is_mask and frame.dtype == np.uint8:
                    ids[name] = int(frame.max(where=frame != VOID, initial=ids.get(name, 0)))
                yield None

    done = write_files(view, roles, folder, write)
    done.ids = {name: highest for name, highest in ids.items() if 0 < highest <= _DARK_IDS}
    return done
