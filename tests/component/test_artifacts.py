"""Real TFX artifacts and channels as sources."""

import json

import pytest

import tfx_inspect
from tests.writing import write

types = pytest.importorskip("tfx.types")
standard = pytest.importorskip("tfx.types.standard_artifacts")


def artifact(folder, files=(), splits=None, **custom):
    for name in files:
        write(folder / name, [{"name": name}], "gzip")
    made = standard.Examples()
    made.uri = str(folder)
    if splits is not None:
        made.split_names = json.dumps(splits)
    for name, value in custom.items():
        made.set_string_custom_property(name, value)
    return made


def channel(*artifacts):
    return types.Channel(type=standard.Examples).set_artifacts(artifacts)


def names_in(source):
    data = tfx_inspect.load(source)
    return {split: [record["name"] for record in data[split]] for split in data.splits}


@pytest.mark.parametrize("prefix", ["Split-", ""])
def test_only_the_named_splits_are_read_in_either_layout(tmp_path, prefix):
    files = [f"{prefix}{split}/data.gz" for split in ("train", "odd", "unnamed")]
    examples = artifact(tmp_path / "run [1] é", files, ["odd", "train"])
    assert names_in(examples) == {"train": files[:1], "odd": files[1:2]}


def test_custom_split_patterns_match_what_tfx_matches(tmp_path):
    from tfx.components.util import examples_utils
    from tfx.dsl.io import fileio

    patterns = json.dumps({"a": "x/a-*", "b": "*/b-?"})
    files = ["x/a-0", "x/a-1", "x/b-0", "y/b-1", "Split-train/c"]
    examples = artifact(tmp_path, files, ["train"], custom_split_pattern=patterns)
    data = tfx_inspect.load(examples)
    assert data.splits == ["a", "b"]
    for split in data.splits:
        (pattern,) = examples_utils.get_split_file_patterns([examples], split)
        assert [record.address.file for record in data[split]] == sorted(fileio.glob(pattern))


def test_several_artifacts_join_their_splits(tmp_path):
    first = artifact(tmp_path / "1", ["Split-train/a"], ["train"])
    second = artifact(tmp_path / "2", ["Split-train/b", "Split-eval/c"], ["train", "eval"])
    both = {"train": ["Split-train/a", "Split-train/b"], "eval": ["Split-eval/c"]}
    assert names_in(channel(first, second, first)) == names_in([first, second]) == both
    assert names_in(types.channel.union([channel(first), channel(second)])) == both


def test_an_import_with_no_properties_is_searched_like_a_folder(tmp_path):
    assert names_in(artifact(tmp_path, ["Split-eval/a"])) == {"eval": ["Split-eval/a"]}


def test_a_proto_payload_is_not_read_as_examples(tmp_path):
    examples = artifact(tmp_path, ["Split-train/a"], ["train"], payload_format="FORMAT_PROTO")
    assert list(tfx_inspect.load(examples)[0].to_json()) == ["payload"]


@pytest.mark.parametrize("name", ["..", "../outside", "/etc", "a\\b", "a\0", 7])
def test_unsafe_split_names_are_refused(tmp_path, name):
    write(tmp_path / "outside/data", [{"name": "outside"}])
    with pytest.raises(tfx_inspect.InspectError, match="has a split named"):
        tfx_inspect.load(artifact(tmp_path / "inside", ["Split-train/a"], [name]))


def test_mistakes_name_their_cause(tmp_path):
    from tfx.components import CsvExampleGen

    unrun = CsvExampleGen(input_base=str(tmp_path))
    for source, message in (
        (unrun, "Run CsvExampleGen first"),
        (unrun.outputs["examples"], "Run CsvExampleGen first"),
        (standard.Schema(), "of type Schema"),
        (artifact(tmp_path / "gone"), "does not exist"),
        (artifact(tmp_path, splits=["train"]), "no folder Split-train"),
        (artifact(tmp_path, custom_split_pattern="train/*"), "must be a JSON dict"),
        (artifact(tmp_path, custom_split_pattern='{"a": "x/*"}'), "no file that matches"),
        (artifact(tmp_path, custom_split_pattern='{"a": 1}'), "no file that matches"),
    ):
        with pytest.raises(tfx_inspect.InspectError, match=message):
            tfx_inspect.load(source)
