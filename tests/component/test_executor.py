"""The component's inputs, options and outputs."""

import json
import resource
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfx_inspect
from tests.component.running import (
    LOCAL,
    artifact,
    artifacts,
    channel,
    clean,
    examples,
    examples_at,
    execute,
    files_in,
    payloads,
    tf,
    tfdv,
)
from tests.writing import example, field, write
from tfx_inspect import InspectError


def numbered(start, stop):
    return [example({"n": n}) for n in range(start, stop)]


def number(payload):
    return tf.train.Example.FromString(payload).features.feature["n"].int64_list.value[0]


def test_the_sample_is_the_original_bytes_in_order(tmp_path):
    # An unknown field would be lost if the records were parsed and written again.
    train = [payload + field(15, b"extra") for payload in numbered(0, 500)]
    splits = {"train": train, "eval": numbered(500, 503), "empty": []}
    source = examples(tmp_path / "a [b] é", splits, span=7, payload_format="FORMAT_TF_EXAMPLE")
    outputs = execute(source, tmp_path / "out [1]", sample_size=20)

    sample = {name: payloads(f"{outputs.sample.uri}/Split-{name}") for name in splits}
    assert len(sample["train"]) == 20
    assert sample["train"] == [payload for payload in train if payload in sample["train"]]
    assert (sample["eval"], sample["empty"]) == (splits["eval"], [])
    for output in (outputs.sample, outputs.statistics):
        assert (set(json.loads(output.split_names)), output.span) == (set(splits), 7)
    assert outputs.sample.get_int_custom_property("span") == 7
    assert outputs.sample.get_string_custom_property("payload_format") == "FORMAT_TF_EXAMPLE"
    assert sorted(files_in(outputs.stored.uri)) == ["report.html", "report.json"]


def test_the_sample_is_uniform_across_unequal_shards(tmp_path):
    bounds = [(0, 20), (20, 200), (200, 2000)]
    for start, stop in bounds:
        write(tmp_path / f"in/Split-train/part{start}", numbered(start, stop))
    source = examples_at(tmp_path / "in", ["train"])
    drawn = Counter()
    for seed in range(10):
        outputs = execute(source, tmp_path / str(seed), sample_size=200, seed=seed)
        drawn.update(map(number, payloads(f"{outputs.sample.uri}/Split-train")))
    for start, stop in [*bounds, (1000, 2000)]:
        expected = stop - start
        assert abs(sum(drawn[n] for n in range(start, stop)) - expected) < 3.5 * expected**0.5
    assert max(drawn.values()) < 8


def test_several_artifacts_in_any_layout(tmp_path):
    write(tmp_path / "old/train/data.gz", numbered(0, 5), "gzip")
    write(tmp_path / "old/skip/data.gz", numbered(0, 1), "gzip")
    write(tmp_path / "custom/t-1.rec", numbered(5, 8))
    write(tmp_path / "custom/e-1.rec", numbered(8, 10), "zlib")
    pattern = json.dumps({"train": "t-*", "eval": "e-*"})
    sources = [
        examples_at(tmp_path / "old", ["train", "skip"], span="3"),
        artifact(artifacts.Examples, tmp_path / "custom", custom_split_pattern=pattern, span=2),
    ]
    outputs = execute(sources, tmp_path, exclude_splits=["skip"])
    assert outputs.report.splits == {"train": 8, "eval": 2}
    assert payloads(tmp_path / "sample/Split-train") == numbered(0, 8)
    assert outputs.statistics.span == 3
    with pytest.raises(InspectError, match="exclude_splits.*Did you mean 'eval'"):
        execute(sources, tmp_path, exclude_splits="evl")
    with pytest.raises(InspectError, match="leaves no split"):
        execute(sources, tmp_path, exclude_splits=["train", "eval", "skip"])
    with pytest.raises(InspectError, match="Run the component that produces it first"):
        execute([], tmp_path)


def test_parquet_rows_keep_their_types(tmp_path):
    table = pa.table(
        {
            "n": pa.array(range(300), pa.int32()),
            "x": [[n / 7] if n % 2 else None for n in range(300)],
            "day": pa.array(range(300), pa.date32()),
        }
    )
    (tmp_path / "in/Split-train").mkdir(parents=True)
    for start in (0, 150):
        path = tmp_path / f"in/Split-train/{start}.parquet"
        pq.write_table(table.slice(start, 150), path, row_group_size=40)
    source = examples_at(tmp_path / "in", ["train"], payload_format="FORMAT_PARQUET")
    for size in (25, 0):
        outputs = execute(source, tmp_path / str(size), sample_size=size)
        sample = pq.read_table(f"{outputs.sample.uri}/Split-train")
        assert len(sample) == size
        assert sample.to_pylist() == [table.to_pylist()[n] for n in sample["n"].to_pylist()]
        assert sample.schema.field("day").type == pa.date32()
    assert outputs.sample.get_string_custom_property("payload_format") == "FORMAT_PARQUET"
    assert outputs.stats("train").datasets[0].num_examples == 300


def test_other_payloads_are_counted_and_sampled(tmp_path):
    records = [b"\x08\x01 not an example %d" % n for n in range(9)]
    outputs = execute(examples(tmp_path / "in", {"train": records}), tmp_path)
    assert payloads(tmp_path / "sample/Split-train") == records
    assert outputs.sample.get_string_custom_property("payload_format") == "FORMAT_PROTO"
    assert outputs.stats("train").datasets[0].num_examples == 9


