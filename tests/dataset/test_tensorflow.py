"""The spec, the dataset and the printed code, under real TensorFlow."""

import io

import numpy as np
import pytest
from PIL import Image

import tfx_inspect
from tests.writing import example, write

tf = pytest.importorskip("tensorflow")

CORPUS_SETS = [
    *("addons-sampling", "baskerville-zlib", "deeplab-voc-seg", "deepvariant", "od-pets"),
    *("od-serengeti-sequence", "spotify-tabular", "tfds-rlds-bridge", "tfrecorder-images"),
    *("tfx-cifar10", "tfx-flowers", "tfx-mnist", "tfx-sequence", "tfx-taxi-examples"),
]
HOSTILE = "a'\"\n); raise SystemExit #"


def run_code(source):
    names = {}
    exec(tfx_inspect.inspect(source, sample_size=0).contents.code, names)
    return names


def count(dataset):
    return int(dataset.reduce(0, lambda total, _: total + 1))


@pytest.mark.filterwarnings("ignore::tfx_inspect.InspectWarning")
@pytest.mark.parametrize("name", CORPUS_SETS)
def test_corpus(corpus, name):
    data = tfx_inspect.load(corpus / name)
    spec, payloads = data.feature_spec(), [record.serialized for record in data]
    if isinstance(spec, dict):
        assert set(tf.io.parse_example(payloads, spec)) == set(data.features)
    else:
        context, lists, _ = tf.io.parse_sequence_example(payloads, *spec)
        assert {*context, *lists} == set(data.features)
    assert count(run_code(data)["dataset"]) == len(data[data.splits[0]])


def test_awkward_features(tmp_path):
    records = [
        {"one": 1, "pair": [1.0, 2.0], "gap": "a", "never": None, HOSTILE: 1, "": 1, "mixed": 1},
        {"one": 2, "pair": [3.0, 4.0], "gap": bytes, "rare": 1, HOSTILE: 2, "": 2, "mixed": "b"},
    ]
    write(tmp_path / "it's [1]" / "a", records[:1], "gzip")
    write(tmp_path / "it's [1]" / "b", records[1:])
    data = tfx_inspect.load(tmp_path)
    with pytest.warns(tfx_inspect.InspectWarning, match="leaves out 'mixed'"):
        spec, datasets = data.feature_spec(), [data.to_tf_dataset(), data.head(2).to_tf_dataset()]
    assert spec["pair"] == tf.io.FixedLenFeature([2], tf.float32)
    assert spec["gap"] == tf.io.VarLenFeature(tf.string)
    assert run_code(tmp_path)["feature_spec"] == spec
    for dataset in (*datasets, run_code(tmp_path)["dataset"]):
        assert [int(record[HOSTILE]) for record in dataset] == [1, 2]


def test_sequence_examples(tmp_path):
    payloads = [
        example(
            {"id": 1, "maybe": None}, {"t": [1, 2], "ragged": [[1.0], [2.0, 3.0]], "rare": ["a"]}
        ),
        example({"id": 2, "maybe": 1}, {"t": [], "ragged": [None]}),
    ]
    path = write(tmp_path / "a", payloads)
    for dataset in (tfx_inspect.load(path).to_tf_dataset(), run_code(path)["dataset"]):
        assert [record["t"].numpy().tolist() for record in dataset] == [[1, 2], []]


def test_the_code_decodes_images_and_globs_shards(tmp_path):
    pixels = np.add.outer(np.arange(20), np.arange(30)).astype(np.uint8)[..., None].repeat(3, 2)
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "PNG")
    png = buffer.getvalue()
    record = {"png": png, "frames": [png, png], "raw": pixels.tobytes(), "height": 20, "width": 30}
    for number in range(3):
        write(tmp_path / f"data-0000{number}-of-00003", [record])
    assert "gfile.glob" in tfx_inspect.inspect(tmp_path).contents.code
    parsed = list(run_code(tmp_path)["dataset"])
    ours = tfx_inspect.load(tmp_path)[0]
    assert len(parsed) == 3
    for name, expected in {"png": pixels, "raw": pixels, "frames": np.stack([pixels] * 2)}.items():
        np.testing.assert_array_equal(parsed[0][name], expected)
        np.testing.assert_array_equal(ours.array(name), expected)
    np.testing.assert_array_equal(ours.image("raw"), pixels)
