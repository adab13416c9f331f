"""Class names and TFDS folders."""

import json
import random

import pytest

import tfx_inspect
from tests.checks.blaming import blamed, findings, one, only, table
from tests.pictures import encoded, photo
from tests.sounds import tone
from tests.writing import write
from tfx_inspect.cli import main
from tfx_inspect.sources.companions import Companions
from tfx_inspect.sources.resolve import resolve

LABEL_MAP = """# Fruit.
item { name: "/m/1" id: 1 display_name: "fig" keypoints { id: 7 label: "stem" } }
item {
  id: 2
  name: 'lime'
}
"""


def labelled(folder, text="cat\ndog\nfox\n", name="labels.txt", first=0):
    records = [r | {"label": r["label"] + first} for r in table(300, classes=3)]
    write(folder / "train/data", records)
    (folder / name).write_text(text)
    return records


def names(folder, **options):
    features = tfx_inspect.inspect(folder, **options).contents.features
    return next((feature.class_names for feature in features if feature.class_names), None)


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("cat\ndog\nfox\n", 0),
        ("\ufeffcat\r\ndog \r\nfox\r\n\r\n", 0),
        ("2:fox\n0:cat\n1:dog", 0),
        ("1 cat\n2 dog\n3 fox", 1),
        ("cat\ndog\nfox\n", 1),
    ],
)
def test_names_from_a_file_beside_the_data(tmp_path, text, first):
    labelled(tmp_path, text, first=first)
    assert names(tmp_path) == {str(first): "cat", str(first + 1): "dog", str(first + 2): "fox"}
    assert findings(tmp_path) == []


def test_people_see_the_names_and_values_stay_ids(tmp_path, capsys):
    label = labelled(tmp_path)[0]["label"]
    assert tfx_inspect.load(tmp_path)[0]["label"] == label
    for command in ("head -n 1", "count --by label", "stats --features label", "stats --by label"):
        main([*command.split(), str(tmp_path)])
        assert f"{label} ({['cat', 'dog', 'fox'][label]})" in capsys.readouterr().out
    assert "fox" not in tfx_inspect.inspect(tmp_path, redact="label").to_html()


def test_given_names_come_before_found_ones(tmp_path):
    labelled(tmp_path)
    assert names(tmp_path, class_names=["a", "b", "c"])["2"] == "c"
    assert names(tmp_path, class_names={"label": {0: "x", 1: "y", 2: "z"}})["2"] == "z"
    assert names(tmp_path, class_names={"label": None}) is None


def test_an_id_that_the_list_lacks(tmp_path):
    records = labelled(tmp_path)
    records[9]["label"] = 3
    write(tmp_path / "train/data", records)
    assert "which labels.txt lacks" in one(tmp_path, "label-out-of-range").message
    assert blamed(tmp_path, "label-out-of-range") == {"train": [9]}


def test_a_name_that_the_list_lacks(tmp_path):
    records = [r | {"label": ["cat", "dog", "fox"][r["label"]]} for r in labelled(tmp_path)]
    records[9]["label"] = "wolf"
    write(tmp_path / "train/data", records)
    assert "'wolf'" in one(tmp_path, "class-mismatch").message
    assert blamed(tmp_path, "class-mismatch") == {"train": [9]}


@pytest.mark.parametrize(
    ("name", "text"),
    [("labels.txt", "only\n"), ("labels.txt", ""), ("label_map.pbtxt", "item { name: 'a'")],
)
def test_a_list_that_is_no_use_is_a_note(tmp_path, name, text):
    labelled(tmp_path, text, name)
    assert only(tmp_path, "unused-companion").severity == "info"


def test_a_label_map_names_the_boxes_and_is_checked(tmp_path):
    def record(n, with_text):
        box = {"xmin": 0.1, "ymin": 0.1, "xmax": 0.5, "ymax": 0.6}
        found = {f"image/object/bbox/{side}": value for side, value in box.items()}
        found |= {"image/encoded": encoded(photo(24, 32, seed=n))}
        found |= {"image/object/class/text": ["lime", "fig"][n % 2]} if with_text else {}
        return found | {"image/object/class/label": 1 + n % 2}

    (tmp_path / "label_map.pbtxt").write_text(LABEL_MAP)
    write(tmp_path / "data", [record(n, False) for n in range(6)])
    contents = tfx_inspect.inspect(tmp_path).contents
    boxes = contents.features[0].splits["all"].boxes
    assert [each.name for each in boxes.classes] == ["1 (fig)", "2 (lime)"]
    drawn = {row.cells["image/encoded"].pictures[0].boxes[0][4] for row in contents.rows}
    assert drawn == {"1 (fig)", "2 (lime)"}
    write(tmp_path / "data", [record(n, True) for n in range(6)])
    assert "but 'fig' in label_map.pbtxt" in one(tmp_path, "class-mismatch").message


