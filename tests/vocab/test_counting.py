import csv
import io
import itertools
import unicodedata
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.writing import example, write
from tfx_inspect import DamagedDataError, InspectError, InspectWarning, load, vocabulary


def words(text):
    """The rule for tokens, from the standard library's tables and with no pattern."""

    def inside(character):
        category = unicodedata.category(character)
        return character == "_" or category == "Nd" or category[0] in "LM"

    return ["".join(run) for is_word, run in itertools.groupby(text, inside) if is_word]


def frame(*texts):
    return pd.DataFrame({"text": list(texts), "age": range(len(texts))})


@given(st.lists(st.text("aAZ_9 .'\n\0éÉİΣςΟकि्म中²Ⅻ٣\u0301ʰ😀"), max_size=8), st.booleans())
def test_counts_are_exact_and_agree_with_encode(texts, lowercase):
    texts = [*texts, *["plain"] * 9]
    each = [[word.lower() if lowercase else word for word in words(text)] for text in texts]
    counts = Counter(itertools.chain(*each))
    vocab = vocabulary(frame(*texts), "text", lowercase=lowercase)
    assert vocab.counts == counts
    assert vocab.tokens == sorted(counts, key=lambda token: (-counts[token], token))
    assert [vocab.decode(vocab.encode(text)) for text in texts] == each


def test_ids_limits_and_ties():
    texts = frame("b a c", "C b, A!", "c d", None, "")
    vocab = vocabulary(texts, "text", size=2)
    assert (vocab.tokens, vocab.counts, len(vocab)) == (["c", "a"], {"c": 3, "a": 2}, 4)
    assert vocab.encode("A b c") == vocab.encode(b"a\xffb c") == [3, 1, 2]
    assert vocab.decode([3, 1, 2, 0, 0]) == ["a", "[UNK]", "c"]
    assert "a" in vocab and "b" not in vocab
    assert vocabulary(texts, "text", min_count=2).tokens == ["c", "a", "b"]
    for call, message in [
        (lambda: vocab.decode([4]), "from 0 to 3"),
        (lambda: vocab.decode([-1]), "from 0 to 3"),
        (lambda: vocab.decode([[2]]), "one row"),
        (lambda: vocab.encode(["a"]), "one string"),
        (lambda: vocab.apply(texts, "text"), r"map\(vocab.encode\)"),
        (lambda: vocabulary(texts, "text", size=0), "size must"),
        (lambda: vocabulary(texts, "text", min_count=4), "commonest occurs 3 times"),
        (lambda: vocabulary(frame("", "?"), "text"), "has no tokens"),
        (lambda: vocabulary(texts, "text", tokenizer="words"), "must be a function"),
        (lambda: vocabulary(texts, "text", tokenizer=str.strip), "list of strings"),
    ]:
        with pytest.raises(InspectError, match=message):
            call()


def test_a_tokenizer_gets_lower_case_text_and_its_empty_tokens_are_dropped():
    vocab = vocabulary(frame("Don't  stop", "don't"), "text", tokenizer=lambda t: t.split(" "))
    assert vocab.counts == {"don't": 2, "stop": 1}
    assert vocab.encode("DON'T  go") == [2, 1]
    marked = vocabulary(frame("a [UNK]"), "text", lowercase=False, tokenizer=str.split)
    assert (marked.tokens, marked.encode("[UNK]")) == (["a"], [1])


def test_only_the_training_split_counts_unless_others_are_named(tmp_path):
    write(tmp_path / "Split-train/a.gz", [{"text": "one two"}, {"text": ["two", "x"]}], "gzip")
    write(tmp_path / "Split-eval/a", [{"text": "two three"}, {"other": 1}, {"text": None}])
    data = load(tmp_path)
    vocab = vocabulary(tmp_path, "text")
    assert (vocab.counts, vocab.splits) == ({"two": 2, "one": 1, "x": 1}, ("train",))
    assert "from 'train'" in repr(vocab)
    assert vocabulary(data["eval"], "text").tokens == ["three", "two"]
    assert vocabulary([data["train"], data["eval"]], "text").counts["two"] == 3
    assert vocabulary(data.head(1), "text").tokens == ["one", "two"]
    assert vocabulary(data["train"].to_pandas(), "text").counts == vocab.counts
    (tmp_path / "Split-train").rename(tmp_path / "Split-test")
    assert vocabulary(tmp_path, "text").counts["two"] == 3


def test_steps_late_features_and_odd_values(tmp_path):
    steps = write(tmp_path / "steps", [example({"id": 1}, {"line": ["a b", ["b", "c"]]})])
    assert vocabulary(steps, "line").counts == {"b": 2, "a": 1, "c": 1}
    late = write(tmp_path / "late", [*[{"pad": "x" * 999}] * 20_000, {"text": "at last"}])
    assert "text" not in load(late).features
    assert vocabulary(late, "text").tokens == ["at", "last"]
    with pytest.raises(InspectError, match="no column 'txet'.*'pad'"):
        vocabulary(late, "txet")
    odd = write(tmp_path / "odd", [{"text": "café"}, {"text": b"caf\xe9s"}, {"text": 5}])
    with pytest.warns(InspectWarning) as caught:
        assert vocabulary(odd, "text").tokens == ["caf", "café", "s"]
    assert ["not UTF-8" in str(warning.message) for warning in caught] == [False, True]
    with pytest.warns(InspectWarning, match="Left out 1 value"):
        assert vocabulary(frame("a", 7, b"b"), "text").tokens == ["a", "b"]
    for dtype in ("category", "string"):
        assert vocabulary(frame("a", None, "a").astype({"text": dtype}), "text").counts == {"a": 2}


def test_damage_is_never_skipped_silently(tmp_path):
    path = write(tmp_path / "data", [{"text": f"w{number}"} for number in range(5)])
    path.write_bytes(path.read_bytes().replace(b"w2", b"XX"))
    with pytest.raises(DamagedDataError):
        vocabulary(path, "text")
    with pytest.warns(InspectWarning):
        assert vocabulary(load(path, on_error="skip"), "text").tokens == ["w0", "w1", "w3", "w4"]


@pytest.mark.parametrize("kind", ["records", "frame"])
def test_a_wrong_column_lists_the_text_columns(tmp_path, kind):
    Image.new("L", (4, 4)).save(png := io.BytesIO(), "PNG")
    row = {"text": "hello", "gender": "f", "age": 3, "image": png.getvalue()}
    source = write(tmp_path / "data", [row]) if kind == "records" else pd.DataFrame([row])
    for name, cause in [("txet", "Did you mean 'text'"), ("age", "not text"), ("image", "binary")]:
        with pytest.raises(InspectError, match=cause) as caught:
            vocabulary(source, name)
        listing = str(caught.value).partition("The text columns are")[2]
        assert "'text'" in listing and "'gender'" in listing and "'age'" not in listing


def test_real_reviews(corpus, tmp_path):
    with open(corpus / "csv/imdb/imdb_small_with_labels.txt", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    expected = Counter(word.lower() for row in rows for word in words(row["text"]))
    assert vocabulary(write(tmp_path / "reviews", rows), "text").counts == expected
