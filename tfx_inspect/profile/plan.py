"""The plan of a scan: who reads what, and what each worker gathers."""

from __future__ import annotations

from dataclasses import dataclass, field

from tfx_inspect.engine.units import Part, parts_of, units_of
from tfx_inspect.errors import unknown_name
from tfx_inspect.kinds.image.annotations import Annotations
from tfx_inspect.kinds.image.boxes import Boxes
from tfx_inspect.kinds.image.layout import Layout
from tfx_inspect.options import Options
from tfx_inspect.profile.survey import Survey, first_batches, obvious_label, take_survey
from tfx_inspect.sources.source import Source

# Distinct strings kept for one feature, and for all features of a split together.
MAX_DISTINCT = 1 << 18
_MIN_DISTINCT = 1 << 11
_ALL_DISTINCT = 1 << 21

# Each compared feature costs 8 bytes a record.
_MAX_COMPARED = 4

_WIDE = 400


@dataclass(frozen=True)
class ScanConfig:
    """What to gather. It is small, since every worker gets a copy."""

    options: Options
    label: str | None = None
    layouts: dict[str, Layout] = field(default_factory=dict)
    annotations: dict[str, Annotations] = field(default_factory=dict)
    text: frozenset[str] = frozenset()
    compared: tuple[str, ...] = ()  # Features that are matched between splits one by one.
    capacity: int = MAX_DISTINCT
    lone_boxes: Boxes | None = None  # Those that no image's profile checks.
    wide: bool = False  # With so many features, the time goes on Python's work for each column.

    def wants(self, name: str) -> bool:
        return self.options.features is None or name in self.options.features


@dataclass(frozen=True)
class Unit:
    """The `position`-th piece of work in its split."""

    split: str
    position: int
    parts: tuple[Part, ...]


@dataclass(frozen=True)
class Plan:
    source: Source
    recipe: ScanConfig
    units: list[Unit]


def make_plan(source: Source, options: Options, cut_files: bool = True) -> Plan:
    survey = take_survey(*first_batches(source, options.max_record_bytes), options.images)
    if survey.complete and survey.shapes.records:
        check_names(options, survey.shapes.names)
    images = [name for name, layout in survey.layouts.items() if layout.is_image]
    content = [*sorted(images), *sorted(survey.text)][:_MAX_COMPARED]
    compared = (*options.key_features, *content) if len(source.splits) > 1 else ()
    strings = sum("bytes" in shape.kinds for shape in survey.shapes.features.values())
    recipe = ScanConfig(
        options,
        options.label if options.label is not None else obvious_label(survey.shapes),
        survey.layouts,
        survey.annotations,
        survey.text,
        tuple(dict.fromkeys(compared)),
        min(MAX_DISTINCT, max(_MIN_DISTINCT, _ALL_DISTINCT // max(strings, 1))),
        _lone_boxes(survey, options),
        wide=len(survey.shapes.features) >= _WIDE,
    )
    units = [
        Unit(name, position, parts)
        for name, split in source.splits.items()
        for position, parts in enumerate(
            units_of(parts_of(split, options.max_record_bytes, cut_files))
        )
    ]
    return Plan(source, recipe, units)


def _lone_boxes(survey: Survey, options: Options) -> Boxes | None:
    wants = ScanConfig(options).wants
    if any(found.boxes and wants(name) for name, found in survey.annotations.items()):
        return None
    return survey.boxes if survey.boxes and any(map(wants, survey.boxes.features)) else None


def check_names(options: Options, names: list[str]) -> None:
    """Raises an error if an option names a feature that the data lacks."""
    label = [] if options.label is None else [options.label]
    known = set(names)
    for name in (*label, *options.key_features, *options.images, *(options.features or ())):
        if name not in known:
            raise unknown_name("feature", name, names)
