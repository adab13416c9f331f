import shutil
from pathlib import Path

import pandas as pd
import pytest

from tests.writing import write
from tfx_inspect import InspectError, InspectWarning, Vocabulary, vocabulary

# Never change these files: they are what users of the first release have saved.
FIRST_FORMAT = Path(__file__).parents[1] / "fixtures/vocabulary-v1"


@pytest.fixture
def saved(tmp_path):
    return shutil.copytree(FIRST_FORMAT, tmp_path / "saved") / "vocab.txt"


@pytest.mark.filterwarnings("error")
def test_the_first_format_opens_with_its_settings():
    vocab = Vocabulary.load(FIRST_FORMAT / "vocab.txt")
    assert vocab.counts == {"Köln": 3, "the": 2, "नमस्ते": 1}
    assert (vocab.lowercase, vocab.splits) == (False, ("train",))
    assert vocab.encode("नमस्ते, the Köln köln") == [4, 3, 2, 1]


def test_saving_writes_that_format(tmp_path):
    write(tmp_path / "Split-train/a", [{"text": "the Köln Köln Köln the नमस्ते"}])
    vocabulary(tmp_path, "text", lowercase=False).save(tmp_path / "new/vocab.txt")
    written, expected = (
        {file.name: file.read_bytes() for file in folder.iterdir()}
        for folder in (tmp_path / "new", FIRST_FORMAT)
    )
    assert written == expected


def test_a_tokenizer_must_be_given_again(tmp_path):
    def split(text):
        return text.split("|")

    texts = pd.DataFrame({"text": ["a b|\u2028|\t|a b"]})
    vocabulary(texts, "text", tokenizer=split).save(tmp_path / "v")
    assert Vocabulary.load(tmp_path / "v", split).encode("A B|\t|\u2028") == [2, 3, 4]
    without = Vocabulary.load(tmp_path / "v")
    assert without.decode([2]) == ["a b"]
    with pytest.raises(InspectError, match="tokenizer="):
        without.encode("a b")


def test_a_failed_save_changes_nothing(saved):
    before = {file: file.read_bytes() for file in saved.parent.iterdir()}
    lines = vocabulary(pd.DataFrame({"text": ["a\nb"]}), "text", tokenizer=list)
    with pytest.raises(InspectError, match="line breaks"):
        lines.save(saved)
    for path in (saved.parent, saved / "below", "gs://bucket/vocab.txt"):
        with pytest.raises(InspectError, match="Cannot"):
            Vocabulary.load(saved).save(path)
    assert {file: file.read_bytes() for file in saved.parent.iterdir()} == before


def test_an_edited_or_lone_list_opens_with_a_warning(saved):
    saved.write_bytes(b"the\r\nnew\r\n")
    with pytest.warns(InspectWarning, match="has changed"):
        assert Vocabulary.load(saved).counts == {"the": 2, "new": 0}
    Path(f"{saved}.info.json").unlink()
    with pytest.warns(InspectWarning, match="is missing"):
        assert Vocabulary.load(saved).encode("NEW the") == [3, 2]


@pytest.mark.parametrize(
    ("suffix", "content", "message"),
    [
        ("", b"a\na\n", "more than once"),
        ("", b"a\n\nb\n", "an empty line"),
        ("", b"\xff", "not UTF-8"),
        (".info.json", b'{"format_version": 2}', "Upgrade"),
        (".info.json", b'{"format_version": 1}', "damaged"),
        (".info.json", b"[", "damaged"),
        (".info.json", b"[]", "damaged"),
    ],
)
def test_a_bad_file_is_refused(saved, suffix, content, message):
    Path(f"{saved}{suffix}").write_bytes(content)
    with pytest.raises(InspectError, match=message):
        Vocabulary.load(saved)
