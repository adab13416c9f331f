"""Token ids: recognition, padding, text and `bad-tokens`."""

import io
import json
import random

import numpy as np
import pytest

import tfx_inspect
from tests.checks.blaming import blamed, findings, one, only, sentences
from tests.writing import write

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *(f"w{n}" for n in range(496))]
LENGTHS = [5 + n % 28 for n in range(200)]


def sequences(seed=0):
    rng = random.Random(seed)
    return [[2, *(rng.randrange(4, 500) for _ in range(n - 2)), 3] for n in LENGTHS]


def padded(pad=0, left=False):
    def filled(ids, value):
        rest = [value] * (32 - len(ids))
        return rest + ids if left else ids + rest

    return [
        {"input_ids": filled(ids, pad), "attention_mask": filled([1] * len(ids), 0)}
        for ids in sequences()
    ]


def with_vocabulary(folder, records, lines=WORDS, name="vocab.txt"):
    write(folder / "data.tfrecord", records)
    (folder / name).write_text("".join(f"{line}\n" for line in lines))
    return folder


def features(folder, **options):
    return {f.name: f for f in tfx_inspect.inspect(folder, **options).contents.features}


@pytest.mark.parametrize(("pad", "left"), [(0, False), (1, False), (499, True)])
def test_lengths_leave_out_the_padding(tmp_path, pad, left):
    path = write(tmp_path / "data", padded(pad, left))
    stats = features(path)["input_ids"].splits["all"]
    assert (stats.measured.minimum, stats.measured.maximum) == (5, 32)
    assert stats.measured.mean == pytest.approx(np.mean(LENGTHS))
    assert stats.figures["Padding"] == f"{1 - np.mean(LENGTHS) / 32:.1%}"
    assert stats.figures["Fill all 32"] == f"{LENGTHS.count(32) / 200:.1%}"
    assert findings(path) == []


def test_padding_with_the_closing_token_is_no_fault(tmp_path):
    assert findings(write(tmp_path / "data", padded(pad=3))) == []


@pytest.mark.parametrize("form", ["{}", "{}\t-1.5", "{} 12", "12 {}", "{}\r"])
def test_line_n_is_id_n(tmp_path, form):
    with_vocabulary(tmp_path, padded(), map(form.format, WORDS), "vocab_text")
    text = tfx_inspect.load(tmp_path)[0].text("input_ids")
    assert text == " ".join(WORDS[id_] for id_ in sequences()[0])
    assert findings(tmp_path) == []


def test_our_own_vocabulary_keeps_its_offset(tmp_path):
    texts = write(tmp_path / "texts/a", [{"text": "the cat saw the dog"}])
    vocabulary = tfx_inspect.vocabulary(texts, "text")
    vocabulary.save(tmp_path / "words.txt")
    path = write(tmp_path / "ids/a", [{"x": [*vocabulary.encode("the dog saw a cat"), 0, 0]}])
    data = tfx_inspect.load(path, tokens={"x": tmp_path / "words.txt"})
    assert data[0].text("x") == "the dog saw [UNK] cat"


def word_tokenizer(folder, texts):
    library = pytest.importorskip("tokenizers")
    words = ["[UNK]", *{word for text in texts for word in text.split()}]
    model = {
        "type": "WordLevel",
        "vocab": {w: n for n, w in enumerate(words)},
        "unk_token": "[UNK]",
    }
    settings = dict.fromkeys(["truncation", "padding", "normalizer", "post_processor"])
    settings |= {"version": "1.0", "added_tokens": [], "model": model}
    settings |= {"pre_tokenizer": {"type": "WhitespaceSplit"}}
    settings |= {"decoder": {"type": "WordPiece", "prefix": "##", "cleanup": False}}
    (folder / "tokenizer.json").write_text(json.dumps(settings))
    tokenizer = library.Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    return lambda text: list(map(int, tokenizer.encode(text).ids))


def trained_sentencepiece(folder, texts):
    library, model = pytest.importorskip("sentencepiece"), io.BytesIO()
    library.SentencePieceTrainer.train(
        sentence_iterator=iter(texts), model_writer=model, vocab_size=300, minloglevel=2
    )
    (folder / "spiece.model").write_bytes(model.getvalue())
    return library.SentencePieceProcessor(model_proto=model.getvalue()).encode


