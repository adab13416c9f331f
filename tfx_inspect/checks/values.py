"""Checks of a feature's values."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from tfx_inspect.checks.base import (
    Check,
    Grouping,
    Observation,
    each_feature,
    each_plain_feature,
    observe,
    unless_filtered,
)
from tfx_inspect.checks.masks import among_numbers, among_strings, holding
from tfx_inspect.model.finding import Severity
from tfx_inspect.profile.across import FeatureAcrossSplits, total
from tfx_inspect.profile.feature import FeatureProfile
from tfx_inspect.profile.strings import bare_name
from tfx_inspect.records import kernels
from tfx_inspect.records.columns import Column
from tfx_inspect.sketches.hits import combined
from tfx_inspect.sketches.numbers import FLOAT32_EXACT, NumberProfile
from tfx_inspect.util.names import named_like_a_time, named_like_an_id
from tfx_inspect.util.printing import float_text, quoted_value, share_text

NON_FINITE_ADVICE = (
    "One such value turns the loss into NaN. They usually come from missing cells or a "
    "division by zero: replace them before training, or drop the records."
)

_NUMERIC_MARKERS = {999, 9999, 99999, 999999, 9999999, 999.9, 9999.9}
# What np.nan_to_num makes of infinity, and a cast to an integer of NaN.
_TYPE_LIMITS = {*(sign * float(np.finfo(np.float32).max) for sign in (1, -1))}
_TYPE_LIMITS |= {limit for bits in (31, 63) for limit in (2**bits - 1, -(2**bits))}
_MIN_PRICES = 3
_MAX_PRICE_STEP = 25  # How many times dearer than the next the top price may be.
_MIN_RECORDS = 20
_MOSTLY = 0.9
# Unix time from 1985 to 2065, in seconds, milliseconds, microseconds and nanoseconds.
_UNIX_TIMES = [(4.7e8 * 1000**power, 3e9 * 1000**power) for power in range(4)]
# These describe an image, and are constant by design.
_METADATA_WORDS = {"image", "height", "width", "depth", "channels", "shape", "format", "colorspace"}
# These tell a model or a decoder how to take the other features.
_SETTING_WORDS = {
    *("rate", "sr", "fps", "length", "len", "size", "dim", "num", "shape", "channels", "format"),
    *("encoding", "encoded", "dtype", "type", "version", "mask", "weight", "weights", "real"),
    *("segment", "token", "has", "order"),
}
_CODE = re.compile(rb"(?=.*\d)[\dA-Za-z]+")
_CODE_WORDS = {"zip", "zipcode", "postcode", "postal", "code", "insee", "sku"}


def _is_not_finite(column: Column) -> np.ndarray:
    return ~np.isfinite(column.values)


def _non_finite(feature: FeatureAcrossSplits) -> Iterator[Observation]:
    floats = {s: p.numbers["float"] for s, p in feature.splits.items() if "float" in p.numbers}
    cases = {split: numbers.non_finite for split, numbers in floats.items() if numbers.non_finite}
    if not cases:
        return
    found = ["NaN"] if any(n.nan for n in floats.values()) else []
    found += ["infinite"] if any(n.infinite for n in floats.values()) else []
    detail = f"{feature.quoted} is {' or '.join(found)} in {feature.how_many(cases)}."
    severity: Severity = "error" if feature.is_label else "warning"
    mask = holding(feature.name, ("float",), _is_not_finite)
    yield from observe(feature, cases, detail, NON_FINITE_ADVICE, severity, mask)


def _float32_precision(feature: FeatureAcrossSplits) -> Iterator[Observation]:
    floats = {s: n for s, n in feature.numbers().items() if n.past_float32}
    if not floats:
        return
    largest = max(max(n.maximum, -n.minimum) for n in floats.values())
    # Amounts of money reach these sizes too, but do not all stay within a few years.
    low = min(n.minimum for n in feature.numbers().values() if n.count)
    is_time = any(start < low <= largest < min(end, low * 1.6) for start, end in _UNIX_TIMES)
    if not (is_time or named_like_an_id(feature.name) or named_like_a_time(feature.name)):
        return
    step = float(np.spacing(np.float32(min(largest, 1e38))))
    what = "Unix times" if is_time else "times" if named_like_a_time(feature.name) else "ids"
    detail = (
        f"{feature.quoted} seems to hold {what} as float32. They reach {largest:,.0f}, where "
        f"float32 rounds to steps of {step:,.0f}."
    )
    advice = (
        f"Past {FLOAT32_EXACT:,}, distinct values are stored as one. Write them as int64, from "
        "the original data."
    )
    cases = {split: numbers.past_float32 for split, numbers in floats.items()}
    yield from observe(feature, cases, detail, advice)


def _numbers_as_text(feature: FeatureAcrossSplits) -> Iterator[Observation]:
    if not (strings := feature.strings()):
        return
    count = sum(s.values.total for s in strings.values())
    decimals = sum(s.decimals for s in strings.values())
    numbers = decimals + sum(s.integers for s in strings.values())
    causes: Counter[bytes] = Counter()
    for profile in strings.values():
        causes.update({value: w.count for value, w in profile.non_numbers.commonest()})
    # Codes such as ZIP codes or grades mix digits and letters, and are text by right.
    overflowed = any(profile.non_numbers.rest.count > count / 100 for profile in strings.values())
    placeholders = len(causes) <= 2 and all(
        s.markers.cases.keys() >= causes.keys() for s in strings.values()
    )
    enough = numbers >= (0.5 if placeholders else _MOSTLY) * count > 0
    if not enough or overflowed or count < _MIN_RECORDS or named_like_an_id(feature.name):
        return
    if numbers == count:
        if decimals > count / 2:
            cases = feature.gather(lambda profile: profile.kinds.get("bytes"))
            detail = f"{feature.quoted} is text, though every value is a number."
            advice = "A model will take each as a category. Write them as floats."
            yield from observe(feature, cases, detail, advice, "info")
        return
    if causes.keys() <= {feature.name.encode(), bare_name(feature.name).encode()} and causes:
        return  # The check for repeated headers explains it.
    cases = {split: w for split, s in strings.items() if (w := s.non_numbers.total())}
    named = ", ".join(
        f"{quoted_value(value)} ({times:,})" for value, times in causes.most_common(5)
    )
    detail = (
        f"{feature.quoted} is text, though {share_text(numbers, count)} of its values are numbers. "
        f"The others {'are' if len(causes) <= 5 else 'include'} {named}."
    )
    advice = (
        "One such cell makes CsvExampleGen store a whole column as text. Empty or fix those "
        "cells, and write the data again."
    )
    # A postcode such as 2A004 is as long as the others, where a slip such as 12kg seldom is.
    widths = {width for s in strings.values() for width in (s.lengths.minimum, s.lengths.maximum)}
    is_code = len(widths) == 1 and min(widths) > 2 or feature.words & _CODE_WORDS
    if is_code and not decimals and all(map(_CODE.fullmatch, causes)):
        advice = "They look like codes, which are text by right. Use it as a category."
        yield from observe(feature, cases, detail, advice, "info")
    else:
        mask = holding(feature.name, ("bytes",), _is_no_number)
        yield from observe(feature, cases, detail, advice, mask=mask)


def _is_no_number(column: Column) -> np.ndarray:
    return ~np.isin(column.values.traits[0], (kernels.INTEGER, kernels.DECIMAL))


def _text_markers(feature: FeatureAcrossSplits) -> Iterator[Observation]:
    if not (strings := feature.strings()):
        return
    found = {value for profile in strings.values() for value in profile.markers.cases}
    if all(profile.lengths.maximum == 2 for profile in strings.values()):
        found.discard(b"NA")  # Among two-letter codes it is Namibia, or North America.
    if not found or feature.is_list or feature.sequence:  # In a list of tokens, "?" is a token.
        return
    cases = {
        split: hits
        for split, profile in strings.items()
        if (hits := combined(w for v, w in profile.markers.cases.items() if v in found))
    }
    named = " or ".join(map(quoted_value, sorted(found)))
    detail = f"{feature.quoted} is {named} in {feature.how_many(cases)}."
    advice = (
        "That probably stands for a missing value, but will be learnt as a real one. Leave such "
        "cells empty, or handle them on purpose."
    )
    yield from observe(feature, cases, detail, advice, mask=among_strings(feature.name, [*found]))


def numeric_markers(feature: FeatureAcrossSplits) -> list[float]:
    """Its lowest and highest number, where they seem to stand for a missing value."""
    numbers = {split: n for split, n in feature.numbers().items() if n.count}
    if not numbers or named_like_an_id(feature.name):
        return []
    ends = {min(n.minimum for n in numbers.values()), max(n.maximum for n in numbers.values())}
    return [
        end
        for end in ends
        if (end in _TYPE_LIMITS and len(ends) > 1)
        or (round(abs(end), 1) in _NUMERIC_MARKERS and _stands_apart(end, numbers))
    ]


def _numeric_markers(feature: FeatureAcrossSplits) -> Iterator[Observation]:
    for marker in numeric_markers(feature):
        cases = {
            split: extreme.records
            for split, n in feature.numbers().items()
            for extreme in (n.lowest, n.highest)
            if extreme and extreme.value == marker
        }
        text = str(marker) if isinstance(marker, int) else float_text(marker).removesuffix(".0")
        why = "the limit of its type" if marker in _TYPE_LIMITS else "far from its other values"
        detail = f"{feature.quoted} is {text} in {feature.how_many(cases)}, {why}."
        advice = (
            "That probably stands for a missing value, and will distort scaling and the loss. "
            "Leave such cells empty, or replace them before training."
        )
        mask = among_numbers(feature.name, [marker])
        yield from observe(feature, cases, detail, advice, mask=mask)


def _stands_apart(marker: float, numbers: dict[str, NumberProfile]) -> bool:
    points = [n.points() for n in numbers.values()]
    rest = np.concatenate([p.values[p.values != marker] for p in points]).astype(np.float64)
    if not len(rest) or _is_top_price(marker, rest):
        return False
    gap = float(np.abs(rest - marker).min())
    if marker < 0:
        return gap >= -marker or gap > np.ptp(rest)
    # A sketch drops the far tail, so a lone high value may only seem to stand apart.
    times = sum(
        n.highest.records.count for n in numbers.values() if n.highest and n.maximum == marker
    )
    return gap > (1 if times > 1 else 5) * max(np.ptp(rest), marker / 10)


def _is_top_price(marker: float, rest: np.ndarray) -> bool:
    """Whether it continues a list of prices that all end as it does, such as 0, 9, 49 and 199."""
    prices = np.unique(rest[rest != 0])
    return (
        len(prices) >= _MIN_PRICES
        and 0 < marker <= _MAX_PRICE_STEP * prices[-1]
        and np.allclose(prices % 10, marker % 10, atol=0.01)
    )


def _constant(feature: FeatureAcrossSplits) -> Iterator[Observation]:
    if any(numbers.minimum != numbers.maximum for numbers in feature.numbers().values()):
        return
    values = {value for profile in feature.splits.values() for value in _two_values(profile)}
    cases = feature.gather(lambda profile: profile.present)
    if len(values) != 1 or total(cases) < max(_MIN_RECORDS, feature.records) or feature.is_label:
        return
    describes_images = feature.words & _METADATA_WORDS and any(
        kind.is_media for kind in feature.config.kinds.values()
    )
    if describes_images or any(
        p.empty or len(p.lengths.cases) > 1 for p in feature.splits.values()
    ):
        return
    detail = f"{feature.quoted} is always {values.pop()}."
    advice = "A constant has nothing to learn from, and scaling it divides by zero. Drop it."
    if feature.is_list or feature.sequence or feature.words & _SETTING_WORDS:
        advice = "That is fine unless it should vary. Code that reads the data may need it."
    yield from observe(feature, cases, detail, advice)


def _two_values(profile: FeatureProfile) -> set[str]:
    """The feature's values as text, or any two if it has more."""
    values: set[str] = set()
    for kind, numbers in profile.numbers.items():
        ends = (numbers.minimum, numbers.maximum) if numbers.count else ()
        values |= {float_text(end) if kind == "float" else str(end) for end in ends}
        values |= {"NaN", "infinite"} if numbers.non_finite else set()
    if profile.strings and profile.strings.values.total:
        counter = profile.strings.values
        varies = not counter.exact or counter.distinct > 1
        values |= {"one", "another"} if varies else {quoted_value(counter.top(1)[0].value)}
    return values


CHECKS = (
    Check("non-finite", 210, "warning", "NaN and infinities", each_feature(_non_finite)),
    Check(
        "float32-precision",
        220,
        "warning",
        "Ids and times rounded by float32",
        each_feature(_float32_precision),
        blames=False,
    ),
    Check(
        "numbers-as-text",
        230,
        "warning",
        "Numbers stored as text",
        each_plain_feature(_numbers_as_text),
    ),
    Check(
        "missing-marker",
        240,
        "warning",
        "Stand-ins for a missing value",
        each_plain_feature(_text_markers, _numeric_markers),
    ),
    Check(
        "constant",
        290,
        "info",
        "Features that never vary",
        unless_filtered(each_plain_feature(_constant)),
        Grouping(add_features=False),
        blames=False,
    ),
)
