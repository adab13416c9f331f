"""More of a fault never gives a milder verdict, and one fault never hides another."""

import random

import pytest

import tfx_inspect
from tests.checks.blaming import findings, one, saved, sentences, table
from tests.checks.faults import FAULTS, pictures, planted, rows
from tests.writing import write

RANKS = {"info": 1, "warning": 2, "error": 3}
SHARES = (0.01, 0.15, 0.45, 0.9)
# These go by what most records are like, so past half it is the others that look odd.
UP_TO_HALF = ("outlier", "numbers-as-text", "label-out-of-range", "bad-mask", "list-mismatch")
EVERY = [(make, code, change) for make, faults in FAULTS.items() for code, change in faults]


def worst(path, code):
    return max(
        (RANKS[f.severity] for f in findings(path, sample_size=0) if f.code == code), default=0
    )


def growing(count, shares):
    """Ever larger sets of places, each of which holds the last."""
    order = random.Random(0).sample(range(count), count)
    return [set(order[: round(share * count)]) for share in shares]


@pytest.mark.parametrize(("make", "code", "change"), EVERY, ids=[each[1] for each in EVERY])
def test_a_fault_in_ever_more_records(tmp_path, make, code, change):
    records = make(100 if make is pictures else 300)
    verdicts = [
        worst(write(tmp_path / "data", planted(records, change, places)), code)
        for places in growing(len(records), SHARES[:-1] if code in UP_TO_HALF else SHARES)
    ]
    assert verdicts[0] and verdicts == sorted(verdicts)


@pytest.mark.parametrize(
    ("code", "split", "change"),
    [
        ("duplicates", "train", lambda r: r),
        ("split-overlap", "eval", lambda r: r),
        ("split-overlap", "eval", lambda r: r | {"amount": 1.5}),
        ("near-duplicates", "train", lambda r: r | {"review": r["review"].upper()}),
        ("near-overlap", "eval", lambda r: r | {"review": r["review"].upper()}),
        ("label-conflict", "train", lambda r: r | {"label": (r["label"] + 1) % 4}),
    ],
)
def test_ever_more_copies(tmp_path, code, split, change):
    splits, verdicts = {"train": rows(300), "eval": rows(100, seed=1)}, []
    for count in (3, 40, 150, 300):
        copied = splits | {split: [*splits[split], *map(change, splits["train"][:count])]}
        verdicts.append(worst(saved(tmp_path, *copied.values()), code))
    assert verdicts == [RANKS["warning"]] * 4


def test_gaps_are_a_note_unless_a_value_is_expected(tmp_path):
    for places in growing(2000, (0.001, 0.9)):
        path = write(tmp_path / "data", planted(table(), lambda r, n: r | {"age": None}, places))
        assert [(f.severity, f.count, f.clean) for f in findings(path)] == [
            ("info", len(places), None)
        ]
        assert one(path, "missing-values", label="age").severity == "warning"


def test_an_unlabelled_split_hides_no_gaps_in_the_label(tmp_path):
    train = planted(table(1000), lambda r, n: r | {"label": None}, set(range(0, 1000, 10)))
    held_out = [record | {"label": None} for record in table(300, seed=1)]
    found = findings(saved(tmp_path, train, held_out))
    assert [(f.severity, f.split, f.count) for f in found] == [
        ("warning", "train", 100),
        ("info", "eval", 300),
    ]


def orders(count, seed, start):
    return [record | {"order_id": start + n} for n, record in enumerate(table(count, seed))]


def test_copies_hide_neither_the_row_id_nor_an_overlap(tmp_path):
    train = orders(3000, 0, 0)
    again = [record | {"order_id": 9000 + n} for n, record in enumerate(train[:200])]
    held_out = [*orders(800, 1, 5000), *(r | {"order_id": r["order_id"] + 20_000} for r in again)]
    folder = saved(tmp_path, [*train, *again, *train[500:600]], held_out)
    assert {f.code: f.count for f in findings(folder)} == {"duplicates": 300, "split-overlap": 200}


def test_data_that_was_written_twice_hides_no_shared_text_or_conflict(tmp_path):
    train = [r | {"text": text} for r, text in zip(table(300), sentences(300), strict=True)]
    held_out = [
        r | {"text": text} for r, text in zip(table(100, 1), sentences(100, 1), strict=True)
    ]
    for n in range(10):
        held_out[n] |= {"text": train[n]["text"], "label": 1 - train[n]["label"]}
    found = {f.code: f.count for f in findings(saved(tmp_path, train * 2, held_out))}
    assert found == {"duplicates": 300, "split-overlap": 10, "label-conflict": 30}


@pytest.mark.parametrize(
    "classes", [[f"{'a long name, ' * 9}{end}" for end in "xyz"], [2**60 + n for n in range(3)]]
)
def test_classes_are_told_apart_by_all_of_their_value(tmp_path, classes):
    rng = random.Random(0)
    train = [record | {"label": rng.choice(classes)} for record in table(900)]
    held_out = [record | {"label": rng.choice(classes[:2])} for record in table(300, seed=1)]
    assert findings(write(tmp_path / "alone", train)) == []
    assert one(saved(tmp_path / "both", train, held_out), "class-missing").count == 1
    by_class = sorted(train, key=lambda record: record["label"])
    assert "changes 2 times" in one(write(tmp_path / "sorted", by_class), "unshuffled").message


def towns(names, shouted):
    rng = random.Random(0)
    known = ["".join(rng.choices("abcdefgh", k=9)).title() for _ in range(names)]
    values = [*known * (20_000 // names), *(known[n % names].upper() for n in range(shouted))]
    return [{"town": value, "size": rng.random()} for value in values]


@pytest.mark.parametrize("names", [500, 5000])
def test_spellings_are_found_among_any_number_of_names(tmp_path, names):
    finding = one(write(tmp_path / "data", towns(names, 2000)), "category-variants")
    assert (finding.severity, finding.count) == ("warning", 2000)


def test_a_check_whose_table_overflowed_has_not_passed(tmp_path, monkeypatch):
    monkeypatch.setattr("tfx_inspect.measures.config.MAX_DISTINCT", 2048)
    report = tfx_inspect.inspect(write(tmp_path / "data", towns(5000, 0)))
    [check] = (each for each in report.checks if each.code == "category-variants")
    assert check.status == "partial" and "values of 'town'" in " ".join(repr(report).split())
