"""A feature's statistics as lines of text, with a column for each split."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tfx_inspect.results.report import (
    BoxStats,
    Feature,
    FeatureStats,
    Frequencies,
    ImageStats,
    MaskStats,
    Spread,
)
from tfx_inspect.sources.split_names import training_split
from tfx_inspect.util.printing import between_text, clipped, number_text, share_text, size_text
from tfx_inspect.util.values import stored_text

DEVIATION = "Population SD"  # It divides by n, as TFDV and NumPy do, and pandas does not.

Figures = dict[str, str]

# These lines are left out where no split has any.
_OPTIONAL = {"Absent", "No kind", "Empty", "NaN", "Infinite", "Zeros", "Bad images", "missing"}


_BOX_CLASSES = 20


def feature_figures(feature: Feature, splits: Sequence[str]) -> list[list[str]]:
    """Each line is a label, then a text for each split."""
    return [
        *_lines(feature, splits, lambda stats: _figures(feature, stats)),
        *_lines(feature, splits, lambda stats: _mask_figures(stats.mask) if stats.mask else {}),
        *_lines(feature, splits, lambda stats: _box_figures(stats.boxes) if stats.boxes else {}),
    ]


def headline_figures(feature: Feature, splits: Sequence[str]) -> list[list[str]]:
    """As `feature_figures`, with only the one or two that say the most."""
    return _lines(feature, splits, lambda stats: _headline(feature, stats))


def text_figures(feature: Feature, splits: Sequence[str]) -> dict[str, list[list[str]]]:
    return {
        "length": _lines(feature, splits, _length_figures),
        "vocabulary": _lines(feature, splits, lambda stats: _vocabulary_figures(feature, stats)),
    }


def is_coverage_estimated(feature: Feature, stats: FeatureStats) -> bool:
    """Coverage and "Not in training" rest on the tokens of training, as well as the split's own."""
    training = feature.splits.get(training_split(feature.splits) or "", stats)
    return any(each.text and each.text.vocabulary.approximate for each in (stats, training))


def has_uncounted_empties(stats: FeatureStats) -> bool:
    """Whether some lists are empty but were not counted, as in statistics of TFDV's format."""
    return stats.present > 0 and not stats.min_count and not stats.empty


def _lines(
    feature: Feature, splits: Sequence[str], figures_of: Callable[[FeatureStats], Figures]
) -> list[list[str]]:
    columns = [figures_of(feature.splits[s]) if s in feature.splits else {} for s in splits]
    labels = dict.fromkeys(label for c in sorted(columns, key=len, reverse=True) for label in c)
    lines = [[label, *(column.get(label, "") for column in columns)] for label in labels]
    return [
        line
        for line in lines
        if line[0] not in _OPTIONAL or any(text not in ("", "0", "0%") for text in line[1:])
    ]


def _figures(feature: Feature, stats: FeatureStats) -> Figures:
    records = stats.records
    figures = {
        "With values": f"{stats.present - stats.empty:,}",
        "Absent": _portion(stats.absent, records),
        "No kind": _portion(stats.no_kind, records),
        "Empty": _portion(stats.empty, records),
    }
    if has_uncounted_empties(stats) and not feature.sequence:  # There `min_count` is of a step.
        figures |= {"With values": f"under {stats.present:,}", "Empty": "some"}
    if feature.is_list and stats.present:
        figures["Values a record"] = between_text(f"{stats.min_count:,}", f"{stats.max_count:,}")
    figures["NaN"] = _portion(stats.nan, stats.values)
    figures["Infinite"] = _portion(stats.infinite, stats.values)
    if stats.figures:
        figures |= {clipped(k, 60): clipped(v, 60) for k, v in stats.figures.items()}
        numbers = stats.numbers if feature.role in ("tensor", "embedding") else None
        return figures | (_number_figures(numbers) if numbers else {})
    if stats.images:
        return figures | _image_figures(stats.images)
    if stats.frequencies and feature.role in ("category", "identifier", "text"):
        figures["Distinct"] = _distinct(stats.frequencies)
    if stats.numbers and feature.role != "category":
        figures["Zeros"] = _portion(stats.zeros, stats.values)
        figures |= _number_figures(stats.numbers)
    if stats.text:
        return figures | _length_figures(stats)
    if stats.lengths and feature.role != "category":
        sizes = (size_text(stats.lengths.minimum), size_text(stats.lengths.maximum))
        figures["Size"] = between_text(*sizes)
    if stats.frequencies and stats.frequencies.top and feature.role == "identifier":
        value, count = stats.frequencies.top[0]
        if count > 1:
            figures["Commonest"] = f"{_about(stats.frequencies)}{count:,} × {clipped(value, 40)}"
    return figures


