"""The figures by which spans are compared, each with its value in every span.

They are the count of records; the shares of gaps, NaN and zeros; the share of each common value;
the mean of numbers, sizes and a role's measures; and the shares up to the usual percentiles.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from tfx_inspect.results.trend import Unit
from tfx_inspect.spans.bands import WEEK, Bands, Observed, quantile, usual_bands
from tfx_inspect.spans.span import PERCENTILES, Amounts, Key, Listing, Span, Summary

What = Literal["records", "gaps", "nan", "zeros", "value", "mean", "up-to"]

_COMMON_NOW, _COMMON_BEFORE = 30, 3  # So many of a span's commonest values become figures.
# A mean must also move by so many of its own standard errors, which a few outliers cannot do.
_OWN_DEVIATIONS = 3
_UNKNOWN = (math.nan, 0.0)


class Floors(NamedTuple):
    """The least change that counts, however sure it is."""

    volume: float  # A factor.
    share: float
    effect: float  # Cohen's h, which makes more of a change near 0% or 100%.
    mean: float  # In the feature's deviations.


def floors_for(spans: int) -> Floors:
    """Less than a week of spans does not show what is usual, so only large changes count."""
    if spans >= WEEK:
        return Floors(1.25, 0.02, 0.15, 0.2)
    return Floors(1.7, 0.05, 0.42, 0.5) if spans > 2 else Floors(1.7, 0.15, 0.3, 0.35)


class Figure(NamedTuple):
    """Something that is measured in each span.

    `of` is a category for "value", and a measure for "mean" and "up-to". The latter is the share
    of numbers up to the usual value of a `percentile`.
    """

    feature: Key | None
    what: What
    of: str = ""
    percentile: int = 0

    @property
    def unit(self) -> Unit:
        return "count" if self.what == "records" else "number" if self.what == "mean" else "share"


@dataclass(frozen=True)
class Block:
    """A family of figures of one unit, with a row for each span. `sizes` are those of samples."""

    figures: list[Figure]
    values: np.ndarray
    sizes: np.ndarray
    slack: np.ndarray | float = 0.0
    deviations: np.ndarray | None = None  # For a mean.
    cuts: Sequence[float] = ()  # For "up-to".


@dataclass(frozen=True)
class Measured:
    """Figures in their own units, with a row for each span, and their usual ranges.

    `surprise` is above 1 for those of the last span that are unusual.
    """

    figures: dict[Figure, int]
    values: np.ndarray
    bands: Bands
    surprise: np.ndarray
    cuts: dict[Figure, float]


def measure(spans: Sequence[Span], times: np.ndarray, moving: set[Key]) -> Measured:
    """The last span's figures among the others'. The values of `moving` features are left out."""
    counts = np.array([[span.records] for span in spans], float)
    blocks = [Block([Figure(None, "records")], counts, counts)]
    for key in spans[-1].features:
        blocks += _blocks(key, spans, counts, key in moving)
    figures = [figure for block in blocks for figure in block.figures]
    values = np.hstack([block.values for block in blocks])
    cuts = {f: cut for block in blocks for f, cut in zip(block.figures, block.cuts, strict=False)}
    with np.errstate(all="ignore"):
        if len(spans) > 1:
            bands, surprise = _judged(blocks, values, times)
        else:
            bands, surprise = Bands(*[values * np.nan] * 3), np.zeros(len(figures))
    return Measured({f: at for at, f in enumerate(figures)}, values, bands, surprise, cuts)


def _judged(blocks: list[Block], raw: np.ndarray, times: np.ndarray) -> tuple[Bands, np.ndarray]:
    """Counts are judged as logarithms, and shares by Anscombe's arcsine, whose noise is even."""
    floors = floors_for(len(times) - 1)
    family = np.repeat(np.arange(len(blocks)), [len(block.figures) for block in blocks])
    is_mean = np.array([block.deviations is not None for block in blocks])[family]
    sizes = np.hstack([block.sizes for block in blocks]).clip(min=1)[:, family]
    slack = np.hstack([np.broadcast_to(block.slack, block.values.shape) for block in blocks])

    def arcsine(shares: np.ndarray) -> np.ndarray:
        return 2 * np.arcsin(np.sqrt((shares.clip(0, 1) * sizes + 3 / 8) / (sizes + 3 / 4)))

    least, most = arcsine(raw - slack), arcsine(raw + slack)
    values, slack = np.where(is_mean, raw, (least + most) / 2), (most - least) / 2
    noise, floor = np.where(np.isnan(raw), np.nan, sizes**-0.5), np.full(len(family), floors.effect)
    values[:, 0], floor[0] = np.log(raw[:, 0].clip(min=1)), math.log(floors.volume)
    noise[:, 0] = np.median(noise[:-1, 0])  # The usual count does not depend on today's.
    own_noise = np.zeros(len(family))
    for at in np.flatnonzero(is_mean):
        deviations = blocks[family[at]].deviations
        assert deviations is not None
        usual = quantile(deviations[:-1, None], 0.5).item()
        own_noise[at] = noise[-1, at] * deviations[-1]
        noise[:, at] *= usual
        # Means of equal numbers differ in their last digits.
        floor[at] = max(floors.mean * usual, 1e-6 * np.nanmax(np.abs(raw[:, at])))
    bands = usual_bands(Observed(values, noise, slack, floor, family), times)

    def unscaled(scaled: np.ndarray) -> np.ndarray:
        shares = (np.sin(scaled.clip(0, np.pi) / 2) ** 2 * (sizes + 3 / 4) - 3 / 8) / sizes
        plain = np.where(is_mean, scaled, shares.clip(0, 1))
        plain[:, 0] = np.exp(scaled[:, 0])
        return plain

    expected, low, high = map(unscaled, bands)
    is_share = ~is_mean & (family > 0)
    low = np.where(is_share, np.minimum(low, expected - floors.share).clip(min=0), low)
    high = np.where(is_share, np.maximum(high, expected + floors.share).clip(max=1), high)
    away = values[-1] - bands.expected[-1]
    room = np.where(away > 0, bands.high[-1], bands.low[-1]) - bands.expected[-1]
    is_unusual = (raw[-1] < low[-1]) | (raw[-1] > high[-1])
    is_unusual &= np.abs(away) >= _OWN_DEVIATIONS * own_noise
    surprise = np.nan_to_num(np.abs(away / room), posinf=1e9)
    return Bands(expected, low, high), np.where(is_unusual, surprise, surprise.clip(max=1))


