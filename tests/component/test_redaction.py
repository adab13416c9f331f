"""With `redact`, no output holds a planted value, and stock components still take the outputs."""

import datetime
import decimal
import gzip
import json
import struct
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfx_inspect
from tests.component.running import (
    artifacts,
    examples,
    examples_at,
    execute,
    files_in,
    payloads,
    run_pipeline,
    tf,
    tfdv,
    tfx,
)
from tests.component.test_comparisons import schema_at
from tests.writing import example, field

WORD, WHOLE, REAL = "Zq7xKw", 7_318_246_519, 81_726.34375
HIDDEN = ["who", "account", "pay", "zone", "visits", "notes"]
SCHEMA = """
feature { name: "who" type: BYTES string_domain { value: "other" }
    drift_comparator { infinity_norm { threshold: 0.01 } } }
feature { name: "account" type: INT int_domain { min: 5 max: 6 } }
feature { name: "pay" type: FLOAT float_domain { min: 5 max: 6 } }
feature { name: "zone" type: INT int_domain { min: 1 is_categorical: true } }
feature { name: "town" type: BYTES } feature { name: "n" type: INT }
"""


def planted(count=60, common=2):
    return [
        example(
            {
                "who": f"{WORD}{n % common}",
                "account": WHOLE + n % 3,
                "pay": [REAL, REAL + 1][: 1 + n % 2] if n else float("nan"),
                "zone": WHOLE + n % 2,
                "town": ["Oslo", "Lima"][n % 2],
                "n": n,
            },
            {"visits": [[WHOLE], [WHOLE + 1, WHOLE]], "notes": [WORD]},
        )
        + field(15, WORD.encode())
        for n in range(count)
    ]


def varint(number):
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def assert_nothing_planted(data, where):
    forms = [
        WORD.encode(),
        str(WHOLE)[:8].encode(),
        f"{WHOLE:,}"[:10].encode(),
        b"81726",
        b"81,726",
    ]
    for whole in range(WHOLE, WHOLE + 3):
        forms += [varint(whole), struct.pack("<q", whole), struct.pack("<d", whole)]
    forms += [struct.pack(code, real) for code in ("<f", "<d") for real in (REAL, REAL + 1)]
    assert not [form for form in forms if form in data], where


def assert_no_output_has_a_value(root):
    found = files_in(root)
    assert {Path(name).suffix for name in found} >= {".pb", ".json", ".html"}
    for name, data in found.items():
        if name.endswith(".pb"):  # As text, it also shows a mean or an edge near a planted value.
            data += str(tfdv.load_stats_binary(f"{root}/{name}")).encode()
        elif name.endswith(".parquet"):
            file = pq.ParquetFile(f"{root}/{name}")
            data += repr((file.read().to_pydict(), file.schema_arrow.metadata)).encode()
        assert_nothing_planted(gzip.decompress(data) if name.endswith(".gz") else data, name)


def sequences(folder, records):
    return examples(folder, {"train": records}, payload_format="FORMAT_TF_SEQUENCE_EXAMPLE")


def test_the_search_finds_the_values_of_a_run_that_is_not_redacted(tmp_path):
    execute(sequences(tmp_path / "in", planted()), tmp_path / "out")
    for name, data in files_in(tmp_path / "out").items():
        with pytest.raises(AssertionError):
            assert_nothing_planted(gzip.decompress(data) if name.endswith(".gz") else data, name)


