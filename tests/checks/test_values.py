"""Faults of numbers, categories, lists and files, each beside something like it that is none."""

import random

import numpy as np
import pytest

from tests.checks.blaming import blamed, findings, one, only, saved, sentences, sharded, table
from tests.pictures import encoded, photo
from tests.writing import example


@pytest.mark.parametrize(("name", "value"), [("amount", 5e4), ("age", 7000), ("weight", -20.0)])
def test_a_few_wild_values(tmp_path, name, value):
    records = table()
    for at in range(7):
        records[100 * at + 5][name] = value + at
    folder = saved(tmp_path, records)
    finding = only(folder, "outlier")
    assert (finding.feature, finding.count) == (name, 7)
    assert blamed(folder, "outlier") == {"train": list(range(5, 700, 100))}


@pytest.mark.parametrize("seed", range(5))
def test_a_heavy_tail_is_no_outlier(tmp_path, seed):
    rng = random.Random(seed)
    tails = ({"views": rng.paretovariate(1), "pay": rng.lognormvariate(8, 2)} for _ in range(2000))
    assert findings(saved(tmp_path, map(dict.__or__, table(), tails))) == []


def test_spellings_of_one_category(tmp_path):
    records = table()
    for at, spelling in {3: "oslo", 9: "Oslo ", 1500: "LIMA"}.items():
        records[at]["city"] = spelling
    folder = saved(tmp_path, records)
    assert only(folder, "category-variants").count == 3
    assert blamed(folder, "category-variants") == {"train": [3, 9, 1500]}


def test_zeros_that_became_gaps(tmp_path):
    counts = np.random.default_rng(0).poisson(1, 2000).tolist()
    records = [r | {"children": n or None} for r, n in zip(table(), counts, strict=True)]
    folder = saved(tmp_path, [record | {"label": 1 + at % 2} for at, record in enumerate(records)])
    finding = one(folder, "lost-zeros")
    assert (finding.severity, finding.count) == ("warning", counts.count(0))
    gaps = [at for at, count in enumerate(counts) if not count]
    assert blamed(folder, "lost-zeros") == {"train": gaps}


def test_gaps_in_a_number_far_from_zero_are_only_gaps(tmp_path):
    records = [r | {"age": None} if at % 5 == 0 else r for at, r in enumerate(table())]
    assert only(saved(tmp_path, records), "missing-values").severity == "info"


@pytest.mark.parametrize("change", [lambda kg: kg * 2.2, lambda kg: 0.0, lambda kg: None])
def test_one_file_that_differs(tmp_path, change):
    shards = [table(300, seed) for seed in range(6)]
    shards[4] = [record | {"weight": change(record["weight"])} for record in shards[4]]
    finding = one(sharded(tmp_path, shards), "shard-outlier")
    assert (finding.feature, finding.count) == ("weight", 300)
    assert "part-4" in finding.message
    assert {record.file for record in finding.records} == {str(tmp_path / "train/part-4")}


def test_files_that_follow_a_trend_are_alike(tmp_path):
    shards = [[r | {"weight": r["weight"] * 1.3**n} for r in table(300, n)] for n in range(8)]
    assert findings(sharded(tmp_path, shards)) == []


def test_three_short_lists_in_a_hundred(tmp_path):
    records = [r | {"shape": [at, 64, 3]} for at, r in enumerate(table(100))]
    for at in (10, 20, 30):
        records[at]["shape"] = [at, 64]
    assert blamed(saved(tmp_path, records), "odd-length") == {"train": [10, 20, 30]}


def test_a_file_that_is_padded_to_another_length(tmp_path):
    rng = random.Random(0)
    shards = [
        [r | {"ids": rng.choices(range(900), k=length)} for r in table(100, seed)]
        for seed, length in enumerate((128, 128, 64))
    ]
    finding = one(sharded(tmp_path, shards), "odd-length")
    assert finding.count == 100
    assert "part-2" in finding.message


def test_feature_lists_of_unequal_length(tmp_path):
    def episode(steps, lost=0):
        lists = {"reward": [rng.random() for _ in range(steps - lost)]}
        return example({}, lists | {"action": rng.choices(range(9), k=steps)})

    rng = random.Random(0)
    records = [episode(rng.randrange(5, 40), lost=at == 60) for at in range(100)]
    assert blamed(saved(tmp_path, records), "list-mismatch") == {"train": [60]}


