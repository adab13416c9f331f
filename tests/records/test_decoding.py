"""Both decoders, on every valid encoding and on invalid ones."""

import struct
from random import Random

import pytest

import tfx_inspect
from fuzz import decoders
from fuzz.decoders import decoded
from fuzz.encodings import random_example
from tests.protos import as_tensorflow_has_it
from tests.writing import entry, example, feature, field, write
from tfx_inspect.records.decode import decode_native
from tfx_inspect.records.decode_python import decode_python

pytestmark = pytest.mark.filterwarnings("error")
both = pytest.mark.parametrize("decode", [decode_native, decode_python])

UNKNOWN = b"\x20\x01" + b"\x2b\x08\x01\x2c" + field(9, b"?")
WIDE_TAG = b"\xa0\x80\x80\x80\x10\x00"


def holding(body):
    return field(1, entry("a", body))


@both
def test_random_encodings_give_what_tensorflows_protos_give(decode):
    tf = pytest.importorskip("tensorflow")
    # Later runtimes drop a map entry that has an unknown field. TensorFlow's C++ keeps it.
    odd_entry = field(1, field(1, field(1, b"a") + UNKNOWN))
    keeps = "a" in tf.train.Example.FromString(odd_entry).features.feature
    random = Random(0)
    payloads = [random_example(random, unknown_share=0.06 * keeps) for _ in range(3000)]
    messages = map(tf.train.SequenceExample.FromString, payloads)
    assert decoded(decode, payloads) == list(map(as_tensorflow_has_it, messages))


@both
@pytest.mark.parametrize(
    ("payload", "kind", "values"),
    [
        (holding(field(3, b"\x08\x01" + field(1, b"\x02\x03") + b"\x08\x04")), "int", [1, 2, 3, 4]),
        (holding(field(2, b"\x0d" + struct.pack("<f", 0.5))), "float", [0.5]),
        (holding(feature([-(2**63), 2**63 - 1])), "int", [-(2**63), 2**63 - 1]),
        (holding(feature(1) + feature(2)), "int", [1, 2]),
        (holding(feature(1) + feature("x") + feature(2)), "int", [2]),
        (holding(feature([1, 2])) + holding(feature("last")), "bytes", [b"last"]),
        (field(1, field(1, field(2, feature(1)) + UNKNOWN + field(1, b"a"))), "int", [1]),
        (UNKNOWN + holding(UNKNOWN + field(3, UNKNOWN + b"\x08\x07")), "int", [7]),
        (holding(feature(float)), "float", []),
        (holding(b""), None, []),
    ],
)
def test_valid_encodings(decode, payload, kind, values):
    assert decoded(decode, [payload]) == [{("a", False): {kind: [repr(values)]}}]


@both
@pytest.mark.parametrize(
    "payload",
    [
        example({"a": 1})[:-1],
        example({"a": 1}) + b"\0",
        example({"a": 1}) + b"\x0c",
        example({"a": 1}) + b"\x0cmore",
        holding(field(2, field(1, b"123"))),
        holding(field(3, field(1, b"\x80"))),
        b"\x23" * 101 + b"\x24" * 101,
    ],
)
def test_invalid_encodings(decode, payload):
    assert decoded(decode, [b"", payload, example({"a": 1})]) == [1]


def test_the_decoders_agree_on_damaged_payloads():
    random = Random(0)
    for _ in range(1000):
        decoders.check(decoders.make(random))


def test_where_runtimes_differ_the_extension_follows_tensorflow():
    tf = pytest.importorskip("tensorflow")
    spec = {"a": tf.io.FixedLenFeature([], tf.int64)}
    payload = example({"a": 1}) + WIDE_TAG
    assert tf.io.parse_single_example(payload, spec)["a"] == 1
    assert decoded(decode_native, [payload]) == [{("a", False): {"int": ["[1]"]}}]
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.io.parse_single_example(example({"a": 1}) + b"\x0c", spec)


def test_varying_kinds_empty_keys_and_empty_records_load(tmp_path):
    records = [{"a": 1, "": "empty key"}, {"a": "x"}, {"a": None}, {"a": float}, {}, b""]
    lists = [record.lists for record in tfx_inspect.load(write(tmp_path / "data", records))]
    assert lists == [{"a": [1], "": [b"empty key"]}, {"a": [b"x"]}, {"a": None}, {"a": []}, {}, {}]


def test_feature_lists_keep_all_64_bits(tmp_path):
    path = write(tmp_path / "data", [example({"id": 1}, {"t": [2**40 + 5, None, [1, 2]]})])
    assert tfx_inspect.load(path)[0].feature_lists == {"t": [[2**40 + 5], None, [1, 2]]}


def test_a_second_field_that_holds_no_feature_lists_is_an_unknown_one(tmp_path):
    path = write(tmp_path / "data", [example({"a": n}) + field(2, b"\xffnote") for n in range(5)])
    assert [record["a"] for record in tfx_inspect.load(path)] == [0, 1, 2, 3, 4]