@pytest.mark.parametrize("redact", [HIDDEN, True], ids=["named", "all"])
@pytest.mark.parametrize("with_options", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_with_a_schema_a_baseline_and_stats_options(tmp_path, redact, with_options):
    from tensorflow_data_validation.statistics.stats_options import slicing_spec_pb2

    slicing = slicing_spec_pb2.SlicingConfig()
    for keys in (["who"], ["town"], ["town", "zone"]):
        slicing.slicing_specs.add(feature_keys=keys)
    options = tfdv.StatsOptions(
        weight_feature="account", label_feature="who", slicing_config=slicing
    )
    baseline = execute(sequences(tmp_path / "old", planted(common=5)), tmp_path / "first")
    outputs = execute(
        sequences(tmp_path / "in", planted()),
        tmp_path / "out",
        schema=schema_at(tmp_path / "s", SCHEMA),
        baseline=baseline.statistics,
        stats_options=options if with_options else None,
        redact=redact,
    )
    assert_no_output_has_a_value(tmp_path / "out")
    for output in (outputs.sample, outputs.statistics, outputs.stored):
        assert_nothing_planted(str(output.mlmd_artifact).encode(), output.uri)
    found = (f for f in outputs.report.findings if f.code == "schema-anomaly")
    assert {name for finding in found for name in finding.features} >= {"who", "account", "pay"}
    if with_options:
        slices = {dataset.name for dataset in outputs.stats("train").datasets}
        assert slices == ({""} if redact is True else {"All Examples", "town_Oslo", "town_Lima"})
        assert "label_feature, weights, slices by 'who'" in outputs.report.contents.notes[-1]


def test_a_sampled_record_keeps_its_shape_and_its_other_features(tmp_path):
    outputs = execute(sequences(tmp_path / "in", planted(2)), tmp_path, redact=HIDDEN)
    expected = example(
        {"who": "<redacted>", "account": 0, "pay": [0.0, 0.0], "zone": 0, "town": "Lima", "n": 1},
        {"visits": [[0], [0, 0]], "notes": ["<redacted>"]},
    )
    parse = tf.train.SequenceExample.FromString
    assert parse(payloads(f"{outputs.sample.uri}/Split-train")[1]) == parse(expected)
    assert "with placeholders for" in repr(tfx_inspect.inspect(outputs.sample).contents.notes)


@pytest.mark.slow
def test_stock_components_take_the_statistics_and_ml_metadata_has_no_value(tmp_path):
    from tensorflow_metadata.proto.v0.anomalies_pb2 import Anomalies

    examples(tmp_path / "in", {"train": planted()})
    data = tfx.dsl.Importer(
        str(tmp_path / "in"), artifacts.Examples, properties={"split_names": '["train"]'}
    )
    ranges = """
        feature { name: "who" type: BYTES string_domain { value: "a" } }
        feature { name: "account" type: INT int_domain { min: 5 max: 9000000000 } }
        feature { name: "pay" type: FLOAT float_domain { min: 5 max: 90000 disallow_nan: true } }
        feature { name: "zone" type: INT int_domain { min: 1 is_categorical: true } }
        feature { name: "town" type: BYTES string_domain { value: "Oslo" } }
        feature { name: "n" type: INT }"""
    curated = tfx.components.ImportSchemaGen(
        f"{schema_at(tmp_path / 's', ranges).uri}/schema.pbtxt"
    )
    inspector = tfx_inspect.ExampleInspector(
        data.outputs["result"], schema=curated.outputs["schema"], redact=HIDDEN
    )
    statistics = inspector.outputs["statistics"]
    inferred = tfx.components.SchemaGen(statistics)
    validators = [
        tfx.components.ExampleValidator(statistics, each.outputs["schema"]).with_id(name)
        for name, each in (("inferred", inferred), ("curated", curated))
    ]
    run_pipeline(tmp_path, data, curated, inspector, inferred, *validators)

    assert_no_output_has_a_value(tmp_path / "out/ExampleInspector")
    assert_nothing_planted((tmp_path / "metadata.db").read_bytes(), "ML Metadata")
    for name, expected in (("inferred", set()), ("curated", {"pay", "town", "##SEQUENCE##"})):
        [path] = tmp_path.glob(f"out/{name}/anomalies/*/Split-train/SchemaDiff.pb")
        found = Anomalies.FromString(path.read_bytes()).anomaly_info
        assert {each.path.step[0] for each in found.values()} == expected
    [path] = tmp_path.glob("out/SchemaGen/schema/*/schema.pbtxt")
    ours = tfdv.load_schema_text(str(path))
    whole = execute(examples_at(tmp_path / "in", ["train"]), tmp_path / "whole").stats("train")
    theirs = tfdv.infer_schema(whole)
    assert [domain.name for domain in ours.string_domain] == ["town"]
    for feature in (*theirs.feature, *theirs.feature[0].struct_domain.feature):
        if feature.name in HIDDEN:
            feature.ClearField("domain_info")
    assert list(ours.feature) == list(theirs.feature)


def parquet_at(folder, table):
    (folder / "Split-train").mkdir(parents=True)
    pq.write_table(table, folder / "Split-train/data.parquet")
    return examples_at(folder, ["train"], payload_format="FORMAT_PARQUET")


def test_parquet_keeps_its_types(tmp_path):
    hidden = {
        "text": pa.array([WORD, None]),
        "coded": pa.array([WORD, "b"]).dictionary_encode(),
        "whole": pa.array([WHOLE, None]),
        "reals": pa.array([[REAL, None], []]),
        "yes": pa.array([True, None]),
        "day": pa.array([datetime.date(1987, 6, 5), None]),
        "time": pa.array([WHOLE, None], pa.timestamp("ms", "UTC")),
        "money": pa.array([decimal.Decimal(WHOLE), None]),
        "fixed": pa.array([WORD.encode(), None], pa.binary(6)),
        "nested": pa.array([[{"a": WORD, "b": [WHOLE]}], None]),
        "pairs": pa.array([[(WORD, WHOLE)], None], pa.map_(pa.string(), pa.int64())),
    }
    file = pa.array([{"bytes": b"kept", "path": WORD}, None])
    table = pa.table(
        {**hidden, "file": file, "n": [0.1, 0.2]}, metadata={"names": json.dumps(WORD)}
    )
    source = parquet_at(tmp_path / "in", table)
    outputs = execute(source, tmp_path / "out", redact=[*hidden, "file/path"])
    assert_no_output_has_a_value(tmp_path / "out")
    sample = pq.read_table(f"{outputs.sample.uri}/Split-train")
    assert sample.schema.equals(pq.read_table(tmp_path / "in/Split-train").schema)
    first, second = sample.to_pylist()
    assert (first["n"], first["file"]) == (0.1, {"bytes": b"kept", "path": "<redacted>"})
    assert (first["yes"], first["day"].year, first["reals"]) == (False, 1970, [0, None])
    assert (second["text"], second["file"], second["reals"]) == (None, None, [])
    execute(source, tmp_path / "none", redact=True, sample_size=0)
    assert_no_output_has_a_value(tmp_path / "none")


def test_far_int96_times_beside_a_redacted_column():
    from tfx_inspect.component.redacted_records import redacted_parquet

    until = pa.array([datetime.datetime(9999, 12, 31)], pa.timestamp("us"))
    table = pa.table({"until": until, "at": pa.array([1001], pa.timestamp("ns")), "who": [WORD]})
    pq.write_table(table, stored := pa.BufferOutputStream(), use_deprecated_int96_timestamps=True)
    data = redacted_parquet(stored.getvalue().to_pybytes(), "who".__eq__)
    assert pq.read_table(pa.BufferReader(data))["at"] == table["at"]
    read = pq.read_table(pa.BufferReader(data), coerce_int96_timestamp_unit="us")
    assert (read["until"], read["who"].to_pylist()) == (table["until"], ["<redacted>"])


def test_examples_inside_parquet(tmp_path):
    table = pa.table({"data": [example({"who": WORD, "n": n}) for n in range(5)]})
    outputs = execute(parquet_at(tmp_path / "in", table), tmp_path / "out", redact="who")
    assert_no_output_has_a_value(tmp_path / "out")
    assert [record["n"] for record in tfx_inspect.load(outputs.sample)] == list(range(5))


def test_other_payloads(tmp_path):
    input_pb2 = pytest.importorskip("tensorflow_serving.apis.input_pb2")
    parse = tf.train.Example.FromString
    ranked = input_pb2.ExampleListWithContext(
        context=parse(example({"query": WORD})), examples=[parse(example({"relevance": 3}))]
    )
    splits = {"train": [ranked.SerializeToString()], "eval": [b"\x08\x01 " + WORD.encode()]}
    source = examples(tmp_path / "in", splits, payload_format="FORMAT_PROTO", data_view_uri="/v")
    sample = execute(source, tmp_path / "out", redact="query").sample
    assert_no_output_has_a_value(tmp_path / "out")
    assert [dict(each) for each in tfx_inspect.load(sample)] == [
        {"query": "<redacted>", "relevance": [3]}
    ]
    assert sample.get_string_custom_property("payload_format") == "FORMAT_TF_SEQUENCE_EXAMPLE"
    assert not sample.has_custom_property("data_view_uri")
