"""Padding that shares a token's id, and per-token tags."""

import random

import pytest

import tfx_inspect
from tests.checks.blaming import blamed, findings
from tests.writing import write
from tfx_inspect.cli import main

WIDTH, CLS, SEP = 24, 2, 3
WORDS = [f"w{n}" for n in range(300)]


def filled(items, value, left=False):
    rest = [value] * (WIDTH - len(items))
    return rest + items if left else items + rest


def saved(folder, records, first_lines=("[PAD]", "[UNK]", "[CLS]", "[SEP]")):
    write(folder / "data.tfrecord", records)
    if first_lines:
        (folder / "vocab.txt").write_text("\n".join([*first_lines, *WORDS]))
    return folder


def told(folder, **options):
    return [f for f in findings(folder, **options) if f.code == "bad-tokens"]


def texts(unknown=0, share=0.15):
    rng = random.Random(0)
    return [
        [unknown if rng.random() < share else rng.randrange(4, 300) for _ in range(8 + n % 15)]
        for n in range(150)
    ]


def figures(folder):
    features = tfx_inspect.inspect(folder).contents.features
    return next(f for f in features if f.name == "input_ids").splits["all"].figures


@pytest.mark.parametrize("token", ["[UNK]", "UNK", "the"])
@pytest.mark.parametrize("masked", [False, True])
def test_padding_with_the_id_of_a_token(tmp_path, token, masked):
    lists = [[*ids, 9] for ids in texts()]
    records = [{"input_ids": filled(ids, 0)} for ids in lists]
    if masked:
        records = [r | {"input_mask": [int(id_ != 0) for id_ in r["input_ids"]]} for r in records]
    [finding] = told(saved(tmp_path, records, [token]))
    zeros, tokens = sum(ids.count(0) for ids in lists), sum(map(len, lists))
    assert (finding.problem, finding.severity) == ("shared-padding", "warning")
    assert f"{token!r} in vocab.txt: {zeros} of its {tokens:,} tokens" in finding.message
    assert blamed(tmp_path, "bad-tokens") == {"all": [n for n, ids in enumerate(lists) if 0 in ids]}
    assert figures(tmp_path).get("Unknown tokens") == (
        None if token == "the" else f"≈{zeros / tokens:.1%}"
    )


def test_a_mask_from_the_lengths_tells_unknown_tokens_from_padding(tmp_path):
    lists = texts()
    records = [{"input_ids": filled(i, 0), "input_mask": filled([1] * len(i), 0)} for i in lists]
    assert told(saved(tmp_path, records, ["<unk>"])) == []
    zeros, tokens = sum(ids.count(0) for ids in lists), sum(map(len, lists))
    assert figures(tmp_path)["Unknown tokens"] == f"{zeros / tokens:.1%}"
    assert figures(tmp_path)["Padding"] == f"{1 - tokens / 150 / WIDTH:.1%}"


def test_with_no_vocabulary_zeros_among_the_tokens_are_a_note(tmp_path):
    [finding] = told(saved(tmp_path, [{"input_ids": filled(ids, 0)} for ids in texts()], None))
    assert (finding.problem, finding.severity) == ("padding-inside", "info")


@pytest.mark.parametrize(
    ("lists", "first_lines"),
    [
        ([[*texts()[0], 0, 0, 0], *texts()], ["[UNK]"]),  # No padding at all.
        ([filled(ids, 0) for ids in texts(unknown=1)], ["[PAD]", "[UNK]"]),
        ([filled(ids, 1) for ids in texts(unknown=1)], ["<unk>", "<|endoftext|>"]),
        ([filled(ids, 0) for ids in texts(share=0)], ["the"]),
    ],
)
def test_padding_that_hides_no_token(tmp_path, lists, first_lines):
    assert told(saved(tmp_path, [{"input_ids": ids} for ids in lists], first_lines)) == []


def tagged(layout, filler, name="label_ids", left=False):
    """`layout` turns the tags of a record's words, and its number, into those of its tokens."""
    rng, records = random.Random(1), []
    for number, words in enumerate(texts(share=0)):
        ids, tags = [CLS, *words[:20], SEP], [rng.choice([0, 0, 0, 1, 2, 3]) for _ in words[:20]]
        records.append(
            {
                "input_ids": filled(ids, 0, left),
                "input_mask": filled([1] * len(ids), 0, left),
                name: filled(layout(tags, number), filler, left),
            }
        )
    return records


def pieces(tags, number):
    """Some tokens continue a word, and have no tag."""
    return [tag if not at or (at + number) % 3 else -100 for at, tag in enumerate(tags)]