def _blocks(key: Key, spans: Sequence[Span], counts: np.ndarray, moves: bool) -> Iterator[Block]:
    own = [span.features.get(key) for span in spans]
    now = own[-1]
    assert now
    with_empty = all(each.empty is not None for each in own if each)
    gaps = _column([each and each.absent + ((each.empty or 0) * with_empty) for each in own])
    yield Block([Figure(key, "gaps")], gaps / counts.clip(min=1), counts)
    values = _column([each and each.values or None for each in own])
    if now.kind == "float":
        nan = _column([each and each.nan for each in own])
        yield Block([Figure(key, "nan")], nan / values, np.fmin(values, counts))
    if moves or not now.size:
        return
    own = [each if each and each.kind == now.kind and each.size else None for each in own]
    sizes = np.nan_to_num(_column([each and each.size for each in own]))
    if now.zeros is not None:
        zeros = _column([each and each.zeros for each in own])
        yield Block([Figure(key, "zeros")], zeros / values, sizes)
    if now.listing:
        yield from _value_shares(key, [each.listing if each else None for each in own], sizes)
    for name in now.amounts:
        yield from _amount_blocks(
            key, name, [each.amounts.get(name) if each else None for each in own], sizes
        )


def _column(numbers: Sequence[float | Summary | None]) -> np.ndarray:
    return np.array(numbers, float)[:, None]


def _value_shares(key: Key, lists: list[Listing | None], sizes: np.ndarray) -> Iterator[Block]:
    limits = [_COMMON_BEFORE] * (len(lists) - 3) + [_COMMON_NOW] * 3
    newest_first = zip(reversed(lists), reversed(limits), strict=False)
    values = [*dict.fromkeys(v for each, n in newest_first if each for v in each.common[:n])]
    if values:
        found = np.array(
            [[e.shares.get(v, e.unlisted) if e else _UNKNOWN for v in values] for e in lists]
        )
        figures = [Figure(key, "value", value) for value in values]
        yield Block(figures, found[..., 0], sizes, found[..., 1])


def _amount_blocks(
    key: Key, name: str, amounts: list[Amounts | None], sizes: np.ndarray
) -> Iterator[Block]:
    moments = np.array([(e.mean, e.deviation) if e else (math.nan,) * 2 for e in amounts])
    yield Block([Figure(key, "mean", name)], moments[:, :1], sizes, deviations=moments[:, 1])
    earlier = [each.percentiles for each in amounts[:-1] if each and each.percentiles.size]
    if not earlier:
        return
    cuts, first = np.unique(np.sort(earlier, axis=0)[len(earlier) // 2], return_index=True)
    shares, slack = np.full((len(amounts), len(cuts)), np.nan), np.zeros((len(amounts), len(cuts)))
    for row, each in enumerate(amounts):
        if each:
            places = each.edges.searchsorted(cuts, side="right")
            shares[row], slack[row] = each.shares[places], each.slack[places]
    figures = [Figure(key, "up-to", name, PERCENTILES[at]) for at in first.tolist()]
    yield Block(figures, shares, sizes, slack, cuts=cuts.tolist())
