"""Ids and times rounded by float32.

Why it hurts: Past 2²⁴ a float32 cannot hold every whole number, so distinct values become one.

Example: A column of Unix times has one gap, so pandas made it float, and it now has steps of 128 s.

Remedy: Write them as int64, from the original data. The digits cannot be had back from these
records.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from tfx_inspect.accumulators.numbers import FLOAT32_EXACT
from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.util.names import named_like_a_time, named_like_an_id

# Unix time from 1985 to 2065, in seconds, milliseconds, microseconds and nanoseconds.
_UNIX_TIMES = [(4.7e8 * 1000**power, 3e9 * 1000**power) for power in range(4)]

ROUNDED = Problem(
    "rounded",
    "warning",
    "A float32 passes 2²⁴, and is named like an id or a time, or all its values are Unix times.",
    "{feature} seems to hold {what} as float32. They reach {largest}, where float32 rounds to "
    "steps of {step}.",
    f"Past {FLOAT32_EXACT:,}, distinct values are stored as one. Write them as int64, from the "
    "original data.",
    "none",
)


def find(scan: Scan) -> Iterator[Case]:
    for feature in scan.features.where(scan.features.numbers.past_float32 > 0):
        yield from _rounded(feature)


def _rounded(feature: ScannedFeature) -> Iterator[Case]:
    floats = {
        split: numbers for split, numbers in feature.numbers().items() if numbers.past_float32
    }
    if not floats:
        return
    largest = max(max(n.maximum, -n.minimum) for n in floats.values())
    # Amounts of money reach these sizes too, but do not all stay within a few years.
    low = min(n.minimum for n in feature.numbers().values() if n.count)
    is_time = any(start < low <= largest < min(end, low * 1.6) for start, end in _UNIX_TIMES)
    if is_time or named_like_an_id(feature.name) or named_like_a_time(feature.name):
        step = np.spacing(np.float32(min(largest, 1e38)))
        what = "Unix times" if is_time else "times" if named_like_a_time(feature.name) else "ids"
        hits = {split: numbers.past_float32 for split, numbers in floats.items()}
        values = {"largest": f"{largest:,.0f}", "step": f"{step:,.0f}"}
        yield Case(ROUNDED, feature.name, hits, None, {"what": what}, values)


CHECK = Check("float32-precision", __doc__, (ROUNDED,), find)
