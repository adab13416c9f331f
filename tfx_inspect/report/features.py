"""Each feature's profile as the figures that a report stores."""

from __future__ import annotations

import math
import sys
from typing import Any

import numpy as np

from tfx_inspect.kinds.charts import (
    Charted,
    category_chart,
    number_chart,
    number_texts,
    value_text,
)
from tfx_inspect.kinds.image.profile import ImageProfile
from tfx_inspect.kinds.text.profile import TextProfile
from tfx_inspect.model.report import (
    Bars,
    Feature,
    FeatureStats,
    Frequencies,
    ImageStats,
    Role,
    Spread,
    TextStats,
)
from tfx_inspect.profile.across import FeatureAcrossSplits
from tfx_inspect.profile.feature import FeatureProfile
from tfx_inspect.profile.numbers import NumberProfile
from tfx_inspect.sketches.counter import ValueCounter
from tfx_inspect.sources.source import training_split
from tfx_inspect.util.printing import float_text

_QUANTILES = 100
_LENGTH_QUANTILES = 4
_TOP = 50
_MIN_FOR_IDENTIFIER = 5


def describe_feature(feature: FeatureAcrossSplits, detailed: bool = True) -> Feature:
    """Without `detailed`, lists of quantiles and top values are short, as wide data needs."""
    kinds = {kind for profile in feature.splits.values() for kind in profile.kinds}
    kind: Any = "mixed" if len(kinds) > 1 else next(iter(kinds), "none")
    role = _role(feature)
    chart, bars = _chart(feature, role)
    layout = feature.scan.plan.recipe.layouts.get(feature.name)
    splits = {
        name: _stats(feature, name, role, bars.get(name), detailed) for name in feature.splits
    }
    return Feature(
        feature.name,
        kind,
        role,
        feature.sequence,
        feature.is_list,
        chart,
        splits,
        layout.describe() if layout else None,
    )


def _role(feature: FeatureAcrossSplits) -> Role:
    recipe = feature.scan.plan.recipe
    strings = feature.strings().values()
    count = sum(profile.values.total for profile in strings)
    if not any(profile.value_count for profile in feature.splits.values()):
        return "empty"
    if feature.name in recipe.layouts:
        return "image" if recipe.layouts[feature.name].is_image else "tensor"
    if count <= sum(n.count + n.nan for n in feature.numbers().values()):
        return "number"
    if feature.name in recipe.text:
        return "text"
    if sum(profile.not_utf8 + profile.binary for profile in strings) * 2 > count:
        return "binary"
    unique = sum(profile.values.distinct for profile in strings) >= 0.95 * count
    return "identifier" if unique and count >= _MIN_FOR_IDENTIFIER else "category"


def _chart(feature: FeatureAcrossSplits, role: Role) -> Charted:
    if role == "image":
        images = {name: feature.scan.splits[name].images[feature.name] for name in feature.splits}
        for profile in images.values():
            profile.widths.flush()
        return number_chart("width", {name: profile.widths for name, profile in images.items()})
    if role == "text":
        texts = {name: p.text.characters for name, p in feature.splits.items() if p.text}
        return number_chart("characters", texts)
    if role == "category":
        return category_chart({name: s.values for name, s in feature.strings().items()})
    if role == "number" or not feature.strings():
        return number_chart("value", feature.numbers())
    return number_chart("bytes", {name: s.lengths for name, s in feature.strings().items()})


