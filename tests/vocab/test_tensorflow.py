import random
import sys
from collections import namedtuple

import numpy as np
import pandas as pd
import pytest

from tests.writing import write
from tfx_inspect import InspectError, Vocabulary, load, vocabulary

tf = pytest.importorskip("tensorflow")
Dataset = tf.data.Dataset

ROWS = [("The cat, the hat", 1, "f", 30), ("A CAT", 0, "m", 41), ("", 1, "f", 7)]
COUNTS = {"cat": 2, "the": 2, "a": 1, "hat": 1}


@pytest.fixture
def from_csv(tmp_path):
    path = tmp_path / "people.csv"
    pd.DataFrame(ROWS, columns=["text", "target", "gender", "age"]).to_csv(path, index=False)

    def make(**options):
        return tf.data.experimental.make_csv_dataset(str(path), 2, label_name="target", **options)

    return make


def vocabulary_of(*tokens):
    return vocabulary(pd.DataFrame({"text": tokens}), "text")


def applied(vocab, dataset):
    return [
        element["text"].tolist() for element in vocab.apply(dataset, "text").as_numpy_iterator()
    ]


def test_a_csv_dataset_is_counted_and_only_its_text_changes(from_csv):
    batched = from_csv(num_epochs=1, shuffle=False)
    for dataset in (batched, batched.unbatch(), batched.map(lambda features, _: features)):
        assert vocabulary(dataset, "text").counts == COUNTS
    vocab = vocabulary(batched, "text")
    result = vocab.apply(batched, "text")
    assert result.element_spec[0]["text"].shape.rank == 2
    (features, label), (last, _) = result.as_numpy_iterator()
    assert features["text"].tolist() == [[3, 2, 3, 5], [4, 2, 0, 0]]
    assert list(features) == ["text", "gender", "age"]
    assert (features["gender"].tolist(), features["age"].tolist()) == ([b"f", b"m"], [30, 41])
    assert (label.tolist(), last["text"].shape) == ([1, 0], (1, 0))
    single, _ = next(iter(vocab.apply(batched.unbatch(), "text")))
    assert vocab.decode(single["text"]) == ["the", "cat", "the", "hat"]
    for name in ("txet", "age", "target"):
        for call in (vocabulary, vocab.apply):
            with pytest.raises(InspectError, match="text columns are 'text', 'gender'"):
                call(batched, name)
    with pytest.raises(InspectError, match="dicts of features"):
        vocabulary(Dataset.from_tensor_slices(["a"]), "text")


def test_an_endless_dataset_is_refused_however_it_is_wrapped(from_csv):
    endless, finite = from_csv(), from_csv(num_epochs=1)
    hidden = endless.unbatch().filter(lambda features, label: True)
    for dataset in (
        endless,
        from_csv(shuffle=False, ignore_errors=True, num_parallel_reads=2),
        hidden.batch(2).prefetch(1),
        hidden.take(-1),
        finite.unbatch().concatenate(hidden),
        Dataset.zip((hidden.map(lambda features, _: features), Dataset.counter())),
        Dataset.sample_from_datasets([hidden, finite.unbatch()]),
        Dataset.range(2).interleave(lambda _: finite.repeat()),
    ):
        with pytest.raises(InspectError, match="num_epochs=1"):
            vocabulary(dataset, "text")
    ordered = from_csv(shuffle=False).unbatch()
    for dataset in (
        ordered.take(3),
        Dataset.zip((finite.unbatch().map(lambda features, _: features), Dataset.counter())),
        Dataset.sample_from_datasets([finite, finite.take(0)]),
        Dataset.range(1).flat_map(lambda _: ordered.take(3)),
    ):
        assert vocabulary(dataset, "text").counts == COUNTS


