"""TensorFlow's own parser says which records a spec fails on."""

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
