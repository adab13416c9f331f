"""Faults of numbers, categories, lists and whole records."""

from __future__ import annotations

import random
from typing import Any

import numpy as np

from benchmarks.scorecard.planting import Planted, fault, insert, some
from benchmarks.scorecard.sets import Case


def _numbers(case: Case) -> dict[str, np.ndarray]:
    """The inputs of a table that have 20 values or more, and are filled in 90% of the records."""
    records, found = case.everything(), {}
    for name in records[0] if case.source.is_table else ():
        values = np.array([r[name] for r in records if isinstance(r[name], int | float)], float)
        values = values[np.isfinite(values)]
        if (
            name != case.source.label
            and len(values) > 0.9 * len(records)
            and len(set(values)) >= 20
        ):
            found[name] = values
    return found


def _like(old: Any, new: float) -> Any:
    return round(new) if isinstance(old, int) else float(new)


def _filled(records: list[dict[str, Any]], name: str) -> list[dict[str, Any]]:
    return [record for record in records if record[name] is not None]


@fault("outlier", (20, 0), (100, 0.003), (1000, 0))
def huge_values(case: Case, rng: random.Random, strength: tuple[int, float]) -> Planted | None:
    """They are so many times the feature's largest."""
    if not (numbers := _numbers(case)):
        return None
    name = rng.choice(sorted(numbers))
    blamed = some(_filled(case.records(), name), rng, strength[1])
    for record in blamed:
        record[name] = _like(
            record[name], strength[0] * abs(numbers[name]).max() * rng.uniform(1, 2)
        )
    return Planted(name, blamed)


@fault("outlier", 0, 0.003)
def flipped_signs(case: Case, rng: random.Random, share: float) -> Planted | None:
    names = sorted(name for name, values in _numbers(case).items() if values.min() >= 0)
    if not names:
        return None
    name = rng.choice(names)
    blamed = some([r for r in _filled(case.records(), name) if r[name] > 0], rng, share)
    for record in blamed:
        record[name] = -record[name]
    return Planted(name, blamed)


@fault("shard-outlier", 2.54, 60, 1000, 0, None)
def changed_file(case: Case, rng: random.Random, factor: float | None) -> Planted | None:
    """One file has a feature in another unit, as zero, or not at all."""
    names = sorted(name for name, values in _numbers(case).items() if (values != 0).mean() > 0.5)
    file = rng.choice(case.splits["train"])
    if not names or len(file) < 20:
        return None
    name = rng.choice(names)
    for record in _filled(file, name):
        record[name] = None if factor is None else _like(record[name], record[name] * factor)
    return Planted(name, file)


@fault("lost-zeros", "all")
def zeros_as_missing(case: Case, rng: random.Random, _: str) -> Planted | None:
    """In every feature, as TFX's Parquet ExampleGen does. The one with most zeros must be named."""
    zeros = {name: (values == 0).mean() for name, values in _numbers(case).items()}
    if max(zeros.values(), default=0) < 0.05:
        return None
    for record in case.everything():
        record |= {n: None for n, value in record.items() if value == 0}
    return Planted(max(zeros, key=zeros.__getitem__))


@fault("category-variants", (str.upper, 0), (str.lower, 0.02), ("{} ".format, 0.2))
def respelled(case: Case, rng: random.Random, strength: tuple[Any, float]) -> Planted | None:
    """In a table's own category, or else in one that is added."""
    records = case.everything()
    if not case.source.is_table:
        return None
    names = [name for name in records[0] if any(isinstance(r[name], str) for r in records[:50])]
    name = rng.choice(names) if names else "site"
    for record in () if names else records:
        record[name] = rng.choice(["North Bay", "Harbour", "Old Town"])
    values = [record[name] for record in records]
    common = {value for value in set(values) if value and values.count(value) >= 20}
    blamed = some([record for record in records if record[name] in common], rng, strength[1])
    for record in blamed:
        record[name] = strength[0](record[name])
    return Planted(name, blamed)


@fault("odd-length", 0, 0.03, "file")
def short_lists(case: Case, rng: random.Random, share: float | str) -> Planted | None:
    if not (name := case.source.vector):
        return None
    blamed = case.splits["train"][1] if isinstance(share, str) else some(case.records(), rng, share)
    for record in blamed:
        record[name] = record[name][:-28]
    return Planted(name, blamed)


@fault("list-mismatch", 0, 0.02)
def dropped_tag(case: Case, rng: random.Random, share: float) -> Planted | None:
    """Words and a tag for each, where some records have lost one."""
    if not (text := case.source.text):
        return None
    for record in case.everything():
        record["words"] = record[text].split()[: rng.randrange(5, 60)]
        record["tags"] = [len(word) % 5 for word in record["words"]]
    blamed = some([record for record in case.records() if record["tags"][1:]], rng, share)
    for record in blamed:
        record["tags"] = record["tags"][:-1]
    return Planted("tags", blamed)


@fault("malformed-value", 0, 1)
def printed_array(case: Case, rng: random.Random, share: float) -> Planted | None:
    if not (name := case.source.vector):
        return None
    blamed = some(case.everything(), rng, share)
    for record in case.everything():
        record["printed"] = str(record[name][:4])
    for record in blamed:
        record["printed"] = np.array2string(np.array(record[name]), threshold=100)
    return Planted("printed", blamed)


def _copies_under_new_ids(case: Case, rng: random.Random, share: float, split: str) -> Planted:
    originals = some(case.records(), rng, share)
    copies = [dict(record) for record in originals]
    insert(case, split, rng, copies)
    for number, record in enumerate(case.everything()):
        record["row_id"] = number
    return Planted(None, copies, originals)


@fault("duplicates", 0, 0.02, 0.2)
def copies(case: Case, rng: random.Random, share: float) -> Planted:
    return _copies_under_new_ids(case, rng, share, "train")


@fault("split-overlap", 0, 0.02, 0.2)
def leaked_copies(case: Case, rng: random.Random, share: float) -> Planted:
    return _copies_under_new_ids(case, rng, share, "eval")