@pytest.mark.parametrize("train", [word_tokenizer, trained_sentencepiece])
def test_a_librarys_vocabulary_gives_the_text_back(tmp_path, train):
    texts = sentences(30)
    encode = train(tmp_path, texts)
    write(tmp_path / "data.tfrecord", [{"tokens": encode(text)} for text in texts])
    assert [record.text("tokens") for record in tfx_inspect.load(tmp_path)] == texts
    assert findings(tmp_path) == []


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda r: r["input_ids"].__setitem__(1, 500), "beyond the 500 tokens of vocab.txt"),
        (lambda r: r["input_ids"].__setitem__(1, -1), ": -1"),
        (lambda r: r.update(attention_mask=[1] * 32), "keeps padding"),
        (lambda r: r.update(attention_mask=[1, 1] + [0] * 30), "hides tokens"),
        (lambda r: r.update(input_ids=[0] * 32, attention_mask=[0] * 32), "is all padding"),
    ],
)
def test_bad_tokens(tmp_path, change, words):
    records = padded()
    change(records[61])
    assert words in only(with_vocabulary(tmp_path, records), "bad-tokens").message
    assert blamed(tmp_path, "bad-tokens") == {"all": [61]}


def test_a_mask_that_is_all_ones_in_every_record(tmp_path):
    records = [record | {"attention_mask": [1] * 32} for record in padded()]
    finding = one(write(tmp_path / "data", records), "bad-tokens")
    assert finding.count == sum(length < 31 for length in LENGTHS)


def test_a_sequence_named_label_is_no_class_label(tmp_path):
    records = [{"label": ids + [-100] * (32 - len(ids))} for ids in sequences()]
    report = tfx_inspect.inspect(with_vocabulary(tmp_path, records))
    assert (report.contents.label, report.findings) == (None, [])
    assert "A guess" in report.contents.features[0].layout


def test_other_lists_of_integers_are_not_tokens(tmp_path):
    rng = random.Random(0)
    records = [
        {
            "movie_ids": rng.choices(range(5000), k=20),
            "labels": sorted(rng.sample(range(500), 6)),
            "token_type_ids": [0] * n + [1] * (32 - n),
            "source": rng.choices(range(30), k=40),
            "token_positions": rng.sample(range(128), 20),
        }
        for n in LENGTHS
    ]
    path = write(tmp_path / "data", records)
    assert {feature.role for feature in features(path).values()} == {"number"}
    assert features(path, tokens={"movie_ids": True})["movie_ids"].role == "tokens"
    assert features(write(path, padded()), tokens={"input_ids": None})["input_ids"].role == "number"


def test_a_vocabulary_that_the_records_contradict(tmp_path):
    records = [{"token_ids": ids, "token_text": [f"x{n}" for n in ids]} for ids in sequences()]
    with_vocabulary(tmp_path, records)
    assert "not the vocabulary" in only(tmp_path, "unused-companion").message
    assert tfx_inspect.load(tmp_path)[0].text("token_ids") == " ".join(records[0]["token_text"])
    only(tmp_path, "bad-tokens", tokens={"token_ids": tmp_path / "vocab.txt"})


@pytest.mark.parametrize(
    ("name", "content"),
    [("vocab.txt", b"a\nb\n"), ("vocab.txt", b"\xff"), ("tokenizer.json", b"{")],
)
def test_a_found_vocabulary_that_is_no_use_is_a_note(tmp_path, name, content):
    write(tmp_path / "data.tfrecord", padded())
    (tmp_path / name).write_bytes(content)
    assert name in only(tmp_path, "unused-companion").message
    with pytest.raises(tfx_inspect.InspectError, match="no vocabulary"):
        tfx_inspect.load(tmp_path)[0].text("input_ids")


def test_records_that_are_named_like_a_vocabulary_are_read(tmp_path):
    write(tmp_path / "vocab_quiz", [{"n": 1}])
    write(tmp_path / "other", [{"n": 2}])
    assert len(tfx_inspect.load(tmp_path)) == 2


@pytest.mark.parametrize(
    ("tokens", "words"),
    [({"input_id": True}, "Did you mean"), ({"input_ids": "gone"}, "no file"), ("v", "by feature")],
)
def test_a_wrong_option_is_refused(tmp_path, tokens, words):
    with pytest.raises(tfx_inspect.InspectError, match=words):
        tfx_inspect.load(write(tmp_path / "data", padded()), tokens=tokens)


def test_redaction_leaves_out_the_text(tmp_path):
    with_vocabulary(tmp_path, padded(), [*WORDS[:4], *(f"zqx{n}" for n in range(496))])
    assert "zqx" in tfx_inspect.inspect(tmp_path).to_json()
    assert "zqx" not in tfx_inspect.inspect(tmp_path, redact="input_ids").to_json()


def test_labels_that_are_mostly_ignored(tmp_path):
    records = [{"labels": [-100] * (32 - len(ids)) + ids} for ids in sequences()]
    stats = features(write(tmp_path / "data", records))["labels"].splits["all"]
    assert stats.measured.mean == pytest.approx(np.mean(LENGTHS))
