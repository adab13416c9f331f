"""`resplit`, `shuffle` and `shards`."""

import random
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfx_inspect
from tests.checks.blaming import saved, table
from tests.writing import example, write
from tfx_inspect import InspectError
from tfx_inspect.cli import main

SHARES = {"train": 0.7, "val": 0.2, "test": 0.1}


@pytest.fixture
def moved(tmp_path_factory):
    def run(records, **arguments):
        """The records of each new split. The input has two."""
        folder = tmp_path_factory.mktemp("data")
        saved(folder / "in", records[::2], records[1::2])
        result = tfx_inspect.clean(folder / "in", folder / "out", **arguments)
        data = tfx_inspect.load(folder / "out")
        assert result.kept == {name: len(data[name]) for name in data.splits}
        return {name: list(data[name]) for name in result.kept}

    return run


def splits_by(found, key):
    places = defaultdict(set)
    for name, records in found.items():
        for record in records:
            places[key(record)].add(name)
    return places


@settings(max_examples=20)
@given(
    st.integers(0, 99),
    st.sampled_from([{}, {"key_features": "age"}, {"stratify": "city"}, {"order_by": "age"}, None]),
    st.booleans(),
    st.sampled_from([None, 1, 5]),
)
def test_every_record_is_in_one_output(tmp_path_factory, seed, way, shuffle, shards):
    records = table(300, seed)
    records += random.Random(seed).sample(records, 40)
    folder = tmp_path_factory.mktemp("data")
    saved(folder / "in", records[:200], records[200:])
    moves = {"shuffle": shuffle, "shards": shards} | (
        {} if way is None else {"resplit": SHARES} | way
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tfx_inspect.passes.shuffle.GROUP_BYTES", 2000)
        result = tfx_inspect.clean(folder / "in", folder / "out", where="amount < 65", **moves)
    kept, rejected = (list(tfx_inspect.load(folder / name)) for name in ("out", "out-rejected"))
    assert Counter(r.serialized for r in kept + rejected) == Counter(map(example, records))
    assert {record["amount"] < 65 for record in kept} == {True}
    for name in result.kept if shards else ():
        sizes = Counter(r.address.file for r in kept if r.address.split == name).values()
        assert len(sizes) == shards and max(sizes) - min(sizes) <= 1
    if way is not None:
        assert len({(r.serialized, r.address.split) for r in kept}) == len(
            {r.serialized for r in kept}
        )


def test_a_record_keeps_its_split_as_data_grows(moved):
    records = table(4000)
    few, all_ = (
        splits_by(moved(own, resplit=SHARES), lambda r: r.serialized)
        for own in (records[:500], records)
    )
    assert few.items() <= all_.items()
    counts = Counter(name for (name,) in all_.values())
    assert all(abs(counts[name] / 4000 - share) < 0.025 for name, share in SHARES.items())
    other = splits_by(moved(records[:500], resplit=SHARES, seed=1), lambda r: r.serialized)
    assert other != few


def test_a_record_keeps_its_split_in_later_releases(moved):
    records = [{"n": n * n, "x": n / 4, "text": "ab" * n} for n in range(12)]
    found = moved(records, resplit={"a": 0.5, "b": 0.5})
    assert sorted(record["n"] for record in found["a"]) == [0, 1, 4, 16, 25, 36, 49, 64, 100]


def test_copies_under_new_ids_stay_together_unless_the_rest_is_coarse(moved):
    records = [record | {"order_id": n} for n, record in enumerate(table(500) * 2)][:700]
    together = splits_by(moved(records, resplit=SHARES), lambda record: record["amount"])
    assert {len(names) for names in together.values()} == {1}
    coarse = moved([{"id": n, "label": n % 3} for n in range(600)], resplit=SHARES)
    assert all(names == set(SHARES) for names in splits_by(coarse, lambda r: r["label"]).values())


def test_records_that_edits_make_equal_stay_together(moved):
    records = [
        {"town": town, "n": n // 2, "noise": n * 7 % 13} for n in range(400) for town in ("a", "A")
    ]
    found = moved(records, resplit=SHARES, set={"town": "lower(town)"}, drop_features="noise")
    assert {len(names) for names in splits_by(found, lambda record: record["n"]).values()} == {1}


def test_no_key_spans_splits(moved):
    rng = random.Random(0)
    records = [
        r | {"user": rng.randrange(3000), "device": f"d{rng.randrange(3000)}"} for r in table()
    ]
    records += [record | {"user": None, "device": None} for record in table(300, 1)]
    found = moved(records, resplit=SHARES, key_features=["user", "device"])
    for key in ("user", "device"):
        places = splits_by(found, lambda record, key=key: record[key])
        assert places.pop(None) == set(SHARES) and {len(names) for names in places.values()} == {1}


def test_a_key_can_be_made_and_can_be_dropped(moved):
    records = [{"user": n // 4, "amount": n * 1.5, "copy": n // 4} for n in range(400)]
    for more in (
        {"key_features": "user", "drop_features": "user"},
        {"key_features": "made", "set": {"made": "user * 2"}},
    ):
        places = splits_by(moved(records, resplit=SHARES, **more), lambda record: record["copy"])
        assert {len(names) for names in places.values()} == {1}


def test_a_key_that_is_made_and_dropped_leaves_no_trace(moved):
    records = [{"name": f"{'aA'[n % 2]}{n // 2}"} for n in range(400)]
    arguments = {"set": {"key": "lower(name)"}, "key_features": "key", "drop_features": "key"}
    found = moved(records, resplit=SHARES, **arguments)
    assert {len(names) for names in splits_by(found, lambda r: r["name"].lower()).values()} == {1}
    assert splits_by(found, lambda r: r.serialized).keys() == set(map(example, records))


@pytest.mark.parametrize("copies", [0, 60])
def test_each_class_is_divided_to_within_one_record(moved, copies):
    sizes = {0: 601, 1: 233, 2: 37, 3: 10, 4: 3, 5: 1}
    labels = [label for label, size in sizes.items() for _ in range(size)]
    records = [r | {"label": label} for r, label in zip(table(len(labels)), labels, strict=True)]
    records += records[:copies]
    found, sizes[0] = moved(records, resplit=SHARES, stratify="label"), sizes[0] + copies
    for name, share in SHARES.items():
        counts = Counter(record["label"] for record in found[name])
        assert all(abs(counts[label] - size * share) < 1 for label, size in sizes.items())
    assert {record["label"] for record in found["train"]} == set(sizes)


@pytest.mark.parametrize(
    "time", [float, lambda n: 2**60 + n, lambda n: f"2024-{n // 28 + 1}-{n % 28 + 1}"]
)
def test_later_records_go_to_later_splits(moved, time):
    days = random.Random(0).choices(range(300), k=1000)
    found = moved([{"day": n, "time": time(n)} for n in days], resplit=SHARES, order_by="time")
    train, val, test = ([record["day"] for record in found[name]] for name in SHARES)
    assert max(train) < min(val) and max(val) < min(test)
    assert abs(len(train) - 700) < 6 and abs(len(test) - 100) < 6


def test_a_shuffle_is_uniform_over_the_whole_split(tmp_path, monkeypatch):
    monkeypatch.setattr("tfx_inspect.passes.shuffle.GROUP_BYTES", 3000)
    for part in range(4):
        write(tmp_path / f"in/{part}", [{"n": part * 1000 + n} for n in range(1000)])

    def order(name, seed):
        tfx_inspect.clean(tmp_path / "in", tmp_path / name, shuffle=True, seed=seed)
        assert len(list((tmp_path / name).glob("*/*"))) == 4
        return tfx_inspect.load(tmp_path / name).to_pandas()["n"].to_numpy()

    first = order("a", 0)
    assert (first == order("b", 0)).all() and (first != order("c", 1)).mean() > 0.99
    cells = np.histogram2d(first, np.arange(4000), 8)[0]
    assert ((cells - 62.5) ** 2 / 62.5).sum() < 85  # Chi-squared, with 49 degrees, at 0.1%.
    assert abs(np.corrcoef(first[1:], first[:-1])[0, 1]) < 0.05
    assert sorted(path.name for path in tmp_path.iterdir() if path.name[0] == ".") == []


def test_shards_alone_keep_the_order_and_are_never_empty(moved):
    found = moved([{"n": n} for n in range(7)], shards=4)
    assert [[record["n"] for record in own] for own in found.values()] == [[0, 2, 4, 6], [1, 3, 5]]
    assert [len({record.address.file for record in own}) for own in found.values()] == [4, 3]


def test_payloads_that_are_no_examples_move_but_do_not_change(moved):
    records = [b"\xff" + str(n).encode() for n in range(100)]
    found = moved(records, resplit=SHARES, shuffle=True)
    assert sorted(r.serialized for own in found.values() for r in own) == sorted(records)
    with pytest.raises(InspectError, match="only Examples and tables can be changed"):
        moved(records, set={"x": "1"})


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"resplit": {"train": 0.8, "eval": 0.3}}, "add up to 1.1"),
        ({"resplit": {"train": 80, "eval": 20}}, "from 0 to 1"),
        ({"resplit": {"train": 1, "eval": 0}}, "is 0"),
        ({"resplit": {"../up": 1}}, "takes letters"),
        ({"resplit": SHARES, "key_features": "label"}, "would leave .* empty.*'label'"),
        ({"resplit": SHARES, "key_features": "cty"}, "Did you mean 'city'"),
        ({"resplit": SHARES, "stratify": "amount"}, "too few records each"),
        ({"resplit": SHARES, "stratify": "label", "order_by": "age"}, "Keep one"),
        ({"resplit": SHARES, "order_by": "agee"}, "Did you mean 'age'"),
        ({"resplit": SHARES, "order_by": "city"}, "has none in .*record 0"),
        ({"resplit": SHARES, "order_by": "d", "set": {"d": "'03/01/20'"}}, "such as 2024-01-31"),
        ({"shuffle": True, "stratify": "label"}, "needs resplit"),
        ({"shards": 2, "seed": 3}, "seed goes with"),
        ({"shards": 0}, "1 or more"),
    ],
)
def test_refusals(tmp_path, arguments, words):
    with pytest.raises(InspectError, match=words):
        tfx_inspect.clean(saved(tmp_path / "in", table(200)), tmp_path / "out", **arguments)
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_flags_and_the_config_file_agree(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    saved(Path("in"), table(200), table(50, 1))
    flags = "--resplit", "train=0.5, eval=0.5", "--stratify", "label", "--seed", "4", "--shuffle"
    assert main(["clean", "in", "-o", "a", *flags]) == 0 and "Moved " in capsys.readouterr().out
    sampling = "stratify = 'label'\nseed = 4\n"
    Path("a.toml").write_text(f"{sampling}shuffle = true\n[resplit]\neval = 0.5\ntrain = 0.5\n")
    assert main(["clean", "in", "-o", "b", "--config", "a.toml"]) == 0
    first, second = ({p.relative_to(n): p.read_bytes() for p in Path(n).glob("*/*")} for n in "ab")
    assert first == second
    Path("b.toml").write_text(sampling)  # Those are then the sample's.
    assert main(["clean", "in", "--shards", "2", "--config", "b.toml", "--dry-run"]) == 0
