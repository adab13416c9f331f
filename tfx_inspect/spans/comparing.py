"""How a span differs from those before it. Each feature gets one change at most."""

from __future__ import annotations

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise

import numpy as np

from tfx_inspect.checks.base import Problem
from tfx_inspect.checks.catalog import baseline_drift as problems
from tfx_inspect.results.finding import Severity
from tfx_inspect.spans import wording
from tfx_inspect.spans.bands import WEEK
from tfx_inspect.spans.figures import Figure, Measured, measure
from tfx_inspect.spans.span import Key, Span, Summary
from tfx_inspect.util.names import named_like_a_date, named_like_a_time, named_like_an_id

WINDOW = 4 * WEEK  # So many earlier spans count.
ENOUGH_SPANS = 3  # Fewer do not show how large a span is, or which features move.

_ENOUGH_RECORDS = 100  # A baseline of so many, none of which has a gap, expects a value.
_MIN_REPEATED, _REPEATED_SHARE = 30, 0.75
_RISING_SHARE = 0.85  # A counter's maximum rises in this share of the steps between spans.
_RECURRING = 0.25  # Strings are renewed with each span if less than this share of them stays.
_DATE = re.compile(r"\d{4}[-/]\d\d[-/]\d\d")
_FAR = 100  # A span that lies so many of the history's ranges away from it has another unit.
_SWAP_CANDIDATES = 8
_OF_VALUES = problems.VALUES, problems.HIGHER, problems.LOWER


@dataclass(frozen=True)
class Change:
    """One way in which a span is unusual. `count` is how many records would have to be mended.

    `figure` is what a chart of it shows, and `rose` whether that is above its usual range.
    """

    problem: Problem
    severity: Severity
    feature: Key | None
    sentence: str
    count: int
    figure: Figure | None = None
    rose: bool = True
    cut: float | None = None  # The numbers that have become commoner lie beyond it.

    @property
    def name(self) -> str | None:
        return self.feature[0] if self.feature else None


@dataclass(frozen=True)
class Comparison:
    """The `spans` that were compared, with the judged one last, and what was found."""

    spans: list[Span]
    measured: Measured
    changes: list[Change]
    moving: set[Key]


def compare(earlier: Sequence[Span], span: Span) -> Comparison:
    spans = [*[each for each in earlier if each.records][-WINDOW:], span]
    comparison = _compared(spans)
    return replace(comparison, changes=list(_with_swaps(comparison)))


def _compared(spans: list[Span]) -> Comparison:
    *earlier, span = spans
    moving = {key for key in span.features if _moves(key, spans)}
    measured = measure(spans, _times(spans), moving)
    # A span that comes again on another weekday is unusual in many ways, for this one reason.
    if (repeat := _repeat(spans, moving)) or not earlier:
        return Comparison(spans, measured, [repeat] if repeat else [], moving)
    unusual: dict[Key | None, list[Figure]] = defaultdict(list)
    figures = list(measured.figures)
    for at in np.argsort(-measured.surprise, kind="stable")[: (measured.surprise > 1).sum()]:
        unusual[figures[at].feature].append(figures[at])
    changes = [_volume(spans, measured) if unusual[None] else None]
    for key in dict.fromkeys(k for each in (span, *earlier) for k in each.features):
        if span.records and key[0] not in span.left_out:
            seen = [each for each in earlier if key[0] not in each.left_out]
            changes += [_change(key, seen, span, measured, unusual[key])] if seen else []
    return Comparison(spans, measured, list(filter(None, changes)), moving)


def _times(spans: Sequence[Span]) -> np.ndarray:
    """The spans' numbers if they count days or the like, so that a lost day keeps the rhythm."""
    numbers = [span.number for span in spans]
    if numbers[-1] is None and len(numbers) > 1 and numbers[-2] is not None:
        numbers[-1] = numbers[-2] + 1
    if len(numbers) > 1 and None not in numbers:
        steps = np.diff(np.array(numbers, float))
        if steps.min() > 0 and np.median(steps) == 1 and steps.max() <= WINDOW:
            return np.cumsum([0, *steps]).astype(int)
    return np.arange(len(spans))


def _moves(key: Key, spans: Sequence[Span]) -> bool:
    """Whether the feature's values differ by nature, as those of an id, a counter or a date do."""
    own = [span.features[key] for span in spans if key in span.features]
    if named_like_an_id(key[0]) and all(map(_is_like_ids, own[:-1] or own)):
        return True
    if named_like_a_date(key[0]) and all(map(_is_of_one_day, own[:-1] or own)):
        return True
    return _is_renewed(own) or _counts_up(own, named_like_a_time(key[0]))


def _is_like_ids(summary: Summary) -> bool:
    """A `store_id` with a few common values is a category, and `input_ids` are content."""
    listing = summary.listing
    common = sum(listing.shares[value][0] for value in listing.common) if listing else 0
    return summary.size >= summary.values and common < 0.5


