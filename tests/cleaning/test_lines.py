"""Each printed line runs, and drops or changes the records of its finding and no others."""

import json
import random
import re
import shlex
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfx_inspect
from tests.checks.blaming import one, saved, sentences, table
from tests.checks.faults import BOX, FAULTS, pictures, planted
from tests.writing import write
from tfx_inspect.cli import main


def dropped_by(line, **names):
    """The lines of reasons.jsonl. It works in the current folder."""
    for folder in ("cleaned", "cleaned-rejected"):
        shutil.rmtree(folder, ignore_errors=True)
    if line.startswith("tfx-inspect "):
        assert main(shlex.split(line)[1:]) == 0
    else:
        eval(line, {"tfx_inspect": tfx_inspect, **names})
    return list(map(json.loads, Path("cleaned-rejected/reasons.jsonl").read_text().splitlines()))


def changes():
    log = Path("cleaned-rejected/changes.jsonl")
    return list(map(json.loads, log.read_text().splitlines())) if log.exists() else []


def places(reasons):
    return {(each["split"], each["index"]) for each in reasons}


@settings(max_examples=12)
@given(st.data())
@pytest.mark.slow
def test_on_any_data(tmp_path_factory, data):
    make = data.draw(st.sampled_from(list(FAULTS)))
    faults = data.draw(st.lists(st.sampled_from(FAULTS[make]), min_size=2, max_size=5))
    rng, folder = random.Random(data.draw(st.integers(0, 99))), tmp_path_factory.mktemp("data")
    splits = {name: make(60, seed) for seed, name in enumerate(("train", "val", "test"))}
    for name, records in splits.items():
        for _, change in faults:
            fresh = [n for n, r in enumerate(make(60, [*splits].index(name))) if r == records[n]]
            records = planted(records, change, set(rng.sample(fresh, rng.randrange(3))))
        splits[name] = [*records, *rng.sample(splits["train"], rng.randrange(4))]
    paths = {name: str(write(folder / name / "data", records)) for name, records in splits.items()}
    source = data.draw(st.sampled_from([str(folder), paths, [str(folder / n) for n in splits]]))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("out"))
        lined = [finding for finding in tfx_inspect.inspect(source).findings if finding.clean]
        # The other remedies change a whole feature, or no record.
        lined = [f for f in lined if re.search("drop them|gaps|spelling|mend", f.remedy)]
        assert lined
        for finding in lined:
            own = [record.address for record in tfx_inspect.load(source).flagged(finding)]
            touched = places([*dropped_by(finding.clean), *changes()])
            assert touched == {(a.split, a.index) for a in own}, finding
            assert len(own) == finding.count or len(finding.features) > 1 or finding.details


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path("data")


def test_boxes_that_only_need_clipping_stay(here):
    records = planted(pictures(60), lambda r, n: r | {f"{BOX}ymax": 1.05}, set(range(20, 32)))
    records[7][f"{BOX}xmin"] = 0.9
    inverted, overhanging = tfx_inspect.inspect(write(here, records)).findings[:2]
    assert places(dropped_by(inverted.clean)) == {("all", 7)}
    assert places(dropped_by(overhanging.clean)) == {("all", n) for n in range(20, 32)}


def test_an_overlap_is_of_one_split(here):
    train = table(1000)
    for name, records in {"train": [], "val": train[:30], "test": train[50:60]}.items():
        write(here / name / "data", [*records, *(table(300, len(name)) if records else train)])
    lines = {f.split: f.clean for f in tfx_inspect.inspect(here).findings}
    assert places(dropped_by(lines["test"])) == {("test", n) for n in range(10)}
    assert places(dropped_by(lines["val"])) == {("val", n) for n in range(30)}


def test_email_addresses_are_not_phone_numbers(here):
    texts = sentences(200)
    texts[3], texts[9] = f"{texts[3]} ann@example.org", f"{texts[9]} +44 20 7946 0958"
    data = tfx_inspect.load(write(here, [{"text": text} for text in texts]))
    found = {
        f.problem: f
        for f in tfx_inspect.inspect(data, severity={"personal-data": "warning"}).findings
    }
    for problem, index in (("email", 3), ("phone", 9)):
        assert [record.address.index for record in data.flagged(found[problem])] == [index]
        assert places(dropped_by(found[problem].clean)) == {("all", index)}


