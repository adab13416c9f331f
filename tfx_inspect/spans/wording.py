"""The sentences that say how a span differs. A redacted feature has no values for them to quote."""

from __future__ import annotations

from collections.abc import Sequence

from tfx_inspect.errors import quoted_list
from tfx_inspect.records.example import KIND_NAMES
from tfx_inspect.results.trend import Unit
from tfx_inspect.spans.figures import Figure, Measured
from tfx_inspect.spans.span import Key, Span, Summary
from tfx_inspect.util.printing import between_text, counted, number_text, share_text, visible

_MEASURES = {"values": "", "bytes": "size "}


def figure_text(value: float, unit: Unit) -> str:
    if unit == "share":
        return share_text(round(value, 9), 1)
    return f"{value:,.0f}" if unit == "count" else number_text(value)


def volume(measured: Measured, spans: int) -> str:
    records = round(measured.values[-1, 0])
    return f"This span has {counted(records, 'record')}, {_against(measured, 0, 'count', spans)}."


def repeat(twin: Span, features: int) -> str:
    return (
        f"This span has the same {twin.records:,} records as {_quoted(twin.name)}, to judge by "
        f"the equal statistics of {counted(features, 'feature')}."
    )


def new(key: Key) -> str:
    return f"{_quoted(key[0])} is new since the baseline."


def gone(key: Key, usual: float) -> str:
    before = share_text(usual, 1)
    return f"{_quoted(key[0])} is in 0% of the records, against {before} in the baseline."


def kind(key: Key, now: str, before: str) -> str:
    now, before = (KIND_NAMES.get(each, each) for each in (now, before))
    return f"{_quoted(key[0])} holds {now} values, against {before} values in the baseline."


def beyond(key: Key, extreme: float, low: float, high: float) -> str:
    before = between_text(number_text(low), number_text(high))
    return f"{_quoted(key[0])} reaches {number_text(extreme)}, against {before} in earlier spans."


def swapped(other: Key) -> str:
    return f" It has the usual values of {_quoted(other[0])}, so the two may have changed places."


def shares(measured: Measured, figures: Sequence[Figure], now: Summary, spans: int) -> str:
    """A sentence on each of one feature's figures."""
    assert figures[0].feature
    subjects = [_quoted(figures[0].feature[0]), *["It"] * (len(figures) - 1)]
    return " ".join(
        f"{subject} {_predicate(measured, figure, now, spans)}."
        for subject, figure in zip(subjects, figures, strict=True)
    )


def _predicate(measured: Measured, figure: Figure, now: Summary, spans: int) -> str:
    at = measured.figures[figure]
    value = measured.values[-1, at]
    is_above = figure.what == "up-to" and value < measured.bands.expected[-1, at]
    today = figure_text(1 - value if is_above else value, figure.unit)
    against = _against(measured, at, figure.unit, spans, is_above)
    if figure.what == "mean":
        return f"has mean {measure_text(figure)}{today}, {against}"
    if figure.what == "gaps":
        state = "empty in" if (now.empty or 0) > now.absent else "missing from"
        return f"is {state} {today} of the records, {against}"
    if figure.what == "up-to":  # It is read from quantiles, and so is good to about a point.
        today = f"about {1 - value if is_above else value:.0%}"
        side = f"{'above' if is_above else 'at most'} {number_text(measured.cuts[figure])}"
        state = f"has a {measure_text(figure)}of {side}" if measure_text(figure) else f"is {side}"
        return f"{state.replace('of above', 'above')} in {today} of its values, {against}"
    text = _quoted(figure.of) if now.kind == "bytes" else visible(figure.of)
    shown = {"nan": "NaN", "zeros": "0", "value": text}[figure.what]
    return f"is {shown} in {today} of its values, {against}"


def _against(measured: Measured, at: int, unit: Unit, spans: int, rest: bool = False) -> str:
    """With `rest`, it speaks of what a share leaves over."""
    known = [measured.values[0, at]] if spans == 1 else [e[-1, at] for e in measured.bands[1:]]
    texts = [figure_text(each, unit) for each in sorted(1 - k if rest else k for k in known)]
    if spans == 1:
        return f"against {texts[0]} in the baseline"
    return f"where {between_text(*texts)} is usual"


def measure_text(figure: Figure) -> str:
    """Such as "width ", or nothing for the feature's own numbers."""
    return _MEASURES.get(figure.of, f"{figure.of} ")


def _quoted(name: str) -> str:
    return quoted_list([name])