def newer(features):
    return {"featuresDict": {"features": features}}


def older(kind, content):
    return {"type": f"tensorflow_datasets.core.features.module.{kind}", "content": content}


DIALECTS = {
    "newer": newer(
        {
            "pose": {
                "sequence": {
                    "feature": {"tensor": {"shape": {"dimensions": ["3"]}, "dtype": "float32"}}
                }
            },
            "grid": {
                "tensor": {
                    "shape": {"dimensions": ["2", "2"]},
                    "dtype": "uint8",
                    "encoding": "bytes",
                }
            },
            "info": newer({"kind": {"classLabel": {"numClasses": "2"}}}),
            "voice": {"audio": {"sampleRate": "8000"}},
        }
    ),
    "older": older(
        "FeaturesDict",
        {
            "pose": older(
                "Sequence", {"feature": older("Tensor", {"shape": [3], "dtype": "float32"})}
            ),
            "grid": older("Tensor", {"shape": [2, 2], "dtype": "uint8", "encoding": "bytes"}),
            "info": older("FeaturesDict", {"kind": older("ClassLabel", {"num_classes": 2})}),
            "voice": older("Audio", {"sample_rate": 8000}),
        },
    ),
}


def tfds(folder, listed=None, features=DIALECTS["newer"]):
    rng = random.Random(0)
    for split, number, of in (("train", 0, 2), ("train", 1, 2), ("dev-clean", 0, 1)):
        records = [
            {
                "pose": [rng.random() for _ in range(6)],
                "grid": rng.randbytes(4),
                "info/kind": n % 2,
                "voice": (tone(0.1, 8000, rng.uniform(200, 900)) * 9000).astype(int).tolist(),
            }
            for n in range(5)
        ]
        write(folder / f"set-{split}.tfrecord-{number:05}-of-{of:05}", records)
    listed = {"train": [5, 5], "dev-clean": [5]} | (listed or {})
    splits = [{"name": name, "shardLengths": list(map(str, own))} for name, own in listed.items()]
    (folder / "dataset_info.json").write_text(json.dumps({"name": "set", "splits": splits}))
    (folder / "features.json").write_text(json.dumps(features))
    (folder / "info-kind.labels.txt").write_text("no\nyes\n")
    return folder


@pytest.mark.parametrize("dialect", DIALECTS)
def test_tfds_gives_shapes_dtypes_and_names(tmp_path, dialect):
    record = tfx_inspect.load(tfds(tmp_path, features=DIALECTS[dialect]))[0]
    assert record.array("pose").shape == (2, 3)
    assert record.array("grid").tobytes() == record["grid"]
    assert record.array("grid").shape == (2, 2)
    report = tfx_inspect.inspect(tmp_path)
    voice = report.contents.features[-1].splits["train"]
    assert (voice.figures["Rate"], names(tmp_path)) == ("8,000 Hz", {"0": "no", "1": "yes"})
    assert report.findings == []
    assert tfx_inspect.verify(tmp_path).ok


@pytest.mark.parametrize(
    ("listed", "words"),
    [
        ({"train": [5, 6]}, "00001-of-00002: It has 5 records, but dataset_info.json lists 6"),
        ({"dev-clean": [3, 3]}, "lists 6 for 'dev-clean', which has 5"),
        ({"test": [4]}, "'test', which has no file"),
    ],
)
def test_count_mismatch(tmp_path, listed, words):
    assert words in only(tfds(tmp_path, listed), "count-mismatch").message
    assert [fault.kind for fault in tfx_inspect.verify(tmp_path).faults] == ["count-mismatch"]
    assert len(tfx_inspect.load(tmp_path)) == 15
    assert tfx_inspect.verify(tmp_path / "set-train.tfrecord-00000-of-00002").ok


