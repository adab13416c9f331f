"""Images, tensors and boxes without images, each as a `FeatureRole`."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, Any

from msgspec import UNSET

from tfx_inspect.accumulators.numbers import NumberProfile
from tfx_inspect.first_look.presample import Presample
from tfx_inspect.options.layouts import DTYPES
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Measured
from tfx_inspect.results.report import BoxStats, FeatureStats, ImageStats
from tfx_inspect.results.rows import Cell
from tfx_inspect.roles.base import CellContext, FeatureRole
from tfx_inspect.roles.charts import Charted, number_chart
from tfx_inspect.roles.examined import ExaminedProfile
from tfx_inspect.roles.figures import spread_of
from tfx_inspect.roles.gathering import Effort
from tfx_inspect.roles.image.annotations import Annotations, find_annotations
from tfx_inspect.roles.image.box_faults import BoxProfile
from tfx_inspect.roles.image.boxes import Boxes, find_boxes
from tfx_inspect.roles.image.cells import with_pictures
from tfx_inspect.roles.image.inference import infer_layouts
from tfx_inspect.roles.image.layout import Layout
from tfx_inspect.roles.image.profile import ImageProfile, ImageReader, widths_of
from tfx_inspect.roles.image.readings import Readings
from tfx_inspect.roles.image.tensor_recognition import array_role
from tfx_inspect.roles.image.tensors import Tensors
from tfx_inspect.roles.plain import Number
from tfx_inspect.sources.tfds import declared_features
from tfx_inspect.statistics.across import FeatureAcrossSplits

if TYPE_CHECKING:
    from tfx_inspect.options.declarations import Options

_NAMES_AN_IMAGE = re.compile(r"image|img|file_?name|frame", re.IGNORECASE)


@dataclass(frozen=True)
class Images(Tensors):
    """Image files or pixels, with the features that describe them."""

    name = "image"
    identity_bytes = 1

    annotations: Annotations
    # If the sizes differ, the median height and width. Only a `settled` role knows.
    middle_size: tuple[int, int] | None = None

    @classmethod
    def recognise(cls, presample: Presample, options: Options) -> dict[str, FeatureRole]:
        """One inference tells images from other tensors, and finds their boxes."""
        examples, names = presample.examples, presample.shapes.names
        layouts = infer_layouts(examples, _overrides(presample, options)) if examples else {}
        annotations = find_annotations(examples, layouts)
        roles: dict[str, FeatureRole] = {
            name: cls(layout, annotations[name]) if layout.is_image else _plain_array(name, layout)
            for name, layout in layouts.items()
        }
        boxed = {name: found.boxes for name, found in annotations.items() if found.boxes}
        boxes = next(iter(boxed.values()), None)
        # Records may only name their images. Without even that, xmin and the like may be anything.
        if not annotations and examples and any(map(_NAMES_AN_IMAGE.search, names)):
            boxes = find_boxes(examples, names)
        if boxes and not any(map(options.wants, boxed)):
            for name in islice(filter(options.wants, boxes.features), 1):
                roles[name] = BoxCoordinates(boxes)
        return roles

    @property
    def decoded_type(self) -> None:
        return None

    @property
    def measure(self) -> str:
        return "width"

    @property
    def caption_feature(self) -> str | None:
        boxes = self.annotations.boxes
        return boxes.labels[0] if boxes and boxes.labels else self.annotations.label

    @property
    def drawn_features(self) -> list[str]:
        own = self.annotations
        boxes = (*own.boxes.features, *own.boxes.labels, *own.boxes.masks) if own.boxes else ()
        return list(dict.fromkeys(filter(None, (own.label, own.mask, *boxes))))

    @property
    def judged_features(self) -> tuple[str, ...]:
        return self.annotations.boxes.features if self.annotations.boxes else ()

    @property
    def shown_features(self) -> tuple[str, ...]:
        boxes, size = self.annotations.boxes, self.annotations.size or ()
        sizes = (*filter(None, size), *self.layout.shape_features)
        return (*boxes.features, *boxes.labels, *sizes) if boxes else sizes

    def settled(self, feature: FeatureAcrossSplits) -> Images:
        profiles = feature.accumulators.values()
        channels = sorted({count for images in profiles for count in images.channels})
        role = replace(self, middle_size=_middle_size(list(profiles)))
        if self.layout.storage != "encoded" or not channels:
            return role
        formats = tuple(dict.fromkeys(name for images in profiles for name in images.formats))
        shape = (-1, -1, channels[0] if len(channels) == 1 else -1)
        return replace(role, layout=replace(self.layout, shape=shape, formats=formats))

    def batching_note(self, name: str, target: str) -> str:
        if self.middle_size is None:
            return ""
        note = f"{name!r} varies in size, so dataset.batch() fails until it is resized or padded"
        if self.layout.channels_first or len(self.layout.shape) < 3:
            return f"{note}."
        method = ", method='nearest'" if self.annotations.is_mask else ""
        return f"{note}:\n{target} = tf.image.resize({target}, {list(self.middle_size)}{method})"

    def accumulator(self, name: str, effort: Effort) -> ImageProfile:  # type: ignore[override]
        reader = ImageReader(name, self.layout, self.annotations, effort.decodes_all)
        has_floats = "float" in self.layout.dtype and self.layout.storage in ("raw", "tensor")
        floats = ExaminedProfile(self, name) if has_floats else None
        return ImageProfile(reader, effort.thorough and effort.likenesses, floats)

    def measured(self, name: str, batch: Batch) -> Measured:
        return widths_of(Readings(batch, name, self.layout, self.annotations))

    def chart(self, feature: FeatureAcrossSplits) -> Charted:
        return number_chart(
            "width", {s: images.widths for s, images in feature.accumulators.items()}
        )

    def statistics(
        self, stats: FeatureStats, feature: FeatureAcrossSplits, split: str
    ) -> FeatureStats:
        images = feature.accumulators[split]
        found = ImageStats(
            images.count,
            dict(images.formats.most_common()),
            {str(channels): count for channels, count in sorted(images.channels.items())},
            spread_of(images.widths),
            spread_of(images.heights),
            spread_of(images.sizes),
            images.decoded,
            images.bad,
            images.pixel_statistics() or UNSET,
        )
        boxes = self.annotations.boxes and _box_statistics(images, self.annotations.boxes, feature)
        mask = images.masks.statistics()
        return replace(stats, images=found, mask=mask or UNSET, boxes=boxes or UNSET)

    def measures(self, feature: FeatureAcrossSplits, split: str) -> dict[str, NumberProfile]:
        images = feature.accumulators[split]
        return {"width": images.widths, "height": images.heights}

    def cell(self, cell: Cell, context: CellContext) -> Cell:
        feature = context.feature
        is_namesake = feature.sequence and feature.name in context.example.features
        if is_namesake or not cell.count or context.picture_bytes <= 0:
            return cell
        return with_pictures(cell, context, self.layout, self.annotations)


@dataclass(frozen=True)
class BoxCoordinates(Number):
    """One coordinate of boxes that no image's profile checks. Its accumulator checks them all."""

    boxes: Boxes

    @property
    def judged_features(self) -> tuple[str, ...]:
        return self.boxes.features

    @property
    def shown_features(self) -> tuple[str, ...]:
        return (*self.boxes.features, *self.boxes.labels)

    def fits(self, mostly_numbers: bool) -> bool:
        return mostly_numbers

    def accumulator(self, name: str, effort: Effort) -> BoxProfile:
        return BoxProfile(self.boxes)

    def statistics(
        self, stats: FeatureStats, feature: FeatureAcrossSplits, split: str
    ) -> FeatureStats:
        boxes = _box_statistics(feature.accumulators[split], self.boxes, feature)
        return replace(super().statistics(stats, feature, split), boxes=boxes or UNSET)


