"""TensorFlow's own parser says which records a spec fails on."""

import numpy as np
import pytest

import tfx_inspect
from tests.writing import example, write

tf = pytest.importorskip("tensorflow")

VALUES = [1.0, [1.0, 2.0], [1.0] * 3, [1.0] * 4, float, None, 1, int, "a"]


def fails(parse, *arguments):
    try:
        parse(*arguments)
    except tf.errors.InvalidArgumentError:
        return True
    return False


def flagged(tmp_path, payload, spec):
    findings = tfx_inspect.inspect(write(tmp_path / "data", [payload]), spec=spec).findings
    return any(finding.code == "spec-mismatch" for finding in findings)


@pytest.mark.parametrize(
    "feature",
    [
        tf.io.FixedLenFeature([], tf.float32),
        tf.io.FixedLenFeature([], tf.float32, default_value=0.0),
        tf.io.FixedLenFeature([2, 2], tf.float32),
        tf.io.FixedLenFeature([1], tf.string),
        tf.io.VarLenFeature(tf.int64),
        tf.io.RaggedFeature(tf.float32),
        tf.io.FixedLenSequenceFeature([2], tf.float32, allow_missing=True),
    ],
)
def test_examples(tmp_path, feature):
    payloads = [example({"x": value, "other": 1}) for value in VALUES] + [example({"other": 1})]
    spec = {"x": feature}
    expected = [fails(tf.io.parse_example, [payload], spec) for payload in payloads]
    assert [flagged(tmp_path, payload, spec) for payload in payloads] == expected


@pytest.mark.parametrize(
    "feature",
    [
        tf.io.FixedLenSequenceFeature([], tf.float32),
        tf.io.FixedLenSequenceFeature([2], tf.float32, allow_missing=True),
        tf.io.VarLenFeature(tf.float32),
    ],
)
def test_sequence_examples(tmp_path, feature):
    lists = [{"x": [value, value]} for value in VALUES] + [{"x": []}, {}, {"x": [1.0, None]}]
    payloads = [example({"other": 1}, feature_lists) for feature_lists in lists]
    spec = {}, {"x": feature}
    expected = [fails(tf.io.parse_sequence_example, [payload], *spec) for payload in payloads]
    assert [flagged(tmp_path, payload, spec) for payload in payloads] == expected


def test_messages_say_why(tmp_path):
    records = [{"pixels": [n / 7] * 900, "image/label": n, "name": "a"} for n in range(3000)]
    records[2345]["name"] = ["a", "b"]
    spec = {
        "pixels": tf.io.FixedLenFeature([20, 30], tf.float32),
        "image/lable": tf.io.FixedLenFeature([], tf.int64),
        "name": tf.io.FixedLenFeature([], tf.string),
    }
    report = tfx_inspect.inspect(write(tmp_path / "data", records), spec=spec)
    found = {f.feature: f for f in report.findings if f.code == "spec-mismatch"}
    assert "900 floats in every record, and the spec wants 600" in found["pixels"].message
    assert "The nearest key is 'image/label'" in found["image/lable"].message
    assert [record.index for record in found["name"].records] == [2345]


@pytest.mark.parametrize(("ages", "words"), [([1.5] * 9, "Use tf.float32"), ([1.5, 2, 3], "Drop")])
def test_another_dtype_is_advised_only_if_it_would_parse(tmp_path, ages, words):
    path = write(tmp_path / "data", [{"age": age} for age in ages])
    report = tfx_inspect.inspect(path, spec={"age": tf.io.VarLenFeature(tf.int64)})
    [message] = [f.message for f in report.findings if f.code == "spec-mismatch"]
    assert [w for w in ("Use tf.float32", "Drop") if w in message] == [words]


def test_a_dtype_that_cannot_be_parsed(tmp_path):
    with pytest.raises(tfx_inspect.InspectError, match="int32.*then cast"):
        flagged(tmp_path, example({"x": 1}), {"x": tf.io.FixedLenFeature([], tf.int32)})


