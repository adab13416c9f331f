"""Guesses the label from all that the data offers, and says how sure that is."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

import numpy as np

from tfx_inspect.first_look.label import conventional_label, obvious_label
from tfx_inspect.first_look.presample import Presample
from tfx_inspect.records.columns import Column
from tfx_inspect.records.predictions import OUTPUT_PREFIX
from tfx_inspect.sources.split_names import training_split
from tfx_inspect.util.names import named_like_a_time, named_like_an_id, word_list, words_in

# What models are often asked to tell, as a class or as an amount.
_OUTCOMES = frozenset({
    "admit", "admitted", "approved", "attrition", "churn", "churned", "class", "clicked",
    "converted", "death", "decision", "default", "defaulted", "diagnosis", "died", "disease",
    "exited", "failure", "fraud", "label", "outcome", "placed", "purchased", "quality", "response",
    "result", "sentiment", "spam", "species", "subscribed", "survival", "survived", "target", "y",
})  # fmt: skip
_AMOUNTS = frozenset({
    "charges", "demand", "expenses", "mpg", "price", "profit", "rating", "rent", "revenue",
    "salary", "sales", "status", "tip", "yield",
})  # fmt: skip
_HINTS = frozenset({"cnt", "cost", "count", "grade", "income", "risk", "score", "total", "value"})
# What describes a person, a place or a day, and is seldom predicted.
_ATTRIBUTES = frozenset({
    "age", "city", "code", "color", "colour", "continent", "country", "day", "female", "fold",
    "gender", "group", "holiday", "hour", "latitude", "location", "longitude", "male", "married",
    "month", "name", "origin", "quarter", "race", "region", "season", "set", "sex", "size",
    "train", "treat", "treatment",
    "source", "split", "state", "week", "weekday", "weekend", "x", "y", "year", "z", "zip",
})  # fmt: skip
_FILLERS = frozenset({"is", "has", "flag", "event", "yn"})
_TEST_SPLIT = re.compile(r"test|predict|submi|serv|unlabel", re.IGNORECASE)

# Points for a name that is an outcome, that is an amount, and that only ends in either.
_OUTCOME, _AMOUNT, _HINT = 3, 2, 1.5
# Points for a table's last column, and for a first one that has some already.
_LAST_BINARY, _LAST_CLASS, _LAST_AMOUNT, _FIRST = 2.5, 2, 1, 0.5
# A guess needs so many points, and such a lead. It is strong from the last figure.
_ENOUGH, _LEAD, _STRONG = 2, 1, 4.5
_FEW_CLASSES = 10
_FILLED = 0.8
_BINS, _MAX_RELATED = 5, 100
_MIN_ROWS, _ROWS = 20, 1000
_MAX_COLUMNS = 1000
_CANDIDATES = 3


class LabelChoice(NamedTuple):
    """The label, if any. With none, `candidates` has the likeliest features.

    `guess` is None if the user, a companion file or a name such as `label` settles it.
    """

    name: str | None
    guess: Literal["strong", "weak"] | None = None
    candidates: tuple[str, ...] = ()

    @property
    def sure_name(self) -> str | None:
        return None if self.guess == "weak" else self.name

    def without_weak_guess(self) -> LabelChoice:
        return LabelChoice(None, None, (str(self.name),)) if self.guess == "weak" else self


def guess_label(
    presample: Presample, but_for: Collection[str], header: Sequence[str]
) -> LabelChoice:
    """`header` has a CSV file's columns in order, and is otherwise empty."""
    shapes, declared = presample.shapes, presample.companions.supervised_label
    if declared and (declared, False) in shapes.features and declared not in but_for:
        return LabelChoice(declared)
    if name := conventional_label(shapes, but_for):
        return LabelChoice(name)
    if name := _lacking_in_test(presample, but_for):
        return LabelChoice(name, "strong")
    columns, named = _single_values(presample, but_for), obvious_label(shapes, but_for)
    points = _points(columns, header)
    rivals = [name for name, each in points.items() if name != named and each >= _OUTCOME]
    if named and not rivals and (not header or named in (header[0], header[-1])):
        return LabelChoice(named, "strong")
    if named and (named.lower() == "class" and named not in header[-1:] or not points.get(named)):
        points[named] = _ENOUGH  # A `class` is as often that of a ticket or a car.
    ranked = sorted(filter(points.__getitem__, points), key=lambda name: -points[name])
    best, second, *_ = *map(points.__getitem__, ranked), 0, 0
    if best >= _ENOUGH and best - second >= _LEAD:
        return LabelChoice(ranked[0], "strong" if best >= _STRONG else "weak")
    return LabelChoice(None, None, tuple(ranked[:_CANDIDATES]))


def _lacking_in_test(presample: Presample, but_for: Collection[str]) -> str | None:
    """The only feature that nearly all training records have, and a test split never has."""
    filled: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    records: dict[str, int] = defaultdict(int)
    has_test = any(_TEST_SPLIT.search(batch.origin.split) for batch in presample.batches)
    for batch in presample.batches if has_test else ():
        records[batch.origin.split] += len(batch)
        for name, size in zip(batch.table.names, batch.table.sizes.tolist(), strict=True):
            filled[batch.origin.split][name] += size
    if (training := training_split(records)) is None:
        return None
    usual = {name for name, size in filled[training].items() if size >= 0.9 * records[training]}
    tests = [split for split in records if _TEST_SPLIT.search(split)]
    lacking = {name for name in usual for split in tests if not filled[split][name]}
    return lacking.pop() if len(lacking) == 1 and lacking.isdisjoint(but_for) else None