def _middle_size(profiles: list[ImageProfile]) -> tuple[int, int] | None:
    filled = [images for images in profiles if images.widths.count]
    ends = {
        size
        for each in filled
        for size in (
            (each.heights.minimum, each.widths.minimum),
            (each.heights.maximum, each.widths.maximum),
        )
    }
    if len(ends) < 2:
        return None
    fullest = max(filled, key=lambda images: images.count)
    return int(fullest.heights.quantiles(2)[1]), int(fullest.widths.quantiles(2)[1])


def _plain_array(name: str, layout: Layout) -> FeatureRole:
    return Tensors(layout) if layout.storage == "numbers" else array_role(name, layout)


def _overrides(presample: Presample, options: Options) -> dict[str, Any]:
    """The user's, over what TFDS declares. What the user calls something else is no image."""
    given: dict[str, Any] = {}
    for name, each in declared_features(presample.companions).items():
        is_picture = (
            len(each.shape) == 3 and min(each.shape[:2]) >= 8 and each.shape[2] in (1, 3, 4)
        )
        if is_picture and each.dtype in DTYPES and each.encoding != "zlib":
            steps = [-1] if each.steps and each.encoding == "none" else []
            given[name] = {"shape": [*steps, *each.shape], "dtype": each.dtype}
    named = set(options.described_features()).intersection(n for n, _ in presample.shapes.features)
    others = filter(options.describes, sorted(named))
    return given | dict.fromkeys(others) | options.images


def _box_statistics(profile: Any, boxes: Boxes, feature: FeatureAcrossSplits) -> BoxStats | None:
    """With the names of the classes, where the records have only their ids."""
    stats = profile.box_sizes.statistics(boxes)
    listed = feature.class_lists.get(boxes.labels[0]) if boxes.labels else None
    if not (stats and listed):
        return stats
    return replace(stats, classes=[replace(c, name=listed.text(c.name)) for c in stats.classes])