def _is_renewed(own: Sequence[Summary]) -> bool:
    """Whether each span brings new strings. With a single baseline, only dates are taken to."""
    if len(own) > 2:
        return bool(
            np.median([_recurring_share(*pair) for pair in pairwise(own[:-1])]) < _RECURRING
        )
    common = [value for each in own if each.listing for value in each.listing.common]
    return bool(common) and all(map(_DATE.match, common))


def _counts_up(own: Sequence[Summary], is_time: bool) -> bool:
    ends = [each.amounts["values"].edges[[0, -1]] for each in own if "values" in each.amounts]
    if len(ends) > WEEK or (len(ends) > 2 and is_time):
        return bool(np.mean(np.diff([high for _, high in ends[:-1]]) > 0) >= _RISING_SHARE)
    if len(ends) > 2:
        return all(start > high for (_, high), (start, _) in pairwise(ends[:-1]))
    # With a single baseline, it takes numbers that go on from about where that left off.
    return len(ends) == 2 and 0 < ends[1][0] - ends[0][1] <= ends[0][1] - ends[0][0]


@functools.lru_cache(maxsize=2048)  # A history asks again for each of the next 28 spans.
def _recurring_share(before: Summary, after: Summary) -> float:
    """Of the strings that are common in a span, the share that the span before may have had."""
    if after.kind != "bytes" or not (before.listing and after.listing and after.listing.common):
        return 1
    shares = {value: after.listing.shares[value][0] for value in after.listing.common}
    old = (
        min(s, sum(before.listing.shares.get(v, before.listing.unlisted)))
        for v, s in shares.items()
    )
    return sum(old) / sum(shares.values())


def _is_of_one_day(summary: Summary) -> bool:
    """A span that crosses midnight has two dates."""
    amounts, listing = summary.amounts.get("values"), summary.listing
    return len(amounts.edges if amounts else listing.shares if listing else ()) <= 2


def _volume(spans: Sequence[Span], measured: Measured) -> Change:
    figure, records = Figure(None, "records"), spans[-1].records
    expected = measured.bands.expected[-1, 0]
    severity: Severity = "warning" if len(spans) > ENOUGH_SPANS else "info"
    sentence = wording.volume(measured, len(spans) - 1)
    problem = problems.MORE if records > expected else problems.FEWER
    return Change(problem, severity, None, sentence, round(abs(records - expected)), figure)


def _repeat(spans: Sequence[Span], moving: set[Key]) -> Change | None:
    """Only figures that differ from span to span tell, so data that never changes passes."""
    *earlier, span = spans
    twins = [each for each in reversed(earlier) if each.records == span.records >= _MIN_REPEATED]
    if not twins:
        return None
    telling = {}
    for key in span.features.keys() - moving:
        seen = Counter(_signature(each.features.get(key)) for each in earlier)
        if len(seen) > max(1, len(earlier) / 2):
            telling[key] = _signature(span.features[key])
    for twin in twins if telling else ():
        same = sum(_signature(twin.features.get(key)) == own for key, own in telling.items())
        if same >= _REPEATED_SHARE * len(telling):
            sentence = wording.repeat(twin, same)
            return Change(problems.REPEAT, "warning", None, sentence, span.records)
    return None


def _signature(summary: Summary | None) -> object:
    """What stays equal when the same records come in another order, or in other splits."""
    if summary is None:
        return None
    if summary.amounts:
        return tuple(f"{each.mean:.9g} {each.deviation:.7g}" for each in summary.amounts.values())
    listing = summary.listing
    return frozenset(listing.shares.items()) if listing and listing.unlisted == (0, 0) else None


def _change(
    key: Key, earlier: Sequence[Span], span: Span, measured: Measured, unusual: list[Figure]
) -> Change | None:
    now, before = span.features.get(key), [s.features[key] for s in earlier if key in s.features]
    if now is None:
        return _gone(key, earlier, span)
    if not before:
        return Change(problems.NEW, "info", key, wording.new(key), span.records - now.absent)
    kinds = Counter(each.kind for each in before if each.kind != "none")
    # A kind that two spans had is usual: CsvExampleGen takes whole floats for ints.
    if kinds and now.kind != "none" and kinds[now.kind] < min(2, max(kinds.values())):
        sentence = wording.kind(key, now.kind, kinds.most_common(1)[0][0])
        return Change(problems.KIND, "warning", key, sentence, now.size)
    gaps = Figure(key, "gaps")
    if len(earlier) == 1 and _expects_a_value(earlier[0], before[0]):
        unusual = [gaps] if measured.values[-1, measured.figures[gaps]] else unusual
    if not unusual:
        return _range(key, before, now)
    change = _of_figures(key, now, span.records, measured, unusual, len(earlier))
    is_time = named_like_a_time(key[0]) or named_like_a_date(key[0])
    if change.problem in _OF_VALUES and is_time and len(earlier) < ENOUGH_SPANS:
        return replace(change, severity="info")
    return change


