"""Numbers stored as text.

Why it hurts: A model takes each number as a category of its own, and learns nothing of their order.

Example: Three cells of `weight` say `12kg`, so CsvExampleGen stored the whole column as text.

Remedy: Store the numbers, without any currency sign, and make the other cells gaps. Where many of
those say something, as `12kg` does, `set` an expression of your own. Dropping their records does
not turn the rest into numbers.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from tfx_inspect.checks.base import Case, Check, Problem, uncounted
from tfx_inspect.checks.common.masks import holding
from tfx_inspect.checks.fixes import Fix, Rewrite, Stage, gap_among, gap_where, is_cell, sql_text
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.records import kernels
from tfx_inspect.records.columns import Column, Strings
from tfx_inspect.statistics.strings import bare_name
from tfx_inspect.util.names import named_like_an_id, sql_name
from tfx_inspect.util.printing import quoted_value

_MIN_VALUES = 20
# A feature is one of numbers from this share of its values, unless the others are a long list of
# their own, as codes and grades are.
_MOSTLY, _UNLISTED = 0.5, 0.01
_LISTED = 5
_CODE = re.compile(rb"(?=.*\d)[\dA-Za-z]+")
# No numbers to us, though DuckDB would make one of each.
_CASTS_ANYWAY = re.compile(rb"\s*[-+]?(nan|inf|infinity|0[xb][\da-f]+|[\d_.]*_[\d_.]*)\s*", re.I)
_INT64_DIGITS = 18
_ROUNDING = 1e-6  # Of the feature's range.
_IS_NO_NUMBER = "not coalesce(isfinite(try_cast(%s as double)), false)"
_LEADING_ZERO = re.compile(rb"\s*[-+]?0\d")
_DIGIT = re.compile(rb"\d")
_PRICE = re.compile(r"(\$|€|£|¥) ?\d+(?:\.\d+)?|\d+(?:\.\d+)? ?(\$|€|£|¥)".encode())
# One letter after a number is as likely a code, such as 85123A, as a unit.
_AMOUNT = re.compile(r"-?(?:\$|€|£|¥)? ?\d+(?:,\d{3})*(?:\.\d+)? ?(%|€|£|[a-z]{2,3}|)".encode())
_CODE_WORDS = {"zip", "zipcode", "postcode", "postal", "code", "insee", "sku"}

_SAYS = "{feature} is text, though {share:%} of its values are numbers. The others {are} {others}."
STRAY_CELLS = Problem(
    "stray-cells",
    "warning",
    f"At least half of {_MIN_VALUES} or more strings are numbers, and the others are of few sorts.",
    _SAYS,
    "One such cell makes CsvExampleGen store a whole column as text. Store the numbers, "
    "and gaps for the rest.",
    fix="store the numbers",
)
AMONG_TEXT = replace(
    STRAY_CELLS,
    advice="One such cell makes CsvExampleGen store a whole column as text. Leave those cells "
    "empty.",
    fix="make those cells gaps",
)
WITH_UNITS = Problem(
    "with-units",
    "warning",
    f"Over {_UNLISTED:.0%} of the strings are numbers with other marks, such as `12kg` or `1,000`.",
    _SAYS,
    "Those cells say something, so gaps would lose it. Convert them with set, as in "
    "try_cast(replace(x, ',', '') as double).",
    "keep",
)
ALL_NUMBERS = Problem(
    "all-numbers",
    "info",
    "All the strings are numbers, and most have decimals.",
    "{feature} is text, though every value is a number.",
    "A model will take each as a category. Write them as floats.",
    "none",
    fix="store the numbers",
)
CODES = Problem(
    "codes",
    "info",
    "The strings that are no numbers are codes, such as `2A004`.",
    _SAYS,
    "They look like codes, which are text by right. Use it as a category.",
    "none",
)


def find(scan: Scan) -> Iterator[Case]:
    table = scan.features
    # Parquet's decimals are numbers in the file, and text only here, to keep their digits.
    columns = (log.refused_columns.items() for logs in scan.logs.values() for log in logs)
    decimals = {name for each in columns for name, what in each if what.endswith("decimals")}
    for at in np.flatnonzero(table.has_strings.any(axis=1) & ~table.is_media).tolist():
        has_numbers = any(each.integers or each.decimals for each in table.strings(at))
        if (
            has_numbers
            and not named_like_an_id(table.names[at])
            and table.names[at] not in decimals
        ):
            yield from _cases(scan, table[at])


def _cases(scan: Scan, feature: ScannedFeature) -> Iterator[Case]:
    strings = feature.strings().values()
    count, decimals = sum(s.values.total for s in strings), sum(s.decimals for s in strings)
    numbers = decimals + sum(s.integers for s in strings)
    if count < _MIN_VALUES or numbers < _MOSTLY * count:
        return
    if numbers == count:
        if decimals > count / 2:
            hits = feature.gather(lambda p: p.kinds.get("bytes"))
            yield Case(ALL_NUMBERS, feature.name, hits, fix=_as_numbers(scan, feature, ()))
        return
    others = _others(feature)
    listed = others.most_common(_LISTED)
    sign = _currency(others)
    prices = {value for value in others if sign and _PRICE.fullmatch(value)}
    usual = prices | {value for value, _ in others.most_common(16)}
    is_varied = count - numbers - sum(others[value] for value in usual) > _UNLISTED * count
    is_header = others and others.keys() <= {
        feature.name.encode(),
        bare_name(feature.name).encode(),
    }
    has_units = is_varied and _are_amounts(others.keys() - usual)
    if (is_varied and not has_units) or is_header or _are_levels(feature, count - numbers, count):
        return
    figures = {"share": numbers / count, "are": "are" if len(others) <= _LISTED else "include"}
    values = {"others": ", ".join(f"{quoted_value(value)} ({n:,})" for value, n in listed)}
    # A postcode such as 2A004 is as long as the others, where a slip such as 12kg seldom is.
    widths = {width for s in strings for width in (s.lengths.minimum, s.lengths.maximum)}
    is_code = len(widths) == 1 and min(widths) > 2 or feature.words & _CODE_WORDS
    if is_code and not decimals and all(map(_CODE.fullmatch, others)):
        hits = feature.gather(lambda p: p.strings.non_numbers.total() if p.strings else None)
        yield Case(CODES, feature.name, hits, None, figures, values)
    else:
        mask = holding(feature.name, ("bytes",), _is_no_number)
        hits = uncounted(feature.splits)
        telling = sum(others[value] for value in others.keys() - prices if _DIGIT.search(value))
        if has_units or telling > _UNLISTED * count:
            yield Case(WITH_UNITS, feature.name, hits, mask, figures, values)
        elif fix := _as_numbers(scan, feature, others, sign):
            yield Case(STRAY_CELLS, feature.name, hits, mask, figures, values, fix=fix)
        else:
            fix = None if sign else gap_where(feature, _IS_NO_NUMBER % sql_name(feature.name))
            yield Case(AMONG_TEXT, feature.name, hits, mask, figures, values, fix=fix)


def _are_amounts(others: Collection[bytes]) -> bool:
    """Whether they are numbers with a currency, commas or one unit, and so no list of codes."""
    matches = list(map(_AMOUNT.fullmatch, others))
    return bool(others) and all(matches) and len({match[1] for match in matches if match}) == 1


def _currency(others: Collection[bytes]) -> bytes:
    """The sign that the prices among them have, if all have the same."""
    signs = {match[1] or match[2] for match in map(_PRICE.fullmatch, others) if match}
    return signs.pop() if len(signs) == 1 else b""


def _as_numbers(
    scan: Scan, feature: ScannedFeature, others: Collection[bytes], sign: bytes = b""
) -> Fix | None:
    """The `others` become gaps, so a label that has any loses their records instead."""
    if not is_cell(feature) or (others and feature.is_label) or _would_lose_digits(scan, feature):
        return None
    strings = feature.strings().values()
    is_whole = not any(each.decimals for each in strings)
    before, after = ("trim(", f", {sql_text(b' ' + sign)})") if sign else ("", "")
    of = "bigint" if is_whole and not sign else "double"
    cast = Rewrite(Stage.KIND, f"try_cast({before}", f"{after} as {of})")
    castable = [sql_text(value) for value in others if _CASTS_ANYWAY.fullmatch(value)]
    gaps = gap_among(feature, castable) if castable else None
    return Fix((*(gaps.rewrites if gaps else ()), cast))


def _would_lose_digits(scan: Scan, feature: ScannedFeature) -> bool:
    """Whether a number has a leading zero, or more digits than the output can hold."""
    strings = feature.strings().values()
    values = Strings.joined([each.values.values for each in strings])
    texts = list(values.take(np.flatnonzero(_is_number(values))))
    if any(map(_LEADING_ZERO.match, texts)):
        return True
    if not any(each.decimals for each in strings):
        return max(map(len, texts), default=0) > _INT64_DIGITS
    logs = (log for own in scan.logs.values() for log in own)
    if all(log.payload == "Parquet" for log in logs):
        return False
    numbers = np.array(list(map(float, texts)))
    # Past its 7 digits a fraction loses little, unless its values lie as close together.
    with np.errstate(over="ignore"):
        errors = np.abs(numbers.astype(np.float32) - numbers)
    return bool(errors.max(initial=0) > _ROUNDING * np.ptp(numbers))


def _others(feature: ScannedFeature) -> Counter[bytes]:
    """The commonest strings that are no numbers."""
    others = Counter[bytes]()
    for each in feature.strings().values():
        counter, tallied = each.values, {v: h.count for v, h in each.non_numbers.cases.items()}
        rows = np.flatnonzero(~_is_number(counter.values))
        rows = rows[np.argsort(-counter.counts[rows], kind="stable")[:64]]
        kept = zip(counter.values.take(rows), counter.counts[rows].tolist(), strict=True)
        others += Counter(dict(kept)) | Counter(tallied)
    return others


def _are_levels(feature: ScannedFeature, others: int, count: int) -> bool:
    """Whether it is a scale with few levels, of which some are words, as "2", "4" and "more"."""
    strings = feature.strings().values()
    are_markers = sum(s.markers.total().count for s in strings) >= others
    is_coarse = max(s.values.distinct for s in strings) <= _MIN_VALUES
    return is_coarse and others > count / 10 and not are_markers


def _is_number(strings: Strings) -> np.ndarray:
    return np.isin(strings.traits[0], (kernels.INTEGER, kernels.DECIMAL))


def _is_no_number(column: Column) -> np.ndarray:
    return ~_is_number(column.values)


CHECK = Check("numbers-as-text", __doc__, (STRAY_CELLS, WITH_UNITS, ALL_NUMBERS, CODES), find)
