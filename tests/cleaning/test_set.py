"""`set` and `drop_features`, against TensorFlow's own parser."""

import json
import math
import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfx_inspect
from tests.protos import as_tensorflow_has_it
from tests.writing import entry, example, feature, field, varint, write
from tfx_inspect import InspectError
from tfx_inspect.cli import main
from tfx_inspect.records import kernels, kernels_python
from tfx_inspect.records.columns import Strings

UNKNOWN = [field(9, b"note"), varint(8 << 3) + b"\x07", b"\x3b\x08\x01\x3c", b"\x2d1234"]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def payloads(folder):
    return [record.serialized for record in tfx_inspect.load(folder)]


def mended(records, **arguments):
    result = tfx_inspect.clean(write(Path("data"), records), "out", **arguments)
    return result, payloads("out")


def odd_record(rng, marker):
    """It has unknown fields, a key twice, and its features in two runs, as protobuf allows."""
    values = {"n": marker if rng.random() < 0.3 else rng.randrange(-(2**40), 2**40)}
    values |= {"text": "é" * rng.choice((1, 200)), "v": [rng.random() for _ in range(3)], "z": None}
    entries = [entry(name, feature(value)) for name, value in values.items() if rng.random() < 0.9]
    rng.shuffle(entries)
    first = entry("n", feature(5)) * (rng.random() < 0.2) + b"".join(entries[:1])
    lists = field(2, entry("steps", field(1, feature(7))) + entry("v", field(1, feature(1.5))))
    parts = [field(1, first + rng.choice(UNKNOWN)), lists, field(1, b"".join(entries[1:]))]
    return rng.choice(UNKNOWN).join(parts)


@settings(max_examples=15)
@given(st.integers(0, 10_000), st.sampled_from([-999, 0, 2**62]), st.booleans())
def test_all_else_stays_the_same(tmp_path_factory, seed, marker, drops):
    tf = pytest.importorskip("tensorflow")
    rng, folder = random.Random(seed), tmp_path_factory.mktemp("data")
    records = [odd_record(rng, marker) for _ in range(40)]
    result = tfx_inspect.clean(
        write(folder / "data", records),
        folder / "out",
        set={"n": f"case when n = {marker} then -n - 1 else n end"},
        drop_features=["v"] if drops else [],
    )
    changed = []
    for index, (old, new) in enumerate(zip(records, payloads(folder / "out"), strict=True)):
        wanted, found = map(tf.train.SequenceExample.FromString, (old, new))
        if "n" in wanted.context.feature and wanted.context.feature["n"].int64_list.value == [
            marker
        ]:
            wanted.context.feature["n"].int64_list.value[0] = -marker - 1
            changed.append(index)
        elif not drops:
            assert new == old
        if drops:
            wanted.context.feature.pop("v", None)
            del wanted.feature_lists.feature_list["v"]
        assert as_tensorflow_has_it(found) == as_tensorflow_has_it(wanted)
        assert [new.count(each) for each in UNKNOWN] == [old.count(each) for each in UNKNOWN]
    log = map(json.loads, (folder / "out-rejected/changes.jsonl").read_text().splitlines())
    assert [line["index"] for line in log if line["change"] == "set"] == changed
    assert (result.changed, result.removed) == ({"n": len(changed)}, {"v": 40} if drops else {})


@given(
    st.integers(0, 10_000), st.sets(st.sampled_from(["n", "v", "steps", "z", ""])), st.booleans()
)
def test_the_splice_equals_its_twin(seed, names, in_lists):
    rng = random.Random(seed)
    records = Strings.of([b"", *(odd_record(rng, 0) for _ in range(5))])
    keys = Strings.of([name.encode() for name in names])
    added = Strings.of([entry("new", feature("x" * 150)) * rng.randrange(2) for _ in range(6)])
    arguments = records.data, records.offsets[:-1], records.lengths, keys.data, keys.offsets
    arguments += added.data, added.offsets, in_lists
    assert kernels.backend().splice(*arguments) == kernels_python.splice(*arguments)


@pytest.mark.parametrize(
    ("old", "expression", "new"),
    [
        (3, "x * 100", 300),
        (3, "x / 1", 3),
        (3, "x > 2", 1),
        (3, "[x, -x]", [3, -3]),
        (3, "cast(x as double)", 3.0),
        (3, "x::varchar", "3"),
        (0.1, "x", 0.1),
        (0.1, "2", 2.0),
        (0.1, "x + 0.2", 0.3),
        (math.nan, "x", math.nan),
        (math.nan, "case when x > 0 then 1 else 2 end", 2.0),
        ("Oslo ", "upper(trim(x))", "OSLO"),
        ("", "x || ''", ""),
        ("12", "try_cast(x as bigint)", 12),
        (b"\xff\x00", "x || x", b"\xff\x00\xff\x00"),
        ([1.0, 2.0], "[v * 2 for v in x]", [2.0, 4.0]),
        (["a", "b"], "x[1:0]", bytes),
        (-(2**63), "x + 1", 1 - 2**63),
    ],
)
def test_values(old, expression, new):
    assert mended([{"x": old}], set={"x": expression})[1] == [example({"x": new})]


def test_each_expression_sees_the_original():
    result, [new] = mended([{"a": 1, "b": 2}], set={"a": "b", "b": "a", "c": "a * 0.5"})
    assert new == example({"a": 2, "b": 1, "c": 0.5})
    assert result.changed == {"a": 1, "b": 1, "c": 1} and "c (new) 1" in repr(result)


