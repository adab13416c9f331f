"""Copies that differ in a row id, in spelling or in encoding."""

import io
import uuid

import pytest
from PIL import Image

import tfx_inspect
from tests.checks.blaming import blamed, findings, one, only, saved, sentences, table
from tests.pictures import encoded, photo


@pytest.mark.parametrize(
    "row_id",
    [
        lambda at: {"row_id": at * 7},
        lambda at: {"source": f"scans/{at}.jpg"},
        lambda at: {"created_at": 1_700_000_000 + 3 * at},
        lambda at: {"k": str(uuid.uuid5(uuid.NAMESPACE_OID, str(at)))},
    ],
)
def test_copies_are_seen_past_a_row_id(tmp_path, row_id):
    records = table()
    records += records[:40]
    records = [record | row_id(at) for at, record in enumerate(records)]
    finding = only(saved(tmp_path, records), "duplicates")
    assert (finding.severity, finding.count) == ("warning", 40)
    assert f"but for {next(iter(row_id(0)))!r}" in finding.message


def test_identity_names_what_is_compared(tmp_path):
    train, held_out = table(), table(500, seed=1)
    held_out[9] |= {name: train[4][name] for name in ("amount", "weight", "label")}
    folder = saved(tmp_path, train, held_out)
    assert findings(folder) == []
    finding = only(folder, "split-overlap", identity=["amount", "weight"])
    assert [record.index for record in finding.records] == [9]
    with pytest.raises(tfx_inspect.InspectError, match="Did you mean 'amount'"):
        findings(folder, identity="amont")


def test_a_split_that_is_all_in_training_comes_first(tmp_path):
    train = table()
    train[3]["amount"] = float("nan")
    found = findings(saved(tmp_path, sorted(train, key=lambda r: r["label"]), train[100:400]))
    assert [finding.code for finding in found][0] == "split-overlap"
    assert {"non-finite", "unshuffled"} < {finding.code for finding in found}


def edited(text):
    return text.replace(text.split()[30], "other", 1)


@pytest.mark.parametrize("change", [str.upper, lambda text: text.replace(" ", "  "), edited])
def test_texts_that_are_nearly_the_same(tmp_path, change):
    train, held_out = sentences(400), sentences(100, seed=1)
    train[300], held_out[20] = change(train[5]), change(train[6])
    folder = saved(tmp_path, *([{"text": text} for text in texts] for texts in (train, held_out)))
    assert [record.index for record in one(folder, "near-duplicates").records] == [5, 300]
    assert blamed(folder, "near-duplicates") == {"train": [300]}
    assert blamed(folder, "near-overlap") == {"eval": [20]}


def test_in_large_data_an_edit_takes_deep_and_the_verdict_says_so(tmp_path, short_first_look):
    texts = sentences(400)
    texts[300], texts[350] = edited(texts[5]), texts[6].title()
    folder = saved(tmp_path, [{"text": text} for text in texts])
    (folder / "train/more").write_bytes(b"")
    assert blamed(folder, "near-duplicates") == {"train": [350]}
    assert "only with deep=True" in " ".join(str(tfx_inspect.inspect(folder)).split())
    assert blamed(folder, "near-duplicates", deep=True) == {"train": [300, 350]}


def test_texts_from_a_template_are_no_copies(tmp_path):
    [template] = sentences(1)
    assert findings(saved(tmp_path, [{"text": f"{template} {n}"} for n in range(200)])) == []


@pytest.mark.parametrize(("size", "quality"), [((96, 64), 60), ((72, 48), 90), ((192, 128), 90)])
def test_an_image_that_was_saved_again(tmp_path, size, quality):
    train, held_out = (
        [encoded(photo(64, 96, seed=seed), quality=95) for seed in seeds]
        for seeds in (range(60), range(60, 80))
    )
    again = io.BytesIO()
    Image.open(io.BytesIO(train[7])).resize(size).save(again, "JPEG", quality=quality)
    held_out[11] = again.getvalue()
    folder = saved(tmp_path, *([{"image": file} for file in files] for files in (train, held_out)))
    assert [record.index for record in one(folder, "near-overlap").records] == [7, 11]
    assert blamed(folder, "near-overlap") == {"eval": [11]}


@pytest.mark.parametrize(
    "variants",
    [
        ("-15", "15", "1.5", "1,5", "+15", "15-", "−15", "15%", "$15", "€15", "£15", "<15", ">15"),
        ("C", "C++", "C#", "C-", "C*"),
        ("-5 to 3", "5 to -3"),
        ("a != b", "a = b", "a / b", "a × b"),
        ("fine :)", "fine :(", "fine 😀", "fine 😡"),
    ],
)
@pytest.mark.parametrize("rest", ["degrees at the summit", " ".join(sentences(1, seed=9))])
def test_signs_and_symbols_are_content(tmp_path, variants, rest):
    texts = [*sentences(200), *(f"It said {each} {rest}" for each in variants)]
    texts += [f"IT SAID,  {variants[0]} {rest}!"]
    assert blamed(saved(tmp_path, [{"text": text} for text in texts]), "near-duplicates") == {
        "train": [len(texts) - 1]
    }


def test_an_edit_before_a_symbol_is_still_small(tmp_path):
    texts = [f"{text}<br />Rated 7/10" for text in sentences(200)]
    texts += [f"Another {texts[9].partition(' ')[2]}"]
    folder = saved(tmp_path, [{"text": text} for text in texts])
    assert blamed(folder, "near-duplicates") == {"train": [200]}