def _single_values(presample: Presample, but_for: Collection[str]) -> dict[str, np.ndarray]:
    """Some values of each feature that could be a label."""
    shapes, found = presample.shapes, {}
    if shapes.records < _MIN_ROWS or len(shapes.features) > _MAX_COLUMNS:
        return {}
    batch = max(presample.batches, key=len)
    for column in batch.columns:
        name, shape = column.name, shapes.features[column.name, column.sequence]
        if name in but_for or name.startswith(OUTPUT_PREFIX) or named_like_an_id(name):
            continue
        is_single = column.kind and not (column.sequence or shape.is_list)
        if is_single and (values := _values(column, len(batch))) is not None:
            found[name] = values
    return found


def _values(column: Column, rows: int) -> np.ndarray | None:
    """Integers stand for strings. None if many records lack it, or it is constant or free text."""
    is_text = column.kind == "bytes"
    values = column.values.hashes() if is_text else column.values.astype(np.float64)
    if len(values) < _FILLED * rows:
        return None
    if len(values) < rows:
        values, known = np.full(rows, 0 if is_text else np.nan, values.dtype), values
        values[column.rows[column.lengths > 0]] = known
    values = values[:: max(1, len(values) // _ROWS)]
    distinct = len(np.unique(values))
    return None if distinct < 2 or (is_text and distinct > len(values) / 5) else values


def _points(columns: dict[str, np.ndarray], header: Sequence[str]) -> dict[str, float]:
    """How likely each feature is to be the label."""
    points = {name: _name_points(name, columns) for name in columns}
    if len(header) > 1:
        first, last = next((name for name in header if not named_like_an_id(name)), ""), header[-1]
        if points.get(first):
            points[first] += _FIRST
        if last in columns:
            points[last] += _last_points(last, columns, is_named=bool(points[last]))
    return points


def _name_points(name: str, names: Collection[str]) -> float:
    words = [word for word in word_list(name) if word not in _FILLERS]
    is_coordinate = words == ["y"] and "x" in map(str.lower, names)
    if not words or is_coordinate or (words[-1] == "y" and name.lower() != "y"):
        return 0
    if len(words) == 1 and words[0] in _OUTCOMES | _AMOUNTS:
        return _OUTCOME if words[0] in _OUTCOMES else _AMOUNT
    return _HINT if words[-1] in _OUTCOMES | _AMOUNTS | _HINTS else 0


def _last_points(name: str, columns: dict[str, np.ndarray], is_named: bool) -> float:
    """Tables often end in their label, unless that column is plainly one of a series."""
    values, words = columns[name], words_in(name)
    if not is_named and (words & _ATTRIBUTES or named_like_a_time(name)):
        return 0
    others = {other: each for other, each in columns.items() if other != name}
    levels = np.unique(values[values == values])
    kin = [other for other in others if word_list(other)[-1:] == word_list(name)[-1:]]
    if len(levels) > _FEW_CLASSES:
        is_likely = is_named or (values.dtype.kind == "f" and not _more_related(name, columns))
        return 0 if kin else _LAST_AMOUNT * (2 if is_likely else 1)
    alike = [o for o, each in others.items() if np.array_equal(np.unique(each), levels)]
    is_one_hot = any(word_list(other)[:1] == word_list(name)[:1] for other in alike)
    if not is_named and (is_one_hot or set(kin) & set(alike)):
        return 0
    is_doubtful = not is_named and _more_related(name, columns) > len(others) / 3
    return (_LAST_BINARY if len(levels) == 2 else _LAST_CLASS) - is_doubtful


def _more_related(name: str, columns: dict[str, np.ndarray]) -> int:
    """How many columns go with the others more than this one does, by the sum of Cramér's V.

    A label depends on all its inputs, which need not depend on each other.
    """
    names = [name, *(other for other in columns if other != name)][:_MAX_RELATED]
    levels = [_levels(columns[each]) for each in names]
    sizes, marks = np.array([len(each) for each in levels]), np.vstack(levels).astype(np.float32)
    starts, counts, rows = sizes.cumsum() - sizes, marks.sum(axis=1), marks.shape[1]
    cells = (marks @ marks.T) ** 2 / np.outer(counts, counts)
    squares = np.add.reduceat(np.add.reduceat(cells, starts), starts, axis=1) - 1
    squares -= np.outer(sizes - 1, sizes - 1) / rows  # What chance gives.
    np.fill_diagonal(squares, 0)
    freedom = np.maximum(np.minimum.outer(sizes, sizes) - 1, 1)
    related = np.sqrt(squares.clip(0) / freedom).sum(axis=1)
    return int((related > related[0] + 1e-4).sum()) + (len(names) == 2)


def _levels(values: np.ndarray) -> np.ndarray:
    """A line of marks for each value, or for each of a few bins if there are many."""
    ranks = np.searchsorted(np.sort(values), values)
    if len(np.unique(ranks)) > _FEW_CLASSES:
        ranks = ranks * _BINS // len(ranks)
    return np.unique(ranks)[:, None] == ranks
