"""Real files: the counts that their list gives, and the values that TensorFlow gives."""

import csv
import re

import pytest

import tfx_inspect
from fuzz.decoders import decoded
from tests.protos import as_tensorflow_has_it, values_of
from tfx_inspect.records.decode import decode_native


@pytest.fixture(scope="module")
def listed(corpus):
    with open(corpus / "SOURCES.tsv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [row for row in rows if row["records"]]


def test_counts(corpus, listed):
    assert listed
    for row in listed:
        result = tfx_inspect.verify(corpus / row["local_path"])
        assert result.to_dict() == {"records": int(row["records"]), "faults": []}, row


@pytest.mark.slow
def test_values(corpus, listed):
    tf = pytest.importorskip("tensorflow")
    for row in listed:
        path = corpus / row["local_path"]
        compression = {"gzip": "GZIP", "zlib": "ZLIB"}.get(row["compression"], "")
        batches = tf.data.TFRecordDataset(str(path), compression).batch(10_000)
        payloads = [payload for batch in batches.as_numpy_iterator() for payload in batch]
        records = list(tfx_inspect.load(path))
        assert [record.serialized for record in records] == payloads
        if row["local_path"].startswith("non-example/"):
            is_opaque = not re.search("prediction|elwc", path.name, re.IGNORECASE)
            assert {"payload" in record.to_json() for record in records} == {is_opaque}
            assert {list(record.to_json()) == ["payload"] for record in records} == {is_opaque}
            continue
        step = 1 + len(records) // 200  # TensorFlow's protos are slow to walk.
        records, payloads = records[::step], payloads[::step]
        messages = list(map(tf.train.SequenceExample.FromString, payloads))
        assert decoded(decode_native, payloads) == list(map(as_tensorflow_has_it, messages)), path
        for record, message in zip(records, messages, strict=True):
            lists = {name: values_of(stored) for name, stored in message.context.feature.items()}
            assert repr(sorted(record.lists.items())) == repr(sorted(lists.items())), path
