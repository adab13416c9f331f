"""A record's images as a report's thumbnails, and as a few words for the terminal."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import msgspec
from msgspec import UNSET

from tfx_inspect.records.example import Example
from tfx_inspect.results.rows import Cell, Picture
from tfx_inspect.roles.base import CellContext
from tfx_inspect.roles.charts import bins_of
from tfx_inspect.roles.image.annotations import Annotations
from tfx_inspect.roles.image.decoding import checked_shape, content_of, tensor_in
from tfx_inspect.roles.image.encoded import BadImageError
from tfx_inspect.roles.image.headers import read_header
from tfx_inspect.roles.image.layout import Layout
from tfx_inspect.roles.image.thumbnails import Thumbnail, thumbnails
from tfx_inspect.roles.image.values import shape_in, stored_values
from tfx_inspect.util.printing import size_text, visible

_THUMBNAIL_SIDE = 320
_CROWDED_SIDE = 192  # Where many records hold several images each.
_FEWEST_PICTURES, _MOST_PICTURES = 4, 24  # In one cell.
_PICTURES_TO_PLAN_FOR = 80


def with_pictures(
    cell: Cell, context: CellContext, layout: Layout, annotations: Annotations | None
) -> Cell:
    """The cell with as many thumbnails as there is room for."""
    cells, room = max(1, context.rows * context.features_alike), context.picture_bytes
    images = cells * (cell.count if cell.kind == "bytes" else 1)
    is_crowded = images > max(_PICTURES_TO_PLAN_FOR, 2 * context.rows)
    side = _CROWDED_SIDE if is_crowded else _THUMBNAIL_SIDE
    limit = max(_FEWEST_PICTURES, min(_PICTURES_TO_PLAN_FOR // cells, _MOST_PICTURES))
    name, chart = context.feature.name, context.feature.chart
    pictures = []
    for each in thumbnails(context.example, name, layout, annotations, side, limit):
        picture = _picture(each)
        size = len(msgspec.json.encode(picture))
        if size > room and picture.channels:
            note = f"The first of {len(picture.channels)} channels."
            picture = replace(picture, channels=[], note=note)
        pictures.append(picture)
        room -= size
        if room <= 0:
            break
    if chart is not None and chart.measure == "width":
        widths = [picture.width for picture in pictures if picture.error is None]
        cell = replace(cell, bins=bins_of(widths, chart.edges))
    return replace(cell, pictures=pictures or None)


def summary_of(example: Example, name: str, layout: Layout) -> str | None:
    """Such as `<JPEG 640×480, 31.2 kB>`, from the first value. None if that does not decode."""
    values = stored_values(example, name)
    if not values or not values[0]:
        return None
    try:
        text = f"<{_described(example, values, layout)}>"
    except BadImageError:
        return None
    return text if len(values) == 1 else f"{len(values):,} × {text}"


def _described(example: Example, values: list[Any], layout: Layout) -> str:

    content = content_of(values[0], layout)
    if layout.storage == "encoded":
        header = read_header(content)
        if header is None:
            raise BadImageError("has no header")
        return f"{header.format} {header.width}×{header.height}, {size_text(len(content))}"
    if layout.storage == "tensor":
        shape = tensor_in(content, layout).shape
    else:
        shape = checked_shape(len(content), layout, shape_in(example, layout, 0, len(values)))
    sizes = "×".join(map(str, shape)) or "scalar"
    sizes = f"≈{sizes}" if layout.certainty == "guess" else sizes
    return f"{'image' if layout.is_image else 'tensor'} {sizes} {layout.dtype}"


def _picture(thumbnail: Thumbnail) -> Picture:
    def shown(text: str | None) -> str | None:
        return None if text is None else visible(text)

    return Picture(
        uri=thumbnail.uri,
        width=thumbnail.width,
        height=thumbnail.height,
        label=shown(thumbnail.label),
        name=shown(thumbnail.file_name),
        boxes=[(b.xmin, b.ymin, b.xmax, b.ymax, shown(b.label)) for b in thumbnail.boxes],
        mask=thumbnail.mask,
        channels=thumbnail.channels,
        note=thumbnail.note,
        error=shown(thumbnail.error),
        bad_boxes=[at for at, box in enumerate(thumbnail.boxes) if box.is_faulty] or UNSET,
        box_fault=thumbnail.box_fault or UNSET,
        undrawn_labels=list(map(visible, thumbnail.undrawn_labels)) or UNSET,
        legend=thumbnail.legend or UNSET,
    )
