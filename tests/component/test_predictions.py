"""PredictionLogs from a real BulkInferrer, and other messages from TensorFlow Serving's classes."""

import numpy as np
import pytest

import tfx_inspect
from tests.component.running import LOCAL, examples, execute, payloads, run_pipeline, tf, tfx
from tests.sounds import sound_file, tone
from tests.writing import example, write

log_pb2 = pytest.importorskip("tensorflow_serving.apis.prediction_log_pb2")
input_pb2 = pytest.importorskip("tensorflow_serving.apis.input_pb2")


def parsed(features):
    return tf.train.Example.FromString(example(features))


def save_model(folder):
    """Its three signatures give x / 10."""
    v1, saving = tf.compat.v1, tf.compat.v1.saved_model
    with v1.Session(graph=tf.Graph()) as session:
        given = v1.placeholder(tf.string, [None])
        score = tf.io.parse_example(given, {"x": tf.io.FixedLenFeature([1], tf.float32)})["x"] / 10
        classes = tf.tile([["low", "high"]], [tf.size(given), 1])
        both = tf.concat([1 - score, score], 1)
        signatures = {
            "predict": saving.predict_signature_def({"examples": given}, {"p": score}),
            "classify": saving.classification_signature_def(given, classes, both),
            "regress": saving.regression_signature_def(given, score),
        }
        builder = saving.Builder(str(folder / "Format-Serving"))
        builder.add_meta_graph_and_variables(session, ["serve"], signatures)
        builder.save()


def test_a_real_bulk_inferrer(tmp_path):
    examples(tmp_path / "in", {"train": [{"x": float(n), "label": n % 2} for n in range(10)]})
    save_model(tmp_path / "model")
    types = tfx.types.standard_artifacts
    data = tfx.dsl.Importer(
        str(tmp_path / "in"), types.Examples, properties={"split_names": '["train"]'}
    )
    model = tfx.dsl.Importer(str(tmp_path / "model"), types.Model).with_id("model")
    inferrers = [
        tfx.components.BulkInferrer(
            data.outputs["result"],
            model.outputs["result"],
            model_spec=tfx.proto.ModelSpec(model_signature_name=[method]),
        ).with_id(method)
        for method in ("predict", "classify", "regress")
    ]
    run_pipeline(tmp_path, data, model, *inferrers)
    for method, high in (
        ("predict", '"prediction/p"'),
        ("classify", '"prediction/scores"[2]'),
        ("regress", '"prediction/value"'),
    ):
        found = tfx_inspect.load(tmp_path, component=method)
        mistakes = found.where(f"label = 0 and {high} > 0.5")
        assert sorted(record["x"] for record in mistakes) == [6, 8]
        assert (
            log_pb2.PredictionLog.FromString(found[0].serialized).WhichOneof("log_type")
            == f"{method}_log"
        )
    assert tfx_inspect.load(tmp_path, component="classify")[0]["prediction/classes"] == [
        "low",
        "high",
    ]


def predict_log(inputs, outputs):
    log = log_pb2.PredictionLog()
    for side, tensors in (
        (log.predict_log.request.inputs, inputs),
        (log.predict_log.response.outputs, outputs),
    ):
        for name, values in tensors.items():
            side[name].CopyFrom(tf.make_tensor_proto(values))
    return log.SerializeToString()


def test_a_request_of_tensors_or_of_several_examples(tmp_path):
    tensors = predict_log({"a": [[1, 2]], "b": ["hi"]}, {"ok": [True], "p": np.array([0.5, 0.25])})
    record = tfx_inspect.load(write(tmp_path / "a", [tensors]))[0]
    assert dict(record) == {"a": [1, 2], "b": "hi", "prediction/ok": 1, "prediction/p": [0.5, 0.25]}
    several = predict_log({"in": [example({"x": 1}), example({"x": 2})]}, {"p": [[0.5], [0.25]]})
    record = tfx_inspect.load(write(tmp_path / "b", [several]))[0]
    assert dict(record) == {"prediction/p": [0.5, 0.25], "x": [1, 2]}


def test_the_payload_stays_and_a_good_model_is_no_leak(tmp_path):
    inputs = [{"id": n * 7 % 100, "label": n * n % 7 % 2} for n in range(100)]
    logs = [predict_log({"in": [example(r)]}, {"label": [r["label"]]}) for r in inputs]
    data = tfx_inspect.load(path := write(tmp_path / "in/logs", logs))
    for some in (data, data.head(100), data.sample(100), data.where("id >= 0")):
        assert [record.serialized for record in some] == logs
        assert list(some.to_pandas()) == list(next(iter(some.batches(5)))) == data.features
    assert (data[50].serialized, data[3]["id"], data.at("logs#4")["id"]) == (logs[50], 21, 28)
    assert list(data[0].to_json()) == data.features == ["id", "label", "prediction/label"]
    assert len(list(data.to_tf_dataset())) == 100
    report = tfx_inspect.inspect(data)
    assert [(f.code, f.severity) for f in report.findings] == [("not-example", "info")]
    tfx_inspect.clean(data, tmp_path / "out", where="_index > 9")
    assert payloads(tmp_path / "out/Split-all") == logs[10:]
    [fault] = tfx_inspect.verify(write(path, [*logs, example({"x": 1})])).faults
    assert (fault.index, fault.kind) == (100, "bad-payload")


def test_ranking_lists_in_the_component(tmp_path):
    lists = [
        input_pb2.ExampleListWithContext(
            context=parsed({"query": f"q{n}"}),
            examples=[parsed({"relevance": n, "words": ["a", "b"]}), parsed({"relevance": 0})],
        ).SerializeToString()
        for n in range(5)
    ]
    source = examples(tmp_path / "in", {"train": lists}, payload_format="FORMAT_PROTO")
    record = tfx_inspect.load(source)[3]
    assert dict(record) == {"query": "q3", "relevance": [3, 0], "words": [["a", "b"], None]}
    outputs = execute(source, tmp_path / "out")
    assert [each.name for each in outputs.report.contents.features] == list(record)
    assert payloads(tmp_path / "out/sample/Split-train") == lists
    assert outputs.sample.get_string_custom_property("payload_format") == "FORMAT_PROTO"


@pytest.mark.slow
def test_every_kind_on_worker_processes(tmp_path):
    rng = np.random.default_rng(0)
    (tmp_path / "vocab.txt").write_text("".join(f"w{n}\n" for n in range(90)))
    records = [
        {
            "audio": sound_file(tone(pitch=200 + n) * (n != 3)),
            "embedding": (rng.normal(size=16) * (n != 4)).tobytes(),
            "input_ids": [*rng.integers(1, 90, 8).tolist(), 90 * (n == 5)],
            "label": n % 2,
        }
        for n in range(30)
    ]
    source = examples(tmp_path / "in", {"train": records})
    options = {"tokens": {"input_ids": tmp_path / "vocab.txt"}, "class_names": ["no", "yes"]}
    beam = [*LOCAL, "--direct_running_mode=multi_processing", "--direct_num_workers=2"]
    report = execute(source, tmp_path / "out", beam, **options).report
    found = {finding.code: finding.records[0].index for finding in report.findings}
    assert found == {"odd-audio": 3, "zero-vector": 4, "bad-tokens": 5}
    assert report.to_json() == tfx_inspect.inspect(source, **options).to_json()
