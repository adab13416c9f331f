"""Email addresses, phone numbers and card numbers.

Why it hurts: A model can memorise them, and a report may show them to whoever gets it.

Example: 40 support tickets end with the customer's email address.

Remedy: Remove or mask them at the source, and use `redact` before you pass a report on. Dropping
loses the rest of each record too.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tfx_inspect.accumulators.counter import ValueCounter
from tfx_inspect.accumulators.hits import MAX_HIT_IDS, RecordHits
from tfx_inspect.checks.base import Case, Check, Problem, Scope, uncounted, with_features
from tfx_inspect.checks.common.masks import holding
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.records.columns import Column, Strings
from tfx_inspect.util.names import named_like_a_time

_EMAIL = re.compile(
    rb"@(?<=\w@)(?:[a-z\d-]{1,63}\.){1,8}(?!(?:png|jpe?g|gif|webp|svg)\b)[a-z]{2,24}\b(?!:\S)", re.I
)
# With a country code, or in the North American form.
_PHONE = re.compile(
    rb"(?<![\w.+/-])(?:\+[1-9](?:[ ()-]{0,2}\d){9,13}"
    rb"|(?:1[ -])?(?:\([2-9]\d\d\) ?|[2-9]\d\d[.-])\d{3}[.-]\d{4})(?![\w/-]|[.,]\d)"
)
_ANY_PHONE = re.compile(rb"^\s*[+(]*\d(?:[ ()./-]{0,3}\d){6,14}\s*$")  # Where the name says so.
_DIGITS = re.compile(
    rb"(?<![\w.+/-])(?:\d{14,16}|\d{4}([ -])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5}))(?![\w/-]|\.\d)"
)
# Visa, Mastercard, American Express, Discover, UnionPay, JCB and Diners Club.
_ISSUED = re.compile(rb"(?:4\d|5[1-5]|2[2-7]|6[0245]|35)\d{14}|3[47]\d{13}|3[068]\d{12}")
_PHONE_WORDS = {"phone", "telephone", "tel", "mobile", "cellphone", "msisdn", "fax"}
_CARD_WORDS = {"card", "cc", "pan", "ccn"}

# One id in ten passes a card's checksum. So nearly all must, and a few if nothing else tells.
_VALID_SHARE, _MIN_CARDS = 0.8, 4
_MIN_DIGITS = 7
# Of a feature's distinct values in one split, digits are counted in so many bytes. Of those with
# enough digits or an @, so many values and bytes are then matched.
_COUNTED_BYTES, _MATCHED, _MATCHED_BYTES = 1 << 20, 2000, 1 << 18


def _problem(name: str, plural: str, when: str) -> Problem:
    return Problem(
        name, "info", when, f"{{feature}} holds {plural} in {{about}}{{records}}.", "{advice}"
    )


EMAIL = _problem("email", "email addresses", "A string holds an email address.")
PHONE = _problem(
    "phone",
    "phone numbers",
    "A string holds a phone number with a country code, or in the North American form. In a "
    "feature named like `phone`, any 7 to 15 digits count.",
)
CARD = _problem(
    "card",
    "card numbers",
    "Nearly all of a feature's long numbers have an issuer's prefix and length, and Luhn's "
    "checksum.",
)
_SHOWN = (
    "A model can memorise them, and this report may show them. Before you pass it on, make it "
    "again with redact= or --redact."
)
_HIDDEN = "They are left out of this report, but a model can still memorise them."


class _Sought(NamedTuple):
    """One sort of personal data. Without a `pattern` it is card numbers."""

    problem: Problem
    pattern: re.Pattern[bytes] | None

    def is_in(self, value: bytes) -> bool:
        if self.pattern:
            return bool(self.pattern.search(value))
        return any(_is_card(match[0]) for match in _DIGITS.finditer(value))

    def marks(self, column: Column) -> np.ndarray:
        strings = column.values if column.kind == "bytes" else _printed(column.values)
        marks, places = np.zeros(len(strings), bool), _candidates(strings, len(strings.data))
        marks[places] = list(map(self.is_in, strings.take(places)))
        return marks


class _Examined(NamedTuple):
    """The values of one split that may be personal. Each stands for `weights` records."""

    values: list[bytes]
    weights: np.ndarray
    ids: np.ndarray
    is_whole: bool


def find(scan: Scan) -> Iterator[Case]:
    table = scan.features
    has_digits = (table.numbers.maximum >= 10 ** (_MIN_DIGITS - 1)).any(axis=1) & ~table.is_list
    for feature in table.where((table.has_strings.any(axis=1) | has_digits) & ~table.is_media):
        yield from _cases(scan, feature)


def _cases(scan: Scan, feature: ScannedFeature) -> Iterator[Case]:
    examined = {split: _examined(each.values) for split, each in feature.strings().items()}
    values = [value for each in examined.values() for value in each.values] or _integers(feature)
    is_exact = scan.config.exact and bool(examined)
    is_rough = feature.is_list or not all(each.is_whole for each in examined.values())
    advice = _HIDDEN if scan.config.options.hides(feature.name) else _SHOWN
    for sought in _plausible(feature, values) if values or is_exact else ():
        mask = holding(feature.name, ("bytes",) if examined else ("int",), sought.marks)
        case = Case(
            sought.problem, feature.name, uncounted(feature.splits), mask, {"advice": advice}
        )
        if is_exact or (not examined and sum(map(sought.is_in, values)) > len(values) / 2):
            yield case
        else:
            hits = {split: own for split, each in examined.items() if (own := _hits(each, sought))}
            yield replace(case, hits=hits, approximate=is_rough)


def _plausible(feature: ScannedFeature, values: list[bytes]) -> Iterator[_Sought]:
    """What the feature may hold, going by its name and by some of its values."""
    yield _Sought(EMAIL, _EMAIL)
    names_rows = feature.is_id or named_like_a_time(feature.name)
    if feature.words & _PHONE_WORDS and not names_rows:
        yield _Sought(PHONE, _ANY_PHONE)
    elif not names_rows:
        yield _Sought(PHONE, _PHONE)
    is_named = bool(feature.words & _CARD_WORDS)
    runs = {match[0] for value in values for match in _DIGITS.finditer(value)}
    cards = list(filter(_is_card, runs))
    is_spaced = not names_rows and not all(map(bytes.isdigit, cards))
    is_telling = is_named or is_spaced or len(cards) >= _MIN_CARDS or not runs
    if is_telling and len(cards) >= (0.3 if is_named else _VALID_SHARE) * len(runs):
        yield _Sought(CARD, None)


def _is_card(run: bytes) -> bool:
    """By its issuer's prefix and length, and Luhn's checksum."""
    number = run.translate(None, b" -")
    digits = [byte - ord("0") for byte in reversed(number)]
    doubled = (2 * digit - 9 * (digit > 4) for digit in digits[1::2])
    return bool(_ISSUED.fullmatch(number)) and (sum(digits[::2]) + sum(doubled)) % 10 == 0


def _examined(counter: ValueCounter) -> _Examined:
    strings = counter.values
    places = _candidates(strings, _COUNTED_BYTES)
    sizes = np.cumsum(strings.lengths[places])
    taken = places[: min(_MATCHED, 1 + int(np.searchsorted(sizes, _MATCHED_BYTES)))]
    is_whole = counter.exact and len(taken) == len(places) and len(strings.data) <= _COUNTED_BYTES
    weights = counter.counts[taken].astype(float)
    if len(taken) and not is_whole:
        cut = len(taken) < len(places)
        reach = taken[-1] + 1 if cut else np.searchsorted(strings.offsets, _COUNTED_BYTES)
        weights *= counter.total / counter.counts[: max(reach, taken[-1] + 1)].sum()
    return _Examined(list(strings.take(taken)), weights, counter.first_ids[taken], is_whole)


def _hits(examined: _Examined, sought: _Sought) -> RecordHits:
    found = np.array(list(map(sought.is_in, examined.values)), bool)
    ids = np.unique(examined.ids[found])[:MAX_HIT_IDS].tolist()
    return RecordHits(round(examined.weights[found].sum()), ids)


def _candidates(strings: Strings, limit: int) -> np.ndarray:
    """The places of the strings with an @, or with enough digits in the first `limit` bytes."""
    data = np.frombuffer(strings.data, np.uint8)
    digits = np.flatnonzero(data[:limit] - np.uint8(ord("0")) < 10)
    found = np.diff(np.searchsorted(digits, strings.offsets)) >= _MIN_DIGITS
    if b"@" in strings.data:
        found |= np.diff(np.searchsorted(np.flatnonzero(data == ord("@")), strings.offsets)) > 0
    return np.flatnonzero(found)


def _integers(feature: ScannedFeature) -> list[bytes]:
    """Some of its values, if they are long. CsvExampleGen stores bare digits as integers."""
    numbers = [
        p.numbers["int"] for p in feature.splits.values() if p.kind == "int" and p.value_count
    ]
    least = 10 ** (_MIN_DIGITS - 1 if feature.words & _PHONE_WORDS else 13)
    if not any(each.maximum >= least for each in numbers) or not feature.points:
        return []
    values = feature.points.values
    return list(_printed(values[:: 1 + len(values) // 200].astype(np.int64)))


def _printed(numbers: np.ndarray) -> Strings:
    return Strings.of([b"%d" % number for number in numbers.tolist()])


def scope(scan: Scan) -> Scope:
    with_strings = np.flatnonzero(scan.features.has_strings.any(axis=1)).tolist()
    counters = (each.values for at in with_strings for each in scan.features.strings(at))
    if scan.config.exact or all(c.exact and len(c.values.data) <= _COUNTED_BYTES for c in counters):
        return with_features(scan)
    return Scope(True, "Where a feature has very many values, only some were examined.")


CHECK = Check("personal-data", __doc__, (EMAIL, PHONE, CARD), find, scope=scope)