def _expects_a_value(span: Span, summary: Summary) -> bool:
    return span.records >= _ENOUGH_RECORDS and not (summary.absent or summary.empty)


def _gone(key: Key, earlier: Sequence[Span], span: Span) -> Change | None:
    """A feature that few records had, or that comes and goes, may be missing by chance."""
    shares = sorted(
        1 - s.features[key].absent / s.records if key in s.features else 0 for s in earlier
    )
    usual = shares[len(shares) > 2]
    if usual < 1 and usual * span.records < _MIN_REPEATED:
        return None
    sentence = wording.gone(key, shares[len(shares) // 2])
    return Change(problems.GONE, "warning", key, sentence, round(usual * span.records))


def _of_figures(
    key: Key, now: Summary, records: int, measured: Measured, unusual: list[Figure], spans: int
) -> Change:
    """It tells of the figure that is nearest to the cause. `unusual` has the most unusual first."""
    moves = measured.values[-1] - measured.bands.expected[-1]
    moved = {figure: float(moves[measured.figures[figure]]) for figure in unusual}

    def first(what: str, rising: bool = False) -> Figure | None:
        return next((f for f in unusual if f.what == what and (moved[f] > 0 or not rising)), None)

    if figure := first("gaps") or first("nan"):
        problem = problems.GAPS if figure.what == "gaps" else problems.NAN
        problem = problem if moved[figure] > 0 else problems.FILLED
        sentence = wording.shares(measured, [figure], now, spans)
        count = round(abs(moved[figure]) * records)
        return Change(problem, "warning", key, sentence, count, figure, moved[figure] > 0)
    distance = max((abs(moved[f]) for f in unusual if f.unit == "share"), default=0)
    piled = first("zeros", rising=True) or first("value", rising=True)
    if piled and now.amounts and (first("mean") or first("up-to")):
        # A value of a number tells most where it makes the change, and is not merely 0 or 1.
        piled = None if moved[piled] < distance / 2 or _is_flag(now) else piled
    if piled:
        fell = (f for f in unusual if f.what == "value" and moved[f] < -moved[piled] / 2)
        told = [piled, *list(fell)[:1]]
    else:
        cuts = (figure for figure in unusual if figure.what == "up-to")
        widest = max(cuts, key=lambda figure: abs(moved[figure]), default=None)
        told = list(filter(None, (first("mean"), widest))) or unusual[:1]
    rose = moved[told[0]] < 0 if told[0].what == "up-to" else moved[told[0]] > 0
    cut = next(
        (measured.cuts[f] for f in told if f in measured.cuts and (moved[f] < 0) == rose), None
    )
    sentence, count = wording.shares(measured, told, now, spans), round(distance * now.size)
    problem = problems.HIGHER if rose else problems.LOWER
    problem = problem if told[0].what in ("mean", "up-to") else problems.VALUES
    return Change(problem, "warning", key, sentence, count or now.size, told[0], rose, cut)


def _is_flag(summary: Summary) -> bool:
    return "values" in summary.amounts and summary.amounts["values"].edges.tolist() == [0, 1]


def _range(key: Key, before: Sequence[Summary], now: Summary) -> Change | None:
    """Numbers far outside all that came before, though too few to move a share."""
    seen = [each.amounts["values"].edges for each in before if "values" in each.amounts]
    if len(seen) < ENOUGH_SPANS or "values" not in now.amounts:
        return None
    low, high = float(min(each[0] for each in seen)), float(max(each[-1] for each in seen))
    least, most = now.amounts["values"].edges[[0, -1]].tolist()
    width = high - low
    if not width or not (least < low - 2 * width or most > high + 2 * width or least < 0 <= low):
        return None
    is_far = least > high + _FAR * width or most < low - _FAR * width
    rose = most - high > low - least
    sentence = wording.beyond(key, most if rose else least, low, high)
    severity: Severity = "warning" if is_far else "info"
    return Change(problems.RANGE, severity, key, sentence, now.size if is_far else 1, None, rose)


def _with_swaps(comparison: Comparison) -> Iterator[Change]:
    """Two features have changed places if each would be usual under the other's name."""
    *earlier, span = comparison.spans
    suspects = (*_OF_VALUES, problems.KIND, problems.GAPS, problems.FILLED)
    keys = [c.feature for c in comparison.changes if c.feature and c.problem in suspects]
    partners: dict[Key | None, Key] = {}
    for one, other in combinations(keys, 2) if len(keys) <= _SWAP_CANDIDATES else ():
        swapped = {one: span.features[other], other: span.features[one]}
        pair = [
            replace(each, features={k: each.features[k] for k in swapped if k in each.features})
            for each in earlier
        ]
        left = _compared([*pair, replace(span, features=swapped)]).changes
        if not any(change.feature and change.severity != "info" for change in left):
            partners |= {one: other, other: one}
    for change in comparison.changes:
        partner = partners.get(change.feature)
        sentence = change.sentence + (wording.swapped(partner) if partner else "")
        yield replace(change, sentence=sentence)
