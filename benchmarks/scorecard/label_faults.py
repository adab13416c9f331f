"""Faults of the label."""

from __future__ import annotations

import random
from collections import Counter

from benchmarks.scorecard.planting import Planted, fault, insert, some
from benchmarks.scorecard.sets import Case


def _classes(case: Case) -> Counter[int]:
    """Empty unless the label is a class, and there are 100 records."""
    source, records = case.source, case.everything()
    usable = source.label and source.has_classes and len(records) >= 100
    return Counter(record[source.label] for record in records) if usable else Counter()


@fault("label-leak", 0, 0.01, 0.03)
def copied_label(case: Case, rng: random.Random, noise: float) -> Planted | None:
    """The label in other units, with a share of the values taken from other records."""
    label, records = case.source.label, case.everything()
    if not label or len(records) < 100:
        return None
    for record in records:
        record["outcome"] = (rng.choice(records) if rng.random() < noise else record)[
            label
        ] * 2.5 + 1
    return Planted("outcome")


@fault("label-leak", "missing", "zero")
def telling_gaps(case: Case, rng: random.Random, how: str) -> Planted | None:
    if len(_classes(case)) != 2:
        return None
    for record in case.everything():
        blank = None if how == "missing" else 0.0
        record["refund"] = rng.uniform(5, 90) if record[case.source.label] else blank
    return Planted("refund")


@fault("label-conflict", 0, 0.01, 0.05)
def relabelled_copies(case: Case, rng: random.Random, share: float) -> Planted | None:
    label, classes = case.source.label, _classes(case)
    if not classes:
        return None
    originals = some(case.records(), rng, share)
    copies = [r | {label: rng.choice([c for c in classes if c != r[label]])} for r in originals]
    insert(case, rng.choice(["train", "eval"]), rng, copies)
    return Planted(label, [*originals, *copies])


@fault("label-out-of-range", (-1, 0), (255, 0), (99, 0.01), (-1, 0.01))
def unknown_class(case: Case, rng: random.Random, strength: tuple[int, float]) -> Planted | None:
    if not _classes(case):
        return None
    blamed = some(case.records(), rng, strength[1])
    for record in blamed:
        record[case.source.label] = strength[0]
    return Planted(case.source.label, blamed)


@fault("class-missing", "eval", "train")
def class_left_out(case: Case, rng: random.Random, split: str) -> Planted | None:
    """Only where the split should have had 10 of the class, since chance may leave out fewer."""
    label, records = case.source.label, case.records(split)
    common = [c for c in _classes(case) if sum(r[label] == c for r in records) >= 10]
    if not common:
        return None
    gone = rng.choice(common)
    case.deal([record for record in records if record[label] != gone], split)
    return Planted(label)


@fault("split-drift", 1 / 7, 1 / 4)
def thinned_class(case: Case, rng: random.Random, kept: float) -> Planted | None:
    label, records = case.source.label, case.records("eval")
    common = [c for c in _classes(case) if sum(r[label] == c for r in records) >= 50]
    if not common:
        return None
    thinned = rng.choice(common)
    case.deal([r for r in records if r[label] != thinned or rng.random() < kept], "eval")
    return Planted(label)


@fault("class-mismatch", 0, 0.02, "label map")
def wrong_names(case: Case, rng: random.Random, strength: float | str) -> Planted | None:
    label, classes = case.source.label, sorted(_classes(case))
    if not classes:
        return None
    name = f"{label}_name"
    for record in case.everything():
        record[name] = f"kind {record[label]}"
    if isinstance(strength, str):
        one, other = rng.sample(classes, 2)
        blamed = [record for record in case.records("eval") if record[label] in (one, other)]
        for record in blamed:
            record[label] = one + other - record[label]
    else:
        blamed = some(case.records(), rng, strength)
        for record in blamed:
            record[name] = f"kind {rng.choice([c for c in classes if c != record[label]])}"
    return Planted(label, blamed)


@fault("unshuffled", "sorted", "each file", "buffer of 5%")
def sorted_by_label(case: Case, rng: random.Random, how: str) -> Planted | None:
    label = case.source.label
    if not label or len(case.records()) < 60:
        return None
    if how == "each file":
        for file in case.splits["train"]:
            file.sort(key=lambda record: record[label])
        return Planted(label)
    records = sorted(case.records(), key=lambda record: record[label])
    reach = 0 if how == "sorted" else len(records) / 20
    places = sorted(range(len(records)), key=lambda at: at + rng.uniform(0, reach))
    case.deal([records[at] for at in places])
    return Planted(label)
