"""The C decoder against the Python one, which is the protobuf runtime."""

import re

import numpy as np

from fuzz.encodings import random_example
from fuzz.mutation import mutated
from tests.writing import example
from tfx_inspect.records.decode import decode_native, decode_only
from tfx_inspect.records.decode_python import decode_python
from tfx_inspect.records.example import parse_example, parse_with_protobuf

_NEIGHBOUR = example({"a": [1, 2], "b": "x"}, {"a": [0.5, None]})

# TensorFlow and protobuf 3 ignore a tag's bits past the 32nd, and later runtimes refuse them.
_WIDE_TAG = re.compile(rb"[\x80-\xff]{4}[\x10-\x7f]")
_REFUSES_WIDE_TAGS = parse_with_protobuf(b"\xa0\x80\x80\x80\x10\x00") is None


def make(random):
    if random.random() < 0.3:
        return mutated(random, random_example(random))
    return random_example(random, damage=random.choice((0, 0.03, 0.1)))


def check(data):
    payloads = [data, _NEIGHBOUR, data]
    for with_lists in (True, False):
        ours, runtime = (
            decoded(decode, payloads, with_lists) for decode in (decode_native, decode_python)
        )
        if ours != runtime:
            assert runtime == [0, 2] and _REFUSES_WIDE_TAGS and _WIDE_TAG.search(data)
        else:
            assert repr(parse_example(data, with_lists)) == repr(
                parse_with_protobuf(data, with_lists)
            )
        _check_projection(payloads, with_lists, ours)


def _check_projection(payloads, with_lists, whole):
    """Decoding only some columns must give those of the whole, and pass no invalid record."""
    sizes = np.array([len(payload) for payload in payloads], np.int64)
    some = decode_only(["a"], b"".join(payloads), np.cumsum(sizes) - sizes, sizes, with_lists)
    if decode_only([], b"".join(payloads), np.cumsum(sizes) - sizes, sizes, with_lists):
        assert isinstance(whole[0], dict)
    if some is not None:
        for ours, full in zip(decoded(lambda *_: some, payloads), whole, strict=True):
            keys = [("a", False), ("a", True)]
            assert [ours.get(key) for key in keys] == [full.get(key) for key in keys]


def decoded(decode, payloads, with_lists=True):
    """The rows that do not parse, or else each record as {(name, is a feature list): lists}."""
    sizes = np.array([len(payload) for payload in payloads], np.int64)
    result = decode(b"".join(payloads), np.cumsum(sizes) - sizes, sizes, with_lists)
    if result.invalid:
        return result.invalid
    records = [{} for _ in payloads]
    for name, steps in result.steps.items():
        for row, count in zip(steps.rows.tolist(), steps.counts.tolist(), strict=True):
            records[row][name, True] = {"steps": count}
    for column in result.columns:
        values = list(column.values) if column.kind == "bytes" else column.values.tolist()
        ends = column.offsets.tolist()
        assert ends[-1] == len(values)
        for row, start, end in zip(column.rows.tolist(), ends[:-1], ends[1:], strict=True):
            by_kind = records[row].setdefault((column.name, column.sequence), {})
            by_kind.setdefault(column.kind, []).append(repr(values[start:end]))  # NaN equals NaN.
    return records