@pytest.mark.parametrize(
    "feature",
    [
        tf.io.FixedLenFeature([2], tf.float32, default_value=0.0),
        tf.io.FixedLenSequenceFeature([], tf.float32),
    ],
)
def test_a_spec_that_tensorflow_refuses_outright(tmp_path, feature):
    payload = example({"x": [1.0, 2.0]})
    with pytest.raises((ValueError, tf.errors.InvalidArgumentError)):
        tf.io.parse_example([payload], {"x": feature})
    with pytest.raises(tfx_inspect.InspectError, match="refuse"):
        flagged(tmp_path, payload, {"x": feature})


def is_refused(parse, *arguments):
    try:
        return parse(*arguments) is True
    except (TypeError, ValueError, tf.errors.OpError):
        return True


def fails_or_is_invalid(payload, spec):
    """TensorFlow checks a ragged tensor's partitions only if it is asked to."""
    spec = {k: f._replace(validate=True) if hasattr(f, "validate") else f for k, f in spec.items()}
    return is_refused(tf.io.parse_single_example, payload, spec)


RAGGED = tf.io.RaggedFeature
NUMBERS = [int, 0, 3, [0, 3], [1, 2], [0, 1, 3], [2, 1], [0, 0, 1], [0, 2, 1], [4, -1], [0, 4]]


@pytest.mark.parametrize(
    "partition",
    [
        *(form("p") for form in (RAGGED.RowLengths, RAGGED.RowSplits, RAGGED.ValueRowIds)),
        *(form("p") for form in (RAGGED.RowStarts, RAGGED.RowLimits)),
    ],
    ids=lambda partition: type(partition).__name__,
)
def test_ragged_partitions(tmp_path, partition):
    payloads = [example({"x": [1.0, 2.0, 3.0], "p": numbers}) for numbers in NUMBERS]
    spec = {"x": RAGGED(tf.float32, partitions=[partition])}
    expected = [fails_or_is_invalid(payload, spec) for payload in payloads]
    expected[0] = True  # With no RowStarts, TensorFlow drops the values and raises nothing.
    assert set(expected) == {False, True}
    assert [flagged(tmp_path, payload, spec) for payload in payloads] == expected


@pytest.mark.parametrize(
    "feature",
    [
        RAGGED(tf.float32, "x", [RAGGED.UniformRowLength(2)]),
        tf.io.SparseFeature("p", "x", tf.float32, 9),
    ],
)
def test_values_that_must_pair_up(tmp_path, feature):
    payloads = [example({"x": [1.0] * count, "p": [0, 1]}) for count in range(1, 5)]
    expected = [fails_or_is_invalid(payload, {"y": feature}) for payload in payloads]
    assert [flagged(tmp_path, payload, {"y": feature}) for payload in payloads] == expected


@pytest.mark.parametrize(("dtype", "value"), [(tf.int64, 1), (tf.float32, 1.0), (tf.string, "a")])
def test_defaults_of_each_dtype(tmp_path, dtype, value):
    payload = example({"x": value})
    for default in (0, 0.5, "", b"a", np.int32(1), np.float64(1), tf.constant(1), tf.constant(1.0)):
        spec = {"x": tf.io.FixedLenFeature([], dtype, default)}
        expected = is_refused(tf.io.parse_example, [payload], spec)
        assert is_refused(flagged, tmp_path, payload, spec) == expected, default


@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize("name", ["context", "steps"])
@pytest.mark.parametrize("form", [tf.io.FixedLenFeature, tf.io.FixedLenSequenceFeature])
def test_context_and_sequence_features_in_each_place(tmp_path, form, name, place):
    payload, spec = example({"context": 1}, {"steps": [1, 2]}), ({}, {})
    spec[place][name] = form([], tf.int64)
    expected = is_refused(tf.io.parse_single_sequence_example, payload, *spec)
    assert is_refused(flagged, tmp_path, payload, spec) == expected
