"""A feature's statistics and cells without its values. Counts, lengths and sizes stay."""

from __future__ import annotations

from dataclasses import replace

from msgspec import UNSET

from tfx_inspect.errors import quoted_list
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.options.declarations import Options
from tfx_inspect.results.report import Feature, FeatureStats, Frequencies
from tfx_inspect.results.rows import Cell

REDACTED = "<redacted>"

_SIZES = ("count", "bytes", "characters", "width", "tokens", "seconds")


def redacted_feature(described: Feature, feature: ScannedFeature) -> Feature:
    """The feature as it may be shown, which is as it is unless the options hide something."""
    options = feature.config.options
    if options.hides(feature.name):
        chart = described.chart if described.chart and described.chart.measure in _SIZES else None
        splits = {name: _stats(stats, bool(chart)) for name, stats in described.splits.items()}
        return replace(described, chart=chart, splits=splits, redacted=True, class_names=UNSET)
    if any(map(options.hides, feature.role.shown_features)):
        splits = {name: replace(stats, boxes=UNSET) for name, stats in described.splits.items()}
        return replace(described, splits=splits)
    return described


def _stats(stats: FeatureStats, has_chart: bool) -> FeatureStats:
    text = stats.text and replace(stats.text, vocabulary=_counts(stats.text.vocabulary))
    return FeatureStats(
        *(stats.present, stats.absent, stats.no_kind, stats.empty, stats.values),
        *(stats.min_count, stats.max_count, stats.nan, stats.infinite),
        bars=stats.bars if has_chart else None,
        lengths=stats.lengths,
        frequencies=stats.frequencies and _counts(stats.frequencies),
        text=text,
        images=stats.images and replace(stats.images, pixels=UNSET),
        measured=stats.measured if has_chart else UNSET,
    )


def _counts(frequencies: Frequencies) -> Frequencies:
    return replace(frequencies, top=[])


def redacted_cell(cell: Cell) -> Cell:
    shown = [REDACTED] if cell.count else []
    binary = [0] if shown else None
    return Cell(cell.kind, shown, cell.count, cell.bins, binary=binary, step_count=cell.step_count)


def redaction_text(options: Options) -> str:
    if isinstance(options.redact, bool):
        return "All values and pictures are redacted."
    return f"The values of {quoted_list(options.redact)} are redacted."
