"""The compressions that TFX reads beside gzip, and Snappy, which is only named."""

import bz2
import lzma
import struct

import pyarrow as pa
import pytest

from tests.writing import example, frame
from tfx_inspect import inspect, load, verify
from tfx_inspect.cli import main

STREAM = b"".join(frame(example({"id": n, "text": f"{n * 7919:x}" * 9})) for n in range(9000))
CODECS = {
    "bzip2": lambda data: bz2.compress(data, 1),
    "xz": lzma.compress,
    "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
}


@pytest.mark.parametrize("codec", CODECS)
def test_whole_joined_and_cut_streams(tmp_path, codec):
    path, data = tmp_path / "data", CODECS[codec](STREAM)
    path.write_bytes(data)
    assert [record["id"] for record in load(path)] == list(range(9000))
    assert inspect(path).contents.splits[0].compression == [codec]
    path.write_bytes(data * 2)
    assert (verify(path).records, verify(path).faults) == (18_000, [])
    path.write_bytes(data[: len(data) * 3 // 4])
    result = verify(path)
    assert 0 < result.records < 9000 and result.faults[-1].kind.startswith("truncated")
    assert main(["repair", str(path), "-o", str(tmp_path / "out")]) == 1
    assert (verify(tmp_path / "out").records, verify(tmp_path / "out").ok) == (result.records, True)


def hadoop_snappy(path):
    block = pa.compress(STREAM[:200_000], "snappy", asbytes=True)
    path.write_bytes(struct.pack(">II", 200_000, len(block)) + block)


def tensorflow_snappy(path):
    pytest.importorskip("tensorflow")
    from tensorflow.python.lib.io import _pywrap_record_io as record_io

    writer = record_io.RecordWriter(str(path), record_io.RecordWriterOptions("SNAPPY"))
    for number in range(100):
        writer.write(example({"id": number}))
    writer.close()


@pytest.mark.parametrize("make", [hadoop_snappy, tensorflow_snappy])
def test_snappy_is_named_and_not_called_damage(tmp_path, capsys, make):
    make(tmp_path / "part-r-00000.snappy")
    [finding] = [f for f in inspect(tmp_path).findings if f.code != "empty-split"]
    assert finding.code == "not-tfrecord" and "Snappy" in finding.message
    assert main(["verify", str(tmp_path)]) == 1
    assert "damage" not in "".join(capsys.readouterr()).lower().replace(str(tmp_path).lower(), "")
