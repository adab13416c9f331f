"""`flagged` gives every record behind a finding, and as many as the finding counts."""

import math
import pickle
import random

import pandas as pd
import pytest

import tfx_inspect
from tests.checks.blaming import blamed, one, saved, sentences, table
from tests.writing import write
from tfx_inspect.accumulators import keyed
from tfx_inspect.passes import units

PLANTED = list(range(7, 2000, 250))


def places(data):
    return [(record.address.split, record.address.index) for record in data]


@pytest.fixture
def leaky(tmp_path):
    """Training has random copies, and a third of the evaluation split is in it."""
    rng, train, held_out = random.Random(0), table(), table(900, seed=1)
    held_out[::3] = rng.choices(train, k=300)
    train += rng.choices(train, k=400)
    rng.shuffle(train)
    return saved(tmp_path / "data", train, held_out), pd.DataFrame(train), pd.DataFrame(held_out)


def test_copies_are_those_that_pandas_finds(leaky):
    folder, train, held_out = leaky
    assert blamed(folder, "duplicates") == {
        "train": list(train.index[train.duplicated()]),
        "eval": list(held_out.index[held_out.duplicated()]),
    }
    assert blamed(folder, "split-overlap") == {"eval": list(range(0, 900, 3))}
    data = tfx_inspect.load(folder)
    for finding in tfx_inspect.inspect(data).findings:
        assert len(data.flagged(finding)) == len(data.flagged(finding.code)) == finding.count


def test_it_is_exact_past_what_a_scan_holds(tmp_path, monkeypatch):
    monkeypatch.setattr("tfx_inspect.measures.repeats.MAX_HELD", 100)
    monkeypatch.setattr(keyed, "MAX_BYTES", 2400)
    train = [r | {"text": text} for r, text in zip(table(), sentences(2000), strict=True)]
    train[900] = train[4] | {"label": 1 - train[4]["label"]}
    train[950]["text"] = train[5]["text"].upper()
    folder = saved(tmp_path, [*train, *train[10:700]], [*table(50, seed=1), train[1500]])
    assert blamed(folder, "duplicates") == {"train": list(range(2000, 2690))}
    assert blamed(folder, "split-overlap") == {"eval": [50]}
    assert blamed(folder, "label-conflict") == {"train": [4, 900]}
    assert blamed(folder, "near-duplicates") == {"train": [950]}


def test_files_that_are_read_in_parts(leaky, monkeypatch):
    folder, train, _ = leaky
    monkeypatch.setattr(units, "PART_BYTES", 20_000)
    monkeypatch.setattr(units, "LARGE_FILE_BYTES", 40_000)
    assert blamed(folder, "duplicates")["train"] == list(train.index[train.duplicated()])


@pytest.mark.parametrize(
    ("code", "change"),
    [
        ("non-finite", {"amount": math.nan}),
        ("mixed-kinds", {"age": "old"}),
        ("odd-length", {"age": [20, 30]}),
        ("missing-values", {"age": None}),
        ("missing-values", {"age": int}),
        ("missing-marker", {"city": "N/A"}),
        ("missing-marker", {"amount": -9999.0}),
        ("numbers-as-text", {"price": "12 EUR"}),
        ("outlier", {"age": 9000}),
        ("personal-data", {"city": "write to ann@example.org"}),
    ],
)
def test_each_code_gives_the_planted_records(tmp_path, code, change):
    records = [record | {"price": f"{record['amount']:.2f}"} for record in table()]
    for at in PLANTED:
        records[at] |= change
    data = tfx_inspect.load(saved(tmp_path, records))
    [finding] = (f for f in tfx_inspect.inspect(data).findings if f.code == code)
    assert [index for _, index in places(data.flagged(finding))] == PLANTED
    assert finding.count == len(PLANTED)


def test_repeated_headers(tmp_path):
    records = [{"a": str(r["amount"]), "b": r["city"]} for r in table()]
    for at in PLANTED:
        records[at] = {"a": "a", "b": "b"}
    assert blamed(saved(tmp_path, records), "header-as-record") == {"train": PLANTED}


def test_a_finding_knows_its_options_even_when_it_was_stored(tmp_path):
    train, held_out = (
        [r | {"user": at + s} for at, r in enumerate(table(seed=s))] for s in (0, 1990)
    )
    data = tfx_inspect.load(saved(tmp_path / "data", train, held_out))
    report = tfx_inspect.inspect(data, key_features="user", rules=["age < 89", "age > 19"])
    report.save(tmp_path / "report.json")
    found = [f for f in tfx_inspect.inspect(tmp_path / "report.json").findings if f.clean]
    assert [f.code for f in found] == ["rule-violation", "rule-violation", "split-overlap"]
    assert [len(data.flagged(finding)) for finding in found] == [f.count for f in found]
    assert {record["age"] for record in data.flagged(found[1])} == {18, 19}


