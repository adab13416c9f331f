"""Companion files, and files of records other than plain TFRecords."""

import bz2
import functools
import io
import json
import lzma
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from array_record.python.array_record_module import ArrayRecordWriter
from sentencepiece import SentencePieceTrainer

from fuzz.mutation import mutated, mutated_json
from fuzz.typed import runs_or_is_refused
from tests.roles.test_companions import DIALECTS, LABEL_MAP
from tests.writing import example, frame

_SHARD = "set-train.tfrecord-00000-of-00001"
_RECORDS = b"".join(
    frame(
        example(
            {
                "label": n % 2,
                "input_ids": [1, n % 3, 0],
                "pose": [n / 2] * 6,
                "grid": bytes([n] * 4),
                "info/kind": n % 2,
                "voice": [n, -n] * 4,
            }
        )
    )
    for n in range(6)
)
_WORDS = {"type": "WordLevel", "vocab": {"[UNK]": 0, "a": 1, "b": 2}, "unk_token": "[UNK]"}
_JSON = (
    *(("features.json", dialect) for dialect in DIALECTS.values()),
    ("dataset_info.json", {"name": "set", "splits": [{"name": "train", "shardLengths": ["6"]}]}),
    ("tokenizer.json", {"version": "1.0", "added_tokens": [], "model": _WORDS}),
)


@functools.cache
def _seeds():
    """Each file's name and content, and whether it is read alone or lies beside the records."""
    table = pa.table({"n": [1, None], "l": [[0.5], []], "s": [{"bytes": b"x", "path": "p"}, None]})
    pq.write_table(table, parquet := io.BytesIO(), compression="none")
    SentencePieceTrainer.train(
        sentence_iterator=iter(["a b ab"]),
        model_writer=(pieces := io.BytesIO()),
        vocab_size=6,
        normalization_rule_name="identity",  # The default's table would be most of the file.
        minloglevel=2,
    )
    return [
        *((name, json.dumps(tree).encode(), False) for name, tree in _JSON),
        ("labels.txt", b"0:cat\r\n1 dog\n", False),
        ("label_map.pbtxt", LABEL_MAP.encode(), False),
        ("vocab.txt", b"[PAD]\t9\nhello\t5\n##s\t1\n", False),
        ("spiece.model", pieces.getvalue(), False),
        ("a.array_record", _array_record(), True),
        ("a.parquet", parquet.getvalue(), True),
        ("a.csv", b'n,x,word\n1,2.5,"a ""b"""\n2,,c\n3,-1e3,d\n', True),
        ("a.bz2", bz2.compress(_RECORDS), True),
        ("a.xz", lzma.compress(_RECORDS), True),
        ("a.zst", pa.compress(_RECORDS, "zstd", asbytes=True), True),
    ]


def _array_record():
    with tempfile.NamedTemporaryFile() as file:
        writer = ArrayRecordWriter(file.name, "group_size:2")
        for number in range(6):
            writer.write(example({"n": number}))
        writer.close()
        return file.read()


def make(random):
    at = random.randrange(len(_seeds()))
    _, data, _ = _seeds()[at]
    changed = mutated_json(random, data.decode()) if at < len(_JSON) else mutated(random, data)
    return bytes([at]) + changed


def check(data):
    name, _, is_alone = _seeds()[data[0]]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, name)).write_bytes(data[1:])
        if not is_alone:
            Path(folder, _SHARD).write_bytes(_RECORDS)
        status = runs_or_is_refused(
            ["report", str(path if is_alone else folder), "-o", f"{path}.html"]
        )
    assert is_alone or status == 0, "A companion that was only found must not stop a run."
