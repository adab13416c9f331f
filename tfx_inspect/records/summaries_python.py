"""The C extension's loops over whole tables in plain Python, as in kernels_python.py."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from tfx_inspect.records import summaries
from tfx_inspect.records.summaries import FIGURES, NO_HITS, READING, pack, unpack

_SAMPLED, _TAIL = 1 << 16, 64

_Points = tuple[np.ndarray, np.ndarray, bool]


def pieces_in(buffers: list[Any], letters: bytes) -> Iterator[list[Any]]:
    """The values, offsets, rows and ids of each column."""
    for at, letter in enumerate(letters.decode()):
        pairs = zip(buffers[4 * at : 4 * at + 4], (letter, "i8", "i4", "i8"), strict=True)
        yield [None if each is None else np.frombuffer(each, dtype) for each, dtype in pairs]


def summarise(buffers: list[Any], letters: bytes, bounds: np.ndarray) -> tuple[bytes, list[Any]]:
    pieces, figures = list(pieces_in(buffers, letters)), np.zeros(len(bounds) - 1, FIGURES)
    runs = (pieces[start:end] for start, end in pairwise(bounds.tolist()))
    packed = [_summarise(run, figures[at : at + 1]) for at, run in enumerate(runs)]
    return figures.tobytes(), packed


def find_records(
    rows: list[Any], entries: np.ndarray, bounds: np.ndarray, ids: np.ndarray
) -> bytes:
    pairs = zip(rows, entries, strict=True)
    present = [ids[:n] if each is None else ids[np.frombuffer(each, "i4")] for each, n in pairs]
    found = []
    for start, end in pairwise(bounds.tolist()):
        absent = _hits(ids[~np.isin(ids, np.concatenate(present[start:end]))])
        found += [(_hits(each), absent) for each in present[start:end]]
    return np.array(found, np.int64).tobytes()


def join_points(packed: list[bytes], bounds: np.ndarray, thin: bool) -> list[bytes]:
    runs = (_joined([*map(unpack, packed[start:end])]) for start, end in pairwise(bounds.tolist()))
    return [pack(*(_thinned(*run) if thin else run)) for run in runs]


def describe_points(packed: list[Any]) -> bytes:
    facts = np.zeros((len(packed), 4))
    for at, (values, weights, exact) in _filled(packed):
        facts[at] = values.dtype.kind == "i", exact, len(values), _sum(weights)
    return facts.tobytes()


def read_points(packed: list[Any], by: int, queries: np.ndarray) -> bytes:
    found = np.zeros((len(packed), queries.shape[-1]), READING)
    for at, (values, weights, _) in _filled(packed):
        own, running = queries.reshape(found.shape)[at], np.append(0, weights.cumsum())
        if by == summaries.BY_POSITION:
            places = own.clip(0, len(values)).astype(np.int64)
        elif by == summaries.BY_SHARE:
            places = running[1:-1].searchsorted(own * running[-1], "right")
        else:
            places = values.astype(np.float64).searchsorted(own)
        line, chosen = found[at], values.take(places, mode="clip")
        line["number"], line["whole"] = chosen, chosen if values.dtype.kind == "i" else 0
        line["position"], line["before"] = places, running[places]
        line["weight"] = np.append(weights, 0)[places]
    return found.tobytes()


def commonest(packed: list[Any], count: int) -> bytes:
    found = np.zeros((len(packed), count), np.int64)
    for at, (_, weights, _) in _filled(packed):
        found[at] = len(weights)
        found[at, : len(weights)] = (-weights).argsort(kind="stable")[:count]
    return found.tobytes()


def distances(packed: list[Any], others: list[Any]) -> bytes:
    found = np.zeros(len(packed))
    for at, (values, weights, _) in _filled(packed):
        if others[at] is not None:
            theirs, opposed, _ = unpack(others[at])
            sides = (values, weights / weights.sum()), (theirs, -opposed / opposed.sum())
            found[at] = np.abs(_joined([(*side, True) for side in sides])[1].cumsum()).max()
    return found.tobytes()


def _summarise(pieces: list[list[Any]], figures: np.ndarray) -> bytes | None:
    values = np.concatenate([piece[0] for piece in pieces])
    is_finite = np.isfinite(values)
    finite, low, high = values[is_finite], np.nan, np.nan
    figures["count"], figures["nan"] = len(finite), np.isnan(values).sum()
    figures["positive_infinity"] = np.isposinf(values).sum()
    figures["negative_infinity"] = np.isneginf(values).sum()
    if len(finite):
        points = _estimated(finite)
        low, high = points[0][[0, -1]]
        figures["lowest"], figures["highest"] = _value(low), _value(high)
        _take_moments(points, finite, figures)
    is_past = (np.abs(values) > summaries.FLOAT32_EXACT) & is_finite & (values.dtype == "f4")
    ids = np.concatenate([_value_ids(*piece) for piece in pieces])
    masks = values == low, values == high, ~is_finite, is_past
    figures["hits"] = [_hits(ids[mask & (ids >= 0)]) for mask in masks]
    return pack(*_thinned(*points)) if len(finite) else None


def _value_ids(values: np.ndarray, offsets: Any, rows: Any, ids: Any) -> np.ndarray:
    if ids is None:
        return np.full(len(values), -1)
    lengths = np.ones(len(values), np.int64) if offsets is None else np.diff(offsets)
    return np.repeat(ids[: len(lengths)] if rows is None else ids[rows], lengths)


def _take_moments(points: _Points, finite: np.ndarray, figures: np.ndarray) -> None:
    values, weights, exact = points
    count, equal = len(finite), _sum(np.square(weights)) - len(finite)
    if not exact:
        values, weights, equal = finite, np.ones(count), equal - count * (count / _SAMPLED - 1)
    middle = values[len(values) // 2]
    with np.errstate(over="ignore", invalid="ignore"):  # Sums of doubles can overflow.
        if values.dtype.kind == "i" and int(values[-1]) - int(values[0]) < 1 << 63:
            away = (values - middle).astype(np.float64)
        else:
            away = values.astype(np.float64) - float(middle)
        figures["mean"] = mean = _sum(away * weights) / count
        figures["squares"] = _sum(np.square(away - mean) * weights)
    figures["origin"], figures["zeros"] = _value(middle), weights[values == 0].sum()
    figures["pairs"], figures["equal_pairs"] = count * (count - 1.0), max(equal, 0)


def _estimated(finite: np.ndarray) -> _Points:
    if finite.dtype.kind != "f" or len(finite) < 8 * _SAMPLED:
        return _counted(finite)
    shares = np.arange(_SAMPLED) * ((5**0.5 - 1) / 2) % 1
    values, weights, _ = _counted(finite[(shares * len(finite)).astype(np.int64)])
    if len(values) < _SAMPLED // 2:
        return _counted(finite)
    tails = finite[(finite <= values[_TAIL]) | (finite >= values[-1 - _TAIL])]
    inner = slice(_TAIL + 1, -1 - _TAIL)
    weights = weights[inner] * ((len(finite) - len(tails)) / weights[inner].sum())
    return _joined([(values[inner], weights, False), _counted(tails)])


def _counted(numbers: np.ndarray, weights: np.ndarray | None = None) -> _Points:
    values, codes = np.unique(numbers, return_inverse=True)
    if numbers.dtype.kind == "f":
        values[values == 0] = -0.0 if np.signbit(numbers[numbers == 0]).all() else 0.0
    return values, np.bincount(codes, weights).astype(np.float64), True


def _joined(parts: list[_Points]) -> _Points:
    if len(parts) == 1:
        return parts[0]
    one, other = _joined(parts[: len(parts) // 2]), _joined(parts[len(parts) // 2 :])
    values, weights, _ = _counted(np.append(one[0], other[0]), np.append(one[1], other[1]))
    return values, weights, one[2] and other[2]


def _thinned(values: np.ndarray, weights: np.ndarray, exact: bool) -> _Points:
    if len(values) <= summaries.EXACT_POINTS:
        return values, weights, exact
    tail, steps = summaries.TAIL_POINTS, summaries.THINNED_POINTS
    running = weights[tail:-tail].cumsum()
    wanted = (np.arange(steps) + 0.5) / steps * running[-1]
    chosen, counts = np.unique(running[:-1].searchsorted(wanted, "right"), return_counts=True)
    return (
        np.concatenate((values[:tail], values[tail + chosen], values[-tail:])),
        np.concatenate((weights[:tail], counts / steps * running[-1], weights[-tail:])),
        False,
    )


def _filled(packed: list[Any]) -> Iterator[tuple[int, _Points]]:
    return ((at, unpack(each)) for at, each in enumerate(packed) if each is not None)


def _value(number: Any) -> tuple[Any, ...]:
    return (number, number, True) if number.dtype.kind == "i" else (number, 0, False)


def _hits(ids: np.ndarray) -> list[int]:
    distinct = ids[np.diff(ids, prepend=-1) != 0]
    return [len(distinct), *distinct[: len(NO_HITS)], *NO_HITS[1:]][: len(NO_HITS)]


def _sum(numbers: np.ndarray) -> float:
    """In order, as the extension adds them."""
    return float(np.cumsum(numbers)[-1])
