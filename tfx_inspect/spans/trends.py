"""A figure's values and bands as a chart shows them."""

from __future__ import annotations

import numpy as np

from tfx_inspect.errors import quoted_list
from tfx_inspect.results.trend import Trend
from tfx_inspect.spans.figures import Figure
from tfx_inspect.spans.wording import measure_text
from tfx_inspect.util.printing import number_text


def trend_of(
    figure: Figure, points: np.ndarray, changed: list[int], cut: float | None = None
) -> Trend:
    """`points` has three rows: the values, the lows and the highs."""
    is_above = figure.percentile > 50
    values, low, high = (
        [float(f"{number:.10g}") if np.isfinite(number) else None for number in row]
        for row in (1 - points[[0, 2, 1]] if is_above else points)
    )
    measure = measure_text(figure)
    tail = 100 - figure.percentile if is_above else figure.percentile
    if cut is None:
        part = f"in what is usually the {'highest' if is_above else 'lowest'} {tail}%"
    else:
        part = f"{'above' if is_above else 'up to'} {number_text(cut)}"
    title = {
        "records": "records",
        "gaps": "share with no value",
        "nan": "share of NaN",
        "zeros": "share of 0",
        "value": f"share of {quoted_list([figure.of])}",
        "mean": f"mean {measure}".strip(),
        "up-to": f"share {measure and f'with {measure}'}{part}",
    }[figure.what]
    name = figure.feature[0] if figure.feature else None
    return Trend(name, title, figure.unit, values, low, high, changed)