def test_damage_is_logged_and_the_rest_is_read(tmp_path, caplog):
    write(tmp_path / "in/Split-train/good", numbered(0, 10))
    bad = write(tmp_path / "in/Split-train/bad", numbered(10, 20))
    bad.write_bytes(bad.read_bytes()[:-3])
    report = execute(examples_at(tmp_path / "in", ["train"]), tmp_path).report
    [fault] = report.contents.faults
    assert (fault.file, fault.index, fault.offset) == (
        str(bad),
        9,
        9 * (16 + len(numbered(10, 11)[0])),
    )
    assert report.splits == {"train": 19}
    assert str(bad) in caplog.text


def test_options_give_the_report_that_the_library_does(tmp_path):
    def records(start):
        for n in range(start, start + 300):
            yield {"user": n, "y": int(n % 100 == 0), "same": 1, "px": bytes([n % 256]) * 12}

    source = examples(tmp_path / "in", {"train": records(0), "eval": records(290)})
    options = {
        "sample_size": 7,
        "seed": (1 << 62) + 1,
        "label": "y",
        "key_features": "user",
        "spec": {"user": tf.io.FixedLenFeature([2], tf.int64)},
        "ignore": ["constant"],
        "images": {"px": {"shape": (2, 2, 3), "dtype": tf.uint8}},
        "deep": True,
    }
    outputs = execute(source, tmp_path, **options)
    assert outputs.report.to_json() == tfx_inspect.inspect(source, **options).to_json()
    assert outputs.findings("split-overlap")["user"].count == 10
    assert outputs.findings("spec-mismatch")["user"].count == 600
    assert not outputs.findings("constant")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"examples": "data.tfrecord"}, r"must be a channel of Examples.*inspect\(path\)"),
        ({"schema": channel()}, "schema must be a channel of Schema.*not a channel of Examples"),
        ({"fail_on": "fatal"}, "fail_on must be"),
        ({"sample_size": -1}, "sample_size must be a whole number"),
        ({"ignore": "duplicate"}, "Did you mean 'duplicates'"),
        ({"stats_options": {}}, "must be a tfdv.StatsOptions"),
        ({"stats_options": tfdv.StatsOptions(slice_functions=[number])}, "use slicing_config"),
    ],
)
def test_mistakes_are_refused_before_the_pipeline_runs(options, message):
    with pytest.raises(InspectError, match=message):
        tfx_inspect.ExampleInspector(**{"examples": channel(), **options})


def test_a_full_disk_leaves_no_part_of_an_output(tmp_path):
    source = examples(tmp_path / "in", {"train": numbered(0, 50)})
    before = files_in(tmp_path / "in")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, limits[1]))
    try:
        with pytest.raises(InspectError, match="Cannot write .*report: File too large"):
            execute(source, tmp_path / "out")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {Path(name).parts[0] for name in files_in(tmp_path / "out")} == {"sample", "statistics"}
    with pytest.raises(InspectError, match="Its run may have failed"):
        tfx_inspect.show(artifact(tfx_inspect.InspectionReport, tmp_path / "out/report"))
    assert execute(source, tmp_path / "out").report.splits == {"train": 50}
    assert files_in(tmp_path / "in") == before


def test_a_kill_between_two_splits_leaves_neither(tmp_path):
    script = """if True:
        import resource, signal, sys
        from tfx_inspect.storage.output import write_folder
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        write_folder(sys.argv[1], {"Split-train/a": b"small", "Split-eval/a": bytes(1000)})
    """
    (tmp_path / "sample").mkdir()
    ended = subprocess.run([sys.executable, "-c", script, tmp_path / "sample"])
    assert ended.returncode == -signal.SIGXFSZ
    assert not files_in(tmp_path / "sample")


def test_uris_that_only_beam_has_a_driver_for(tmp_path):
    from apache_beam.io.filesystem import FileMetadata
    from apache_beam.io.localfilesystem import LocalFileSystem

    def local(uri):
        return str(tmp_path / uri.removeprefix("store://"))

    class Store(LocalFileSystem):
        """An object store in a folder."""

        @classmethod
        def scheme(cls):
            return "store"

        def has_dirs(self):
            return False

        def _list(self, prefix):
            for name, data in files_in(tmp_path).items():
                if f"store://{name}".startswith(prefix):
                    yield FileMetadata(f"store://{name}", len(data))

        def create(self, path, *args, **kwargs):
            return super().create(local(path), *args, **kwargs)

        def open(self, path, *args, **kwargs):
            return super().open(local(path), *args, **kwargs)

        def delete(self, paths):
            super().delete([local(path) for path in paths])

    examples(tmp_path / "bucket/in [1]", {"train": numbered(0, 30), "train2": numbered(30, 35)})
    source = examples_at("store://bucket/in [1]", ["train", "train2"])
    first = execute(source, "store://bucket/first")
    outputs = execute(source, "store://bucket/out", LOCAL, baseline=first.statistics)
    assert outputs.report.splits == {"train": 30, "train2": 5}
    assert payloads(tmp_path / "bucket/out/sample/Split-train") == numbered(0, 30)
    assert sorted(files_in(tmp_path / "bucket/out/report")) == ["report.html", "report.json"]
    kept, _ = clean(source, "store://bucket/cleaned", LOCAL, where="_index != 2")
    assert tfx_inspect.verify(kept).splits == {"train": 29, "train2": 4}