def test_a_reason_names_the_features_of_its_own_record(here):
    records = [dict.fromkeys("abc", float(n)) for n in range(100)]
    for n, names in enumerate(["a", "b", "c", "ac"]):
        records[n] |= dict.fromkeys(names, float("nan"))
    reasons = dropped_by(f"tfx-inspect clean {write(here, records)} -o cleaned --drop non-finite")
    assert [each["detail"] for each in reasons] == ["a", "b", "c", "a, c"]


def test_a_line_spells_out_a_layout_and_a_spec(here):
    records = [{"pixels": random.Random(n).randbytes(48 - (n == 5))} for n in range(40)]
    layout = {"pixels": {"shape": [4, 4, 3], "dtype": "uint8"}}
    line = one(write(here, records), "image-size-mismatch", images=layout).clean
    assert places(dropped_by(line)) == {("all", 5)}
    tf = pytest.importorskip("tensorflow")
    write(here, [{"x": [1.5] * (1 + (n == 8))} for n in range(40)])
    line = one(here, "spec-mismatch", spec={"x": tf.io.FixedLenFeature([], tf.float32)}).clean
    assert places(dropped_by(line)) == {("all", 8)}


def test_clean_drops_what_check_said_and_no_more(here):
    train = [record | {"order_id": n} for n, record in enumerate(table(3000))]
    again = [record | {"order_id": 5000 + n} for n, record in enumerate(train[:200])]
    finding = one(write(here, [*train, *again, *train[900:1000]]), "duplicates")
    assert places(dropped_by(finding.clean)) == {("all", n) for n in range(3000, 3300)}
    assert finding.count == 300


def test_a_bare_code_drops_only_faults(here):
    rng = random.Random(0)
    coarse = [{name: rng.randrange(6) for name in "abcd"} for _ in range(1000)]
    saved(here, coarse[:700], coarse[700:])
    notes = {f.code: f for f in tfx_inspect.inspect(here).findings}
    assert [(f.severity, f.clean) for f in notes.values()] == [("info", None)] * 2
    with pytest.warns(tfx_inspect.InspectWarning, match="To drop them too, name .*/by-chance"):
        result = tfx_inspect.clean(here, dry_run=True, drop=list(notes))
    assert result.dropped == {"split-overlap": 0, "duplicates": 0}
    for code, note in notes.items():
        result = tfx_inspect.clean(here, dry_run=True, drop=f"{code}/by-chance")
        assert result.dropped == {code: note.count}


def test_a_record_keeps_one_sound_copy(here):
    texts = sentences(300)
    train = [record | {"text": text} for record, text in zip(table(300), texts, strict=True)]
    train += [train[0] | {"age": 50}, train[1] | {"text": texts[1].upper()}]
    held_out = [*({"text": text, "amount": 1.5} for text in sentences(50, 1)), dict(train[2])]
    for n in range(3):
        train[n]["amount"] = float("nan")
    codes = ["duplicates", "near-duplicates", "split-overlap", "non-finite"]
    result = tfx_inspect.clean(
        saved(here, train, held_out), dry_run=True, drop=codes, identity="text"
    )
    assert result.dropped == dict.fromkeys(codes, 0) | {"non-finite": 3}


@pytest.mark.parametrize(
    ("selector", "words"),
    [
        ("duplicates/bychance", "Did you mean 'by-chance'"),
        ("split-overlap@evl", "Did you mean 'eval'"),
        ("non-finite:ammount", "Did you mean 'amount'"),
        ("missing-values/never", "blames no records"),
    ],
)
def test_a_wrong_selector_is_refused(here, selector, words):
    with pytest.raises(tfx_inspect.InspectError, match=words):
        tfx_inspect.clean(saved(here, table(50), table(50, 1)), dry_run=True, drop=selector)


@pytest.mark.parametrize("stored", [False, True])
def test_ignoring_a_name_that_the_data_lacks_says_so(here, stored):
    write(here, table(100))
    tfx_inspect.inspect(here).save("report.json")
    with pytest.warns(tfx_inspect.InspectWarning, match="matched nothing.*Did you mean 'amount'"):
        report = tfx_inspect.inspect("report.json" if stored else here, ignore="outlier:amont")
    assert not report.contents.left_out and "matched nothing" in repr(report)