@pytest.mark.parametrize("whose", ["x", "other"])
@pytest.mark.parametrize("gap", ["absent", None, float])
def test_a_gap_is_written_as_the_others_are(whose, gap):
    def with_gap(name):
        record = {"other": 1.5, "x": 2.5}
        return (
            record | {name: gap} if gap != "absent" else {n: record[n] for n in record if n != name}
        )

    _, new = mended([{"other": 1.5, "x": -999.0}, with_gap(whose)], set={"x": "nullif(x, -999)"})
    assert new == [example(with_gap("x")), example(with_gap(whose))]


def test_a_cast_changes_the_kind_of_gaps_too():
    _, new = mended([{"x": "1.5"}, {"x": bytes}, {"x": "?"}], set={"x": "try_cast(x as double)"})
    assert new == [example({"x": value}) for value in (1.5, float, float)]


@pytest.mark.parametrize(
    ("values", "expression", "words"),
    [
        ([2, 4, 5, 7], "x / 2", "2.5 does not fit the stored kind, int64"),
        ([0, 0, 1, 1], "case when x = 1 then 'a' end", "'a' does not fit"),
        ([1, 1, 2, 2], "x * 4611686018427387904", "the expression fails"),
        (["", "", "b", "c"], "nullif(length(x), 0)", "1 does not fit the stored kind, bytes"),
        ([0.0, 0.0, 1.0, 1.0], "x * 1e39", "does not fit the stored kind, float32"),
        ([0.0, 0.0, 1.0, 1.0], "x::bigint * 16777217", "16777217 does not fit"),
        (["1", "2", "12kg", "?"], "cast(x as int)", "the expression fails.*12kg"),
        ([1, 1, 2**60, 2], "x + 0.0", "does not fit the stored kind, int64"),
        (["1", "2", "1700000001.25"], "x::double", "does not fit the stored kind, float32"),
        ([1, 1, 2, 2], "[nullif(x, 2)]", "holds a NULL"),
        (["a", "b", b"caf\xe9", "d", "e"], "upper(x)", "not UTF-8"),
    ],
)
def test_a_value_that_does_not_fit_is_an_error_with_its_address(values, expression, words):
    with pytest.raises(InspectError, match=f"'x' in data, record 2 at byte .*{words}"):
        mended([{"x": value} for value in values], set={"x": expression})
    assert [path.name for path in Path().iterdir()] == ["data"]


def test_a_dropped_record_is_not_tried_and_keeps_its_bytes():
    records = [{"x": "1"}, {"x": "2"}, {"x": "?"}]
    _, new = mended(records, where="x != '?'", set={"x": "cast(x as int)"})
    assert new == [example({"x": 1}), example({"x": 2})]
    assert payloads("out-rejected") == [example(records[2])]


def test_a_redacted_error_has_no_value():
    with pytest.raises(InspectError, match="record 0") as raised:
        mended([{"x": "secret"}], set={"x": "cast(x as int)"}, redact=True)
    assert "secret" not in str(raised.value)


def test_a_kind_that_first_appears_late(short_first_look):
    write(Path("data/a"), [{"x": 1}])
    write(Path("data/b"), [{"x": 2.5, "y": 7}])
    tfx_inspect.clean("data", "out", set={"x": "x * 2", "y": "y / 7"})
    assert [dict(record) for record in tfx_inspect.load("out")] == [
        {"x": 2},
        {"x": 5, "y": 1},
    ]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"set": {"fare": "fair + 1"}}, "Did you mean 'fare'"),
        ({"set": {"fare": "avg(fare)"}}, "one record"),
        ({"set": {"fare": "row_number() over ()"}}, "one record"),
        ({"set": {"fare": "random()"}}, "random"),
        ({"set": {"day": "date '2020-01-01'"}}, "gives DATE"),
        ({"set": {"steps": "1"}}, "is a feature list"),
        ({"set": "fare"}, "an expression for each feature"),
        ({"set": {"fare": "1"}, "drop_features": "fare"}, "both set and dropped"),
        ({"drop_features": "fair"}, "Did you mean 'fare'"),
        ({"drop_features": ["fare", "steps"]}, "would leave nothing"),
        ({"where": "fare > 0", "label": "fair"}, "Did you mean 'fare'"),
        ({"where": "fare > 0", "ignore": "duplicat"}, "Did you mean 'duplicates'"),
    ],
)
def test_refusals(arguments, words):
    with pytest.raises(InspectError, match=words):
        mended([example({"fare": 1.5}, {"steps": [1, 2]})], **arguments)
    assert [path.name for path in Path().iterdir()] == ["data"]


def test_a_csv_file(capsys):
    Path("a.csv").write_text("a=b,miles,big\n1,2.5,1234567.01\n2,-999,\n")
    flags = "--set", "miles = nullif(miles, -999)", "--set", '"a=b"="a=b" * 2'
    assert main(["clean", "a.csv", "-o", "out", *flags, "--drop-features", "big", "--json"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["changed"] == {"miles": 1, "a=b": 2} and not printed.err
    frame = tfx_inspect.load("out").to_pandas()
    assert frame["a=b"].tolist() == [2, 4] and np.isnan(frame["miles"][1]) and "big" not in frame
    first = json.loads(Path("out-rejected/changes.jsonl").read_text().splitlines()[0])
    place = {"split": "all", "file": "a.csv", "index": 1, "offset": None, "line": 3}
    assert first == place | {"feature": "miles", "change": "set"}


def test_values_that_become_gaps_and_gaps_that_are_filled_are_counted():
    write(Path("data"), [{"price": "1.5", "kg": 20.0}, {"price": "$2"}, {"price": "3", "kg": 1.0}])
    settings = {"price": "try_cast(price as double)", "kg": "least(kg, 15)", "new": "1"}
    result = tfx_inspect.clean("data", "out", set=settings)
    assert (result.emptied, result.filled) == ({"price": 1}, {"kg": 1})
    assert "Emptied 1 value (price 1)\nFilled 1 gap (kg 1)" in repr(result)
