"""Real CsvExampleGen runs. Each covers many inputs, as splits, since a run takes seconds."""

import csv
import gzip
from pathlib import Path

import pytest

import tfx_inspect

tfx = pytest.importorskip("tfx.v1")
tf = pytest.importorskip("tensorflow")

CLEAN = 'id,city,price,size\n1,"Köln, Süd",1234.5,"5"" pipe"\n2,Gießen,,"two\nlines"\n'
GERMAN = 'id;city;price;size\n1;Köln, Süd;1.234,5;5" pipe\n2;Gießen;NA;"two\nlines"\n'
RECORDS = [
    {"id": [1], "city": ["Köln, Süd".encode()], "price": [1234.5], "size": [b'5" pipe']},
    {"id": [2], "city": ["Gießen".encode()], "price": [], "size": [b"two\nlines"]},
]


@pytest.fixture(autouse=True)
def staging(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def run(root, *components):
    pipeline = tfx.dsl.Pipeline(
        "csv",
        str(root / "out"),
        components=list(components),
        enable_cache=True,
        metadata_connection_config=tfx.orchestration.metadata.sqlite_metadata_connection_config(
            str(root / "metadata.db")
        ),
        beam_pipeline_args=["--runner=apache_beam.runners.portability.fn_api_runner.FnApiRunner"],
    )
    tfx.orchestration.LocalDagRunner().run(pipeline)


def records(root, pattern):
    files = [str(file) for file in Path(root, "out").glob(pattern + "/*.gz")]
    found = []
    for payload in tf.data.TFRecordDataset(files, "GZIP").as_numpy_iterator():
        features = tf.train.Example.FromString(payload).features.feature
        found.append({k: list(getattr(v, v.WhichOneof("kind")).value) for k, v in features.items()})
    return sorted(found, key=lambda record: record["id"])


def test_messy_splits_of_the_latest_span_give_the_records_of_the_clean_one(tmp_path, capsys):
    folder = tmp_path / "données (copy) [2]"
    splits = {
        "clean": ("a.csv", CLEAN.encode()),
        "excel": ("a.csv", ("Sales;;;\n;;;\n" + GERMAN).replace("\n", "\r\n").encode("utf-8-sig")),
        "unicode": ("a.txt", GERMAN.replace(";", "\t").replace("\n", "\r").encode("utf-16")),
        "packed": ("a.csv.gz", gzip.compress(('"id" ' + CLEAN[2:] + ",,,\n").encode("utf-8-sig"))),
    }
    for split, (name, content) in splits.items():
        put(folder / "span-1" / split / name, b"id\n9\n")
        put(folder / "span-2" / split / name, content)
    put(folder / "span-2" / "clean" / ".ipynb_checkpoints" / "a.csv", CLEAN.encode())
    config = tfx.proto.Input(
        splits=[
            tfx.proto.Input.Split(name=name, pattern=f"span-{{SPAN}}/{name}/*") for name in splits
        ]
    )
    before = config.SerializeToString()
    run(tmp_path, tfx_inspect.csv_example_gen(folder, input_config=config))
    for split in splits:
        assert records(tmp_path, f"*/examples/*/Split-{split}") == RECORDS, split
    assert config.SerializeToString() == before
    assert "a.txt: converted utf-16-le to UTF-8." in capsys.readouterr().err


def test_the_cache_follows_the_content_of_a_staged_file(tmp_path):
    output = tfx.proto.Output(
        split_config=tfx.proto.SplitConfig(
            splits=[tfx.proto.SplitConfig.Split(name="all", hash_buckets=1)]
        )
    )
    for content, expected_ids in [
        (GERMAN, [1, 2]),
        (GERMAN, [1, 2]),
        (GERMAN.replace("\n2", "\n3"), [1, 1, 2, 3]),
    ]:
        file = put(tmp_path / "a.csv", content.encode())
        run(tmp_path, tfx_inspect.csv_example_gen(file, output_config=output))
        assert [r["id"][0] for r in records(tmp_path, "*/examples/*/Split-all")] == expected_ids


def test_one_clean_file_is_read_in_place_even_with_a_very_long_cell(tmp_path):
    text, limit = b"word " * 30_000, csv.field_size_limit()
    file = put(tmp_path / "my données (1)" / "a b.csv", b"id,text\n007," + text + b"\n")
    put(file.with_name("other.csv"), b"x\n1\n")
    try:
        with pytest.warns(tfx_inspect.InspectWarning) as caught:
            component = tfx_inspect.csv_example_gen(str(file))
        run(tmp_path, component)
    finally:
        csv.field_size_limit(limit)
    assert type(component) is tfx.components.CsvExampleGen
    assert component.exec_properties["input_base"] == str(file.parent)
    assert records(tmp_path, "*/examples/*/Split-*") == [{"id": [7], "text": [text]}]
    said = " ".join(str(warning.message) for warning in caught)
    assert "leading zeros" in said and "150,000 characters" in said


def test_patterns_known_only_at_run_time_are_refused(tmp_path):
    parameter = tfx.dsl.experimental.RuntimeParameter(name="input", ptype=str)
    with pytest.raises(tfx_inspect.InspectError, match="must be an example_gen_pb2.Input"):
        tfx_inspect.csv_example_gen(tmp_path, input_config=parameter)


def test_a_csv_that_is_opened_directly_has_the_same_records(tmp_path):
    lines = [
        "id,whole,odd,real,special,wide,text,nothing,marked",
        "1,7,+5,0.1,nan,1,plain,,NA",
        '2,,1000,-122.05,inf,9223372036854775808,"a, ""b""\nc",,2.5',
        "3,-9007199254740993,7,16777217,1e39,3,,,3",
        "4,0, 12 ,1e3,-Infinity,4, é ,,",
    ]
    path = put(tmp_path / "in/a.csv", "\r\n".join(lines).encode())
    with pytest.warns(tfx_inspect.InspectWarning):
        direct = tfx_inspect.load(path)
    run(tmp_path, tfx_inspect.csv_example_gen(path))

    def contents(payloads):
        parsed = map(tf.train.Example.FromString, payloads)
        return sorted(each.SerializeToString(deterministic=True) for each in parsed)

    files = [str(file) for file in tmp_path.glob("out/*/examples/*/*/*.gz")]
    expected = contents(tf.data.TFRecordDataset(files, "GZIP").as_numpy_iterator())
    assert contents(record.serialized for record in direct) == expected