def test_a_file_that_was_split_into_bytes(tmp_path):
    files = (encoded(photo(seed=seed)) for seed in range(10))
    folder = saved(tmp_path, [{"image": [bytes([byte]) for byte in file]} for file in files])
    assert one(folder, "malformed-value").severity == "error"
    assert blamed(folder, "malformed-value") == {"train": list(range(10))}


def test_an_array_as_it_prints(tmp_path):
    arrays = np.random.default_rng(0).random((30, 2000))
    finding = one(saved(tmp_path, [{"vector": str(row)} for row in arrays]), "malformed-value")
    assert (finding.severity, finding.count) == ("error", 30)


@pytest.mark.parametrize("name", ["token_type_ids", "sample_rate"])
def test_a_setting_is_not_to_be_dropped(tmp_path, name):
    value = [0] * 8 if name.endswith("ids") else 16000
    assert (
        "Drop"
        not in only(saved(tmp_path, [r | {name: value} for r in table()]), "constant").message
    )


def test_a_postcode_is_not_to_be_emptied(tmp_path):
    codes = [f"{random.Random(at).randrange(1000, 96000):05}" for at in range(2000)]
    codes[7] = "2A004"
    records = [r | {"commune": code} for r, code in zip(table(), codes, strict=True)]
    finding = only(saved(tmp_path, records), "numbers-as-text")
    assert finding.severity == "info"
    assert "Empty" not in finding.message


def test_a_grouped_finding_has_the_figure_of_every_feature(tmp_path):
    records = [{f"f{n}": float(at * n + at) for n in range(5)} for at in range(50)]
    for n in range(5):
        for record in records[: n + 1]:
            record[f"f{n}"] = np.nan
    details = one(saved(tmp_path, records), "non-finite").details
    assert {detail.feature: detail.count for detail in details} == {
        f"f{n}": n + 1 for n in range(5)
    }


def test_a_wider_gap_allows_more_outliers(tmp_path):
    records = [r if at % 40 else r | {"age": 2024 - r["age"]} for at, r in enumerate(table())]
    assert only(saved(tmp_path, records), "outlier").count == 50


def test_a_file_for_each_day_is_no_fault(tmp_path):
    days = [{"weekday": day % 7, "weekend": int(day % 7 > 4)} for day in range(14)]
    shards = [[record | day for record in table(100, seed)] for seed, day in enumerate(days)]
    assert findings(sharded(tmp_path, shards)) == []


@pytest.mark.parametrize(
    "make", [lambda n: encoded(photo(seed=n)), lambda n: b"cat", lambda n: photo]
)
def test_values_that_went_through_str(tmp_path, make):
    folder = saved(tmp_path, [{"n": n, "value": str(make(n))} for n in range(30)])
    assert one(folder, "malformed-value").count == 30


def test_a_feature_that_hardly_varies_is_no_partition(tmp_path):
    shards = [[r | {"lat": 41.9 + r["amount"] / 999} for r in table(99, n)] for n in range(4)]
    shards[2] = [record | {"lat": 0.0} for record in shards[2]]
    assert one(sharded(tmp_path, shards), "shard-outlier").feature == "lat"


@pytest.mark.parametrize("every", [2, 5, 2000])
@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("amount", float(np.nan_to_num(np.float32("inf")))),
        ("amount", float(np.nan_to_num(np.float32("-inf")))),
        ("age", int(np.iinfo(np.int32).max)),
        ("age", int(np.iinfo(np.int64).min)),
    ],
)
def test_the_limit_of_a_type_is_a_marker_at_any_share(tmp_path, name, limit, every):
    folder = saved(
        tmp_path, [r if at % every else r | {name: limit} for at, r in enumerate(table())]
    )
    assert only(folder, "missing-marker").feature == name
    assert blamed(folder, "missing-marker") == {"train": list(range(0, 2000, every))}


def test_empty_texts_matter_where_they_are_the_only_input(tmp_path):
    texts = ["" if at % 100 == 3 else text for at, text in enumerate(sentences(2000))]
    beside = [r | {"text": text} for r, text in zip(table(), texts, strict=True)]
    assert only(saved(tmp_path / "beside", beside), "missing-values").severity == "info"
    alone = saved(tmp_path / "alone", [{"text": r["text"], "label": r["label"]} for r in beside])
    assert one(alone, "missing-values").severity == "warning"
    assert blamed(alone, "missing-values") == {"train": list(range(3, 2000, 100))}


def test_a_list_that_three_records_leave_empty_is_a_note(tmp_path):
    folder = saved(tmp_path, [r | {"tags": bytes} for r in table(3)])
    assert only(folder, "missing-values").severity == "info"