def letters(tags, number):
    rng = random.Random(number)
    return [rng.randrange(4, 30) for _ in range(rng.randrange(3, 22))]


SOUND = {
    "ignored specials": (lambda t, n: [-100, *t, -100], -100),
    "ignored pieces": (lambda t, n: [-100, *pieces(t, n), -100], -100),
    "O on the opening alone": (lambda t, n: [0, *pieces(t, n), -100], -100),
    "O on specials": (lambda t, n: [0, *t, 0], -1),
    "own tags": (lambda t, n: [8, *(tag + 1 for tag in t), 9], 0),
    "own closing tag": (lambda t, n: [0, 0, *t[1:], 9], 0),
    "O is the padding": (lambda t, n: [0, *t, 0], 0),
    "the text's class first": (lambda t, n: [1 + n % 3, *t, 0], 0),
    "only the text's class": (lambda t, n: [n % 3], -100),
    "only the end": (lambda t, n: [-100] * (2 + n % 4) + t[1 + n % 4 :] + [0], -100),
    "another text": (letters, 0),
    "another text, ignored": (letters, -100),
}


@pytest.mark.parametrize("convention", SOUND)
def test_sound_tags_are_quiet(tmp_path, convention):
    assert told(saved(tmp_path, tagged(*SOUND[convention]))) == []


@pytest.mark.parametrize("filler", [0, -100])
def test_the_next_tokens_are_no_tags(tmp_path, filler):
    lists = [[CLS, *(4 + id_ % 26 for id_ in ids[:20]), SEP] for ids in texts(share=0)]
    records = [{"input_ids": filled(ids, 0), "labels": filled(ids[1:], filler)} for ids in lists]
    assert told(saved(tmp_path, records)) == []


FAULTY = {
    "no place for the opening": (lambda t, n: t, -1, "one place ahead"),
    "with pieces": (pieces, -100, "one place ahead"),
    "tags from 1": (lambda t, n: [tag + 1 for tag in t], 0, "one place ahead"),
    "strings": (lambda t, n: ["OABC"[tag] for tag in t], "[PAD]", "one place ahead"),
    "two places for the opening": (lambda t, n: [-100, -100, *t], -100, "one place behind"),
    "no place for pieces": (lambda t, n: [-100, *t[: -1 - n % 4]], -100, "ends before"),
}


@pytest.mark.parametrize("fault", FAULTY)
def test_tags_out_of_step(tmp_path, fault, capsys):
    *layout, words = FAULTY[fault]
    [finding] = told(saved(tmp_path, tagged(*layout)))
    assert (finding.severity, finding.count) == ("warning", 150)
    assert words in finding.message
    main(["check", str(tmp_path)])
    assert "--drop bad-tokens" not in capsys.readouterr().out


def test_where_o_is_the_padding_the_first_word_shows_the_shift(tmp_path):
    records = tagged(lambda t, n: t, 0, "ner_tags")
    [finding] = told(saved(tmp_path, records))
    assert f"at least {sum(r['ner_tags'][0] > 0 for r in records)} records" in finding.message


@pytest.mark.parametrize(("ends", "filler"), [((-100, -100), -100), ((8, 9), -1)])
def test_a_few_shifted_records_are_picked(tmp_path, ends, filler):
    def layout(tags, number):
        return [ends[0], *tags, ends[1]][number in (7, 90) :]

    assert blamed(saved(tmp_path, tagged(layout, filler)), "bad-tokens") == {"all": [7, 90]}


def test_tags_padded_on_the_other_side(tmp_path):
    right, left = (tagged(*SOUND["ignored specials"], left=side) for side in (False, True))
    assert told(saved(tmp_path, left)) == []
    mixed = [
        one | {"label_ids": other["label_ids"]} for one, other in zip(left, right, strict=True)
    ]
    assert "has tags on the padding" in told(saved(tmp_path, mixed))[0].message


def test_tags_are_shown_beside_their_tokens(tmp_path, capsys):
    records = tagged(*SOUND["ignored specials"])
    ids, tags = records[0]["input_ids"], records[0]["label_ids"]
    main(["head", str(saved(tmp_path, records)), "-n", "1", "--features", "input_ids"])
    assert f"[CLS] w{ids[1] - 4}/{tags[1]} w{ids[2] - 4}/{tags[2]}" in capsys.readouterr().out
    assert "/" not in tfx_inspect.load(tmp_path)[0].text("input_ids")
    hidden = tfx_inspect.inspect(tmp_path, redact=["label_ids"]).contents.rows
    assert not any(row.cells["input_ids"].tags for row in hidden)