@pytest.mark.parametrize("name", ["dataset_info.json", "features.json"])
@pytest.mark.parametrize("text", ["{", "[]", '{"splits": 3, "featuresDict": 3}'])
def test_a_tfds_file_that_does_not_parse_is_a_note(tmp_path, name, text):
    (tfds(tmp_path) / name).write_text(text)
    assert name in only(tmp_path, "unused-companion").message


def test_names_that_start_with_a_number(tmp_path):
    labelled(tmp_path, "1 star\n2 stars\n3 stars\n")
    assert names(tmp_path) == {"0": "1 star", "1": "2 stars", "2": "3 stars"}


def test_one_bad_id_does_not_shift_names_that_count_from_1(tmp_path):
    records = labelled(tmp_path, first=1)
    write(tmp_path / "train/data", [*records, records[0] | {"label": 7, "age": 1}])
    assert blamed(tmp_path, "label-out-of-range") == {"train": [300]}


def test_a_split_with_no_labels_has_not_drifted(tmp_path):
    labelled(tmp_path)
    write(tmp_path / "test/data", [record | {"label": -1} for record in table(100, seed=1)])
    assert only(tmp_path, "label-out-of-range").severity == "info"


@pytest.mark.parametrize(
    "text",
    [
        r"""item { id: 0 name: "caf\303\251" } item { id: 1 name: 'b' "c" }
            item { id: 0x2 name: "#" }""",
        "item < id: 0, name: 'café' >\nitem: < id: 1; name: 'bc' >\nitem < name: '#' id: 2 >",
        """item: [{id: 0 name: "café" frequency: RARE instance_count: 3 ancestor_ids: [1, 2]},
            {id: 1 name: "x" display_name: "bc" keypoints < id: 2 label: "}" >},
            {id: 2 name: "#"}]""",
    ],
)
def test_a_label_map_is_in_protobufs_text_format(tmp_path, text):
    labelled(tmp_path, text, "label_map.pbtxt")
    assert names(tmp_path) == {"0": "café", "1": "bc", "2": "#"}


def old_tfds(folder, feature="label", labels="label", train=5, **info):
    write(folder / "set-train.tfrecord-00000-of-00001", [{feature: n % 2} for n in range(5)])
    splits = [{"name": "train", "numShards": "10", "statistics": {"numExamples": str(train)}}]
    (folder / "dataset_info.json").write_text(json.dumps({"splits": splits} | info))
    (folder / f"{labels}.labels.txt").write_text("no\nyes\n")
    (folder / "text.text.subwords").write_text("### SubwordTextEncoder\n'the_'\n")
    return folder


@pytest.mark.parametrize(
    ("feature", "labels"),
    [("label", "label"), ("image/class/label", "image.class.label"), ("a/b/c", "a-b.c")],
)
def test_an_old_tfds_folder_names_its_classes(tmp_path, feature, labels):
    assert names(old_tfds(tmp_path, feature, labels)) == {"0": "no", "1": "yes"}
    assert tfx_inspect.verify(tmp_path).ok


def test_an_old_tfds_folder_lists_only_totals(tmp_path):
    message = one(old_tfds(tmp_path, train=6), "count-mismatch").message
    assert "lists 6 for 'train', which has 5" in message
    assert [fault.kind for fault in tfx_inspect.verify(tmp_path).faults] == ["count-mismatch"]


def pair(target):
    return {"tuple": {"items": [{"featureKey": "image"}, target, {"featureKey": "weight"}]}}


@pytest.mark.parametrize(
    ("keys", "label"),
    [
        ({"input": "image", "output": "kind"}, "kind"),
        (pair({"featureKey": "a/kind"}), "a/kind"),
        (pair({"dict": {"dict": {"y": {"featureKey": "kind"}}}}), "kind"),
        (pair({"tuple": {"items": [{"featureKey": "a"}, {"featureKey": "b"}]}}), None),
        ({}, None),
        (["image", "kind"], None),
    ],
)
def test_the_supervised_label(tmp_path, keys, label):
    source = resolve(old_tfds(tmp_path, supervisedKeys=keys))
    assert Companions(source).supervised_label == label