def _stats(
    feature: FeatureAcrossSplits, split: str, role: Role, bars: Bars | None, detailed: bool
) -> FeatureStats:
    profile = feature.splits[split]
    numbers, strings = profile.main_numbers or NumberProfile(), profile.main_strings
    counts = profile.totals or NumberProfile()
    top = _TOP if detailed else _TOP // 5
    images = feature.scan.splits[split].images.get(feature.name)
    frequencies = None if role in ("image", "tensor") else _number_frequencies(numbers, top)
    return FeatureStats(
        present=profile.present.count,
        absent=profile.absent.count,
        no_kind=0 if feature.sequence else profile.no_kind.count,
        empty=counts.zeros if feature.sequence else profile.empty.count,
        values=profile.value_count,
        min_count=int(counts.minimum) if feature.sequence else profile.shape.shortest,
        max_count=int(counts.maximum) if feature.sequence else profile.shape.longest,
        nan=numbers.nan,
        infinite=numbers.infinite,
        zeros=numbers.zeros,
        bars=bars,
        numbers=spread_of(numbers, _QUANTILES if detailed else _QUANTILES // 5),
        lengths=spread_of(strings.lengths) if strings else None,
        frequencies=_string_frequencies(strings.values, top, role) if strings else frequencies,
        text=_text_stats(feature, split, profile),
        images=_image_stats(images) if images else None,
    )


def spread_of(numbers: NumberProfile, intervals: int = _LENGTH_QUANTILES) -> Spread | None:
    if not numbers.count:
        return None
    quantiles = numbers.quantiles(intervals)
    if isinstance(numbers.minimum, float):
        short = {value: float(float_text(value)) for value in set(quantiles)}
        quantiles = [short[value] for value in quantiles]
    moments = (_finite(numbers.mean), _finite(numbers.deviation))
    return Spread(quantiles[0], quantiles[-1], *moments, quantiles, not numbers.points().exact)


def _finite(number: float) -> float:
    """Sums of Parquet's doubles can overflow, and JSON has no infinity."""
    return number if math.isfinite(number) else sys.float_info.max


def _number_frequencies(numbers: NumberProfile, limit: int) -> Frequencies | None:
    if not numbers.count or not (points := numbers.points()).exact:
        return None
    rows = np.argsort(-points.weights, kind="stable")[:limit]
    top = zip(
        number_texts(points.values[rows]), points.weights[rows].astype(int).tolist(), strict=True
    )
    return Frequencies(numbers.count, len(points.values), list(top))


def _string_frequencies(counter: ValueCounter, limit: int, role: Role = "category") -> Frequencies:
    limit = {"category": limit, "identifier": 5, "text": 5}.get(role, 0)
    top = [(value_text(row.value), row.times) for row in counter.top(limit)] if limit else []
    return Frequencies(counter.total, counter.distinct, top, not counter.exact)


def _text_stats(
    feature: FeatureAcrossSplits, split: str, profile: FeatureProfile
) -> TextStats | None:
    text = profile.text
    characters = text and spread_of(text.characters, 20)
    tokens = text and spread_of(text.tokens, 20)
    if not text or not characters or not tokens:
        return None
    training = training_split(feature.splits)
    known = feature.splits[training].text if training not in (None, split) else None
    unseen = None
    if known and text.vocabulary.total:
        # Tokens that the sketch dropped are rare ones, and so most likely unseen.
        dropped = text.vocabulary.total - int(text.vocabulary.counts.sum())
        unseen = (
            text.vocabulary.lacking_from(known.vocabulary, 0)[0] + dropped
        ) / text.vocabulary.total
    return TextStats(
        characters, tokens, _string_frequencies(text.vocabulary, _TOP), _coverage(text), unseen
    )


def _coverage(text: TextProfile) -> list[tuple[int, float]]:
    running = np.cumsum(np.sort(text.vocabulary.counts)[::-1])
    rungs = (factor * 10**power for power in range(7) for factor in (1, 2, 5))
    sizes = [size for size in rungs if size < len(running)] + [len(running)] * (len(running) > 0)
    return [(size, round(int(running[size - 1]) / text.vocabulary.total, 6)) for size in sizes]


def _image_stats(images: ImageProfile) -> ImageStats:
    return ImageStats(
        images.count,
        dict(images.formats.most_common()),
        {str(channels): count for channels, count in sorted(images.channels.items())},
        spread_of(images.widths),
        spread_of(images.heights),
        spread_of(images.sizes),
        images.decoded,
        images.bad,
    )
