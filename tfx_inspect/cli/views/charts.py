"""A feature's chart, in block characters."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from tfx_inspect.results.report import Bars, FeatureStats

_HEIGHTS = " ▁▂▃▄▅▆"  # Taller blocks would run into the line above.
_WIDTHS = " ▏▎▍▌▋▊▉"


def summed_bars(splits: Iterable[FeatureStats]) -> Bars | None:
    """The splits share their bins, so their counts add up."""
    every = [stats.bars for stats in splits if stats.bars]
    if not every:
        return None
    return Bars(
        [sum(counts) for counts in zip(*(bars.counts for bars in every), strict=False)],
        sum(bars.below for bars in every),
        sum(bars.above for bars in every),
        any(bars.approximate for bars in every),
    )


def sparkline(counts: Sequence[int], width: int) -> str:
    """Neighbours are added up to fit the width. Only an empty bin is blank."""
    step = max(1, math.ceil(len(counts) / width))
    sums = [sum(counts[start : start + step]) for start in range(0, len(counts), step)]
    top = max([*sums, 1])
    return "".join(_HEIGHTS[math.ceil((len(_HEIGHTS) - 1) * max(count, 0) / top)] for count in sums)


def bar(count: float, top: float, width: int) -> str:
    whole, eighths = divmod(math.ceil(8 * width * count / top) if count > 0 else 0, 8)
    return "█" * whole + _WIDTHS[eighths].strip()