def _headline(feature: Feature, stats: FeatureStats) -> Figures:
    figures, found = {}, stats.frequencies
    if stats.images and (width := stats.images.width) and (height := stats.images.height):
        about = _about(width) or _about(height)
        figures["median size"] = f"{about}{width.median:.0f}×{height.median:.0f}"
    elif stats.measured and feature.chart:
        figures[f"median {feature.chart.measure}"] = _median(stats.measured)
    elif stats.text:
        figures["median tokens"] = f"{_about(stats.text.tokens)}{stats.text.tokens.median:,}"
    elif feature.role == "category" and found and found.top:
        value, count = found.top[0]
        share = _about(found) + share_text(count, found.total)
        figures["commonest"] = f"{share} " + (clipped(value, 40) or '""')
    elif feature.role == "identifier" and found:
        figures["distinct"] = _distinct(found)
    elif stats.numbers:
        figures["mean"] = _rounded(stats.numbers.mean, stats.numbers)
    elif stats.lengths:
        figures["median size"] = _about(stats.lengths) + size_text(stats.lengths.median)
    figures["missing"] = share_text(stats.missing, stats.records)
    figures["NaN"] = share_text(stats.nan, stats.values)
    return figures


def _number_figures(spread: Spread) -> Figures:
    return {
        "Mean": _rounded(spread.mean, spread),
        DEVIATION: _rounded(spread.deviation, spread),
        "Minimum": stored_text(spread.minimum),
        "Median": _median(spread),
        "Maximum": stored_text(spread.maximum),
    }


def _image_figures(images: ImageStats) -> Figures:
    figures = {
        "Format": clipped(", ".join(images.formats), 60),
        "Channels": clipped(", ".join(images.channels), 60),
    }
    for label, spread in (("Width", images.width), ("Height", images.height)):
        if spread:
            figures[label] = between_text(f"{spread.minimum:,.0f}", f"{spread.maximum:,.0f}")
    if images.size:
        figures["Size"] = between_text(
            size_text(images.size.minimum), size_text(images.size.maximum)
        )
    if pixels := images.pixels:
        ends = between_text(number_text(pixels.minimum), number_text(pixels.maximum))
        figures["Pixel values"] = "≈" * pixels.approximate_range + ends
        figures["Mean value"] = "≈" * pixels.approximate_mean + number_text(pixels.mean)
    figures["Decoded in full"] = f"{images.decoded:,} of {images.count:,}"
    figures["Bad images"] = _portion(images.bad, images.count)
    return {label: text for label, text in figures.items() if text}


def _mask_figures(mask: MaskStats) -> Figures:
    figures = {"Masks counted": f"{mask.decoded:,}", "Distinct values": f"{mask.distinct:,}"}
    return figures | {f"Pixels of {value}": share_text(share, 1) for value, share in mask.shares}


def _box_figures(boxes: BoxStats) -> Figures:
    def size(width: float, height: float) -> str:
        return f"{width:,.0f}×{height:,.0f} px" if boxes.in_pixels else f"{width:.0%}×{height:.0%}"

    figures = {
        "Boxes": f"{boxes.count:,}",
        "Median box": size(boxes.width.median, boxes.height.median),
    }
    classes = boxes.classes[:_BOX_CLASSES] if any(each.name for each in boxes.classes) else []
    for each in classes:
        label = f"Boxes of {clipped(each.name, 30)}" if each.name else "Boxes of no class"
        figures[label] = f"{each.count:,} ({size(each.width, each.height)})"
    if classes and (rest := boxes.count - sum(each.count for each in classes)):
        figures["Other boxes"] = f"{rest:,}"
    return figures


def _length_figures(stats: FeatureStats) -> Figures:
    if stats.text is None:
        return {}
    figures = {}
    for noun, spread in (("characters", stats.text.characters), ("tokens", stats.text.tokens)):
        figures[noun.title()] = between_text(f"{spread.minimum:,.0f}", f"{spread.maximum:,.0f}")
        figures[f"Median {noun}"] = f"{_about(spread)}{spread.median:,}"
    return figures


def _vocabulary_figures(feature: Feature, stats: FeatureStats) -> Figures:
    if stats.text is None:
        return {}
    vocabulary, about = stats.text.vocabulary, "≈" if is_coverage_estimated(feature, stats) else ""
    figures = {"All tokens": f"{vocabulary.total:,}", "Distinct": _distinct(vocabulary)}
    for size, share in stats.text.coverage:
        if size == 1000:
            figures["In the top 1,000"] = about + share_text(share, 1)
    if stats.text.unseen_in_training is not None:
        unseen = share_text(stats.text.unseen_in_training, 1)
        figures["Not in training"] = about + unseen
    return figures


def _portion(part: int, whole: int) -> str:
    return f"{part:,} ({share_text(part, whole)})" if part else "0"


def _about(figure: Spread | Frequencies) -> str:
    return "≈" if figure.approximate else ""


def _distinct(frequencies: Frequencies) -> str:
    return f"{_about(frequencies)}{frequencies.distinct:,}"


def _median(spread: Spread) -> str:
    """An estimate between two stored floats has digits that mean nothing."""
    text = stored_text(spread.median)
    is_long = isinstance(spread.median, float) and len(text) > 14
    return _about(spread) + (_rounded(spread.median, spread) if is_long else text)


def _rounded(number: float, spread: Spread) -> str:
    """Four digits, or more where the values differ only further on, as latitudes do."""
    if 1000 <= abs(number) < 1e15:
        return f"{number:,.0f}"
    return f"{number:.{6 if spread.deviation < abs(number) / 100 else 4}g}"