def test_one_finding_or_one_feature_of_a_code(tmp_path):
    records = table()
    records[3]["amount"] = records[8]["weight"] = math.inf
    data = tfx_inspect.load(saved(tmp_path, records))
    by_feature = {f.feature: places(data.flagged(f)) for f in tfx_inspect.inspect(data).findings}
    assert by_feature == {"amount": [("train", 3)], "weight": [("train", 8)]}
    assert places(data.flagged("non-finite:weight")) == [("train", 8)]
    assert len(data.flagged(["non-finite", "duplicates"])) == 2


def test_it_is_a_dataset_like_any_other(leaky):
    data = tfx_inspect.load(leaky[0])
    leaked = data.flagged("split-overlap")
    assert (
        len(leaked["eval"]) == len(leaked["all"]) == len(pickle.loads(pickle.dumps(leaked))) == 300
    )
    assert len(data["eval"].flagged("split-overlap")) == 300
    assert len(leaked.where("age > 50")) == (leaky[2]["age"][::3] > 50).sum()
    assert leaked.select("age")[1]["age"] == leaky[2]["age"][3]
    assert "flagged as split-overlap" in str(tfx_inspect.inspect(leaked))
    first = leaky[1][:600]
    assert len(data.head(600).flagged("duplicates")) == first.duplicated().sum()


def test_one_file_in_two_splits(tmp_path):
    path = write(tmp_path / "data", table(50))
    leaked = tfx_inspect.load({"train": path, "eval": path}).flagged("split-overlap")
    assert places(leaked) == [("eval", index) for index in range(50)]


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("label-imbalance", "blames no records"),
        ("corrupt-record", "verify"),
        ("duplicates:age", "identity="),
        ("non-finite:ammount", "Did you mean 'amount'"),
        ("duplicate", "Did you mean 'duplicates'"),
    ],
)
def test_a_code_with_no_records_says_so(leaky, code, words):
    with pytest.raises(tfx_inspect.InspectError, match=words):
        tfx_inspect.load(leaky[0]).flagged(code)


def test_nothing_is_passed_over_in_silence(tmp_path):
    data = tfx_inspect.load(saved(tmp_path / "a", [r | {"unused": None} for r in table()]))
    with pytest.warns(tfx_inspect.InspectWarning, match="was not checked. There is no second"):
        assert not data.flagged("split-overlap")
    with pytest.warns(tfx_inspect.InspectWarning, match="'unused' never has a value"):
        assert not data.flagged("missing-values")
    [finding] = tfx_inspect.inspect(data).findings
    with pytest.raises(tfx_inspect.InspectError, match="blames no records"):
        data.flagged(finding)
    other = one(saved(tmp_path / "b", table() * 2), "duplicates")
    with pytest.raises(tfx_inspect.InspectError, match="no such duplicates finding"):
        data.flagged(other)


def test_a_dataset_and_a_record_that_were_pickled(leaky, capsys):
    folder, train, _ = leaky
    data = tfx_inspect.load(folder)
    held_out = pickle.loads(pickle.dumps(data[data.splits[-1]]))
    assert len(held_out.flagged("split-overlap")) == 300
    tfx_inspect.show(pickle.loads(pickle.dumps(data[0])))
    assert all(name in capsys.readouterr().out for name in train.columns[:1])


def test_a_finding_remembers_that_ids_were_no_tokens(tmp_path):
    rng = random.Random(0)
    records = [{"tokens": rng.sample(range(5, 900), 10)} for _ in range(300)]
    records[9]["tokens"][3] = 900_000
    path = write(tmp_path / "data", records)
    [finding] = tfx_inspect.inspect(path, tokens={"tokens": None}).findings
    assert places(tfx_inspect.load(path).flagged(finding)) == [("all", 9)]


def test_records_past_a_limit_are_not_passed_over(tmp_path):
    data = tfx_inspect.load(write(tmp_path / "a", [{"text": "long enough " * 9}] * 30))
    with pytest.raises(tfx_inspect.DamagedDataError, match="over the limit"):
        data.flagged("duplicates", max_record_bytes=50)