def awkward_texts():
    chance = random.Random(0)
    pieces = [text.encode() for text in "aAΣΣσΟİIıẞǅ .'\0\u0301ʰ\u0345क्िम_9²\ufeff\ufffd"]
    pieces += [b"\xff", b"\xc3", b"\xe2\x82", b"\xed\xa0\x80", b"\xf0\x9f", b"\xc0\xaf", b"\x85"]
    texts = [b"".join(chance.choices(pieces, k=chance.randrange(9))) for _ in range(4000)]
    named = ["नमस्ते दुनिया", "Crème BRÛLÉE e\u0301", "İSTANBUL ılık", "ΟΔΟΣ ΟΔΟΣ.Α Σ", "", " "]
    # Every code point, in a place where its role and its lower case both show.
    points = [chr(p) for p in range(sys.maxunicode + 1) if not 0xD800 <= p < 0xE000]
    wide = ["".join(points[at : at + 64]) for at in range(0, len(points), 64)]
    wide += [f"A{c}Σ AΣ{c}" for c in points[:0x3000]]
    return texts + [text.encode() for text in named + wide]


@pytest.mark.filterwarnings("ignore::tfx_inspect.InspectWarning")
@pytest.mark.parametrize("lowercase", [True, False])
def test_the_graph_gives_the_same_ids_as_encode(lowercase):
    texts = awkward_texts()
    dataset = Dataset.from_tensor_slices({"text": tf.constant(texts)})
    vocab = vocabulary(pd.DataFrame({"text": ["plain"] * 200 + texts}), "text", lowercase=lowercase)
    expected = [vocab.encode(text) for text in texts]
    assert not any(1 in ids for ids in expected)  # Unknown tokens would hide a difference.
    rows = [row for batch in applied(vocab, dataset.batch(512)) for row in batch]
    assert [[number for number in row if number] for row in rows] == expected
    assert applied(vocab, dataset.take(200)) == expected[:200]
    assert b"PyFunc" not in vocab.apply(dataset, "text")._as_serialized_graph().numpy()


@pytest.mark.parametrize("tokenizer", [None, str.split])
def test_lists_and_other_structures(tmp_path, tokenizer):
    path = write(tmp_path / "data", [{"text": ["a b", "a"]}, {"id": 1}, {"text": "b a z"}])
    vocab = vocabulary(path, "text", size=2, tokenizer=tokenizer)
    ragged = Dataset.from_tensors({"text": tf.ragged.constant([["a b", "a"], [], ["b a z"]])})
    lists = load(path).to_tf_dataset()
    padded = [[[2, 3, 2], [0, 0, 0], [3, 2, 1]]]
    assert applied(vocab, lists) == [[2, 3, 2], [], [3, 2, 1]]
    assert applied(vocab, lists.batch(3)) == applied(vocab, ragged) == padded
    for dataset in (lists, ragged):
        assert vocabulary(dataset, "text", size=2).counts == vocab.counts
    assert applied(vocab, Dataset.from_tensors({"text": [["a b"], ["z"]]})) == [[[2, 3], [1, 0]]]
    assert applied(vocab, Dataset.from_tensors({"text": [["a", "b"]]})) == [[[[2], [3]]]]
    assert applied(vocab, Dataset.from_tensors({"text": tf.constant([], tf.string)})) == [[]]
    Item = namedtuple("Item", "features label weight")
    [item] = vocab.apply(Dataset.from_tensors(Item({"text": "b"}, 1, 0.5)), "text")
    assert (item.features["text"].numpy(), item.label, item.weight) == ([3], 1, 0.5)


def test_the_saved_file_gives_the_same_ids_in_keras_and_tf_lookup(tmp_path):
    path = str(tmp_path / "vocab.txt")
    vocabulary_of("the the crème नमस्ते 7").save(path)
    text = "नमस्ते the unseen crème 7"
    expected = Vocabulary.load(path).encode(text)
    assert expected == [5, 2, 1, 4, 3]

    layer = tf.keras.layers.TextVectorization(vocabulary=path, standardize=None)
    assert np.array(layer([text])).tolist() == [expected]
    assert layer.vocabulary_size() == len(Vocabulary.load(path))
    index = tf.lookup.TextFileIndex
    lines = tf.lookup.TextFileInitializer(
        path, tf.string, index.WHOLE_LINE, tf.int64, index.LINE_NUMBER, value_index_offset=2
    )
    table = tf.lookup.StaticHashTable(lines, default_value=1)
    assert table.lookup(tf.constant(text.split())).numpy().tolist() == expected
