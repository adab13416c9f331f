"""Each remedy loses no more than it must, ends its finding, and has nothing to do a second time."""

import math
import random
import shlex
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import tfx_inspect
from tests.checks.blaming import one, saved, sharded, table
from tests.checks.faults import planted
from tests.writing import write
from tfx_inspect import InspectError, InspectWarning
from tfx_inspect.cli import main

SOME = {3, 50, 700}


def with_value(name, value, places=SOME, records=None):
    def change(record, n):
        return record | {name: value(record, n) if callable(value) else value}

    records = records or table(1000, classes=3)
    return planted(records, change, places or range(len(records)))


def everywhere(name, value):
    return with_value(name, value, places=None)


def series():
    hours = pd.date_range("2020-01-01", periods=900, freq="60min").astype(str)
    records = [
        {"time": hour, "label": r["weight"]} for hour, r in zip(hours, table(900), strict=True)
    ]
    return [*records[:500], records[499] | {"label": 1.0}, *records[500:]]


def prices(text):
    return everywhere("price", lambda r, n: text if n in SOME else f"{r['weight']:.2f}")


# The data, the finding, the options of the check, and what the fix then does.
CASES = {
    "a marker": (with_value("amount", -999.0), "missing-marker", {}, {"changed": {"amount": 3}}),
    "two markers": (
        with_value("city", "?", {9}, with_value("city", "N/A")),
        "missing-marker", {}, {"changed": {"city": 4}},
    ),
    "a limit": (
        with_value("amount", 3.4028235e38), "missing-marker", {}, {"changed": {"amount": 3}},
    ),
    "a marker in the label": (
        with_value("label", lambda r, n: "?" if n in SOME else f"c{r['label']}", None),
        "missing-marker", {}, {"dropped": {"missing-marker": 3}},
    ),
    "NaN": (with_value("amount", math.nan), "non-finite", {}, {"changed": {"amount": 3}}),
    "all NaN": (everywhere("x", math.nan), "non-finite", {}, {"removed": {"x": 1000}}),
    "NaN in a list": (
        everywhere("v", lambda r, n: [math.nan if n in SOME else r["amount"], 1.0]),
        "non-finite", {}, {"dropped": {"non-finite": 3}},
    ),
    "an outlier": (with_value("age", 9000), "outlier", {}, {"changed": {"age": 3}}),
    "a rule": (
        with_value("age", 150), "rule-violation", {"rules": "age < 120"}, {"changed": {"age": 3}},
    ),
    "a rule about gaps": (
        with_value("age", None), "rule-violation", {"rules": "age is not null"},
        {"dropped": {"rule-violation": 3}},
    ),
    "spellings": (
        everywhere('a "b" c', lambda r, n: "O'NEIL " if n in SOME else "O'Neil" * (n % 2) or "x"),
        "category-variants", {}, {"changed": {'a "b" c': 3}},
    ),
    "spellings in lists": (
        everywhere("item", lambda r, n: ["RED" if n in SOME else "red", r["city"]]),
        "category-variants", {}, {"changed": {"item": 3}},
    ),
    "numbers as text": (prices("ask"), "numbers-as-text", {}, {"changed": {"price": 1000}}),
    "inf as text": (prices("inf"), "numbers-as-text", {}, {"changed": {"price": 1000}}),
    "a word among codes": (
        everywhere("zone", lambda r, n: "?!" if n in SOME else f"{n % 400:05}"),
        "numbers-as-text", {}, {"changed": {"zone": 3}},
    ),
    "mixed kinds": (with_value("amount", 50), "mixed-kinds", {}, {"changed": {"amount": 3}}),
    "a leak": (
        everywhere("select", lambda r, n: r["label"] * 2), "label-leak", {},
        {"removed": {"select": 1000}},
    ),
    "always empty": (everywhere("x", None), "missing-values", {}, {"removed": {"x": 1000}}),
    "a constant": (everywhere("x", "NO"), "constant", {}, {"removed": {"x": 1000}}),
    "sorted": (sorted(table(1000), key=lambda r: r["label"]), "unshuffled", {}, {}),
    "uneven shards": ([table(n, n) for n in (900, 12, 9, 11)], "uneven-shards", {}, {}),
    "shared keys": (
        (everywhere("user", lambda r, n: n // 4), with_value("user", 7, None, table(200, 1, 3))),
        "split-overlap", {"key_features": "user"}, {},
    ),
    "a missing class": ((table(1000, classes=3), table(200, 1)), "class-missing", {}, {}),
    "labels from 1": (
        everywhere("label", lambda r, n: r["label"] + 1), "label-out-of-range", {},
        {"changed": {"label": 1000}},
    ),
    "signed labels": (
        everywhere("label", lambda r, n: random.Random(n).choice([1.0, -1.0]) if n else -1.0),
        "label-out-of-range", {}, {"changed": None},
    ),
    "a repeated hour": (series(), "repeated-time", {}, {"dropped": {"repeated-time": 1}}),
}  # fmt: skip


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stored(data):
    if isinstance(data, tuple):
        return saved(Path("data"), *data)
    return sharded(Path("data"), data if isinstance(data[0], list) else [data])


def content(folder):
    return [(record.address.split, record.serialized) for record in tfx_inspect.load(folder)]


@pytest.mark.parametrize("name", CASES)
def test_a_remedy(name, capsys):
    records, code, options, wanted = CASES[name]
    finding = one(data := stored(records), code, **options)
    assert main(shlex.split(finding.clean)[1:]) == 0

    result = tfx_inspect.clean(data, "fixed", fix=code, **options)
    assert content("fixed") == content("cleaned")
    assert +Counter(result.dropped) == wanted.get("dropped", {})
    assert result.removed == wanted.get("removed", {})
    assert wanted.get("changed", {}) in (result.changed, None)
    left = tfx_inspect.inspect("fixed", **options).findings
    assert [each.message for each in left if each.code == code or each.at_least("warning")] == []

    assert tfx_inspect.clean("fixed", "again", fix=code, **options).fixes == {}
    assert content("again") == content("fixed")

    capsys.readouterr()
    flags = [word.replace("--drop", "--fix") for word in shlex.split(finding.clean)[1:]]
    main([*flags[:2], *flags[4:], "--dry-run", *(["--fix", code] * ("--fix" not in flags))])
    Path("fixes.toml").write_text(capsys.readouterr().out.partition("config file:\n")[2])
    keys = {name: value for name, value in options.items() if name != "rules"}
    tfx_inspect.clean(data, "configured", config="fixes.toml", **keys)
    assert content("configured") == content("fixed")


def test_gaps_and_chance_repeats_have_no_remedy():
    rng = random.Random(0)
    records = [{name: rng.randrange(6) for name in "abcd"} for _ in range(1000)]
    data = stored(with_value("a", None, records=records))
    assert [(f.code, f.clean) for f in tfx_inspect.inspect(data).findings] == [
        ("duplicates", None),
        ("missing-values", None),
    ]
    result = tfx_inspect.clean(data, "out", fix=["duplicates", "missing-values"])
    assert result.fixes == {} and content("out") == content(data)
    with pytest.warns(InspectWarning, match="no remedy"):
        assert tfx_inspect.clean(data, fix="missing-values:a", dry_run=True).dropped == {}


def test_fixes_of_one_feature_go_together():
    records = with_value("price", "N/A", {1, 2}, prices("ask"))
    tfx_inspect.clean(stored(records), "out", fix="numbers-as-text,missing-marker")
    wanted = pd.to_numeric(pd.DataFrame(records)["price"], errors="coerce").astype("float32")
    pd.testing.assert_series_equal(tfx_inspect.load("out").to_pandas()["price"], wanted)


def test_cells_that_say_something_do_not_become_gaps():
    def priced(form):
        return stored(everywhere("price", lambda r, n: "0" if n % 12 else form.format(n % 7 + 0.5)))

    tfx_inspect.clean(priced("${}"), "out", fix="numbers-as-text")
    found = tfx_inspect.load("out").to_pandas()["price"]
    assert found[::12].tolist() == pytest.approx([n % 7 + 0.5 for n in range(0, 1000, 12)])
    finding = one(priced("1,00{:.0f}"), "numbers-as-text")
    assert (finding.problem, finding.clean) == ("with-units", None)


def test_numbers_that_float32_would_blur_stay_text():
    data = stored(everywhere("at", lambda r, n: f"{1_700_000_000 + n % 700}.25"))
    assert one(data, "numbers-as-text").clean is None


def test_a_rule_that_is_not_fixed_still_drops():
    data = stored(with_value("age", 150, {1, 2}, with_value("amount", -5.0)))
    rules = ["age < 120", "amount > 0"]
    result = tfx_inspect.clean(data, rules=rules, fix="rule-violation:age", dry_run=True)
    assert (result.changed, result.dropped) == ({"age": 2}, {"rule-violation": 3})


def test_an_unlabelled_split_is_not_pooled():
    saved(Path("data"), table(1000, classes=3), table(200, 1))
    write(Path("data/test/data"), with_value("label", None, None, table(200, 2)))
    assert one("data", "class-missing").clean is None
    with pytest.warns(InspectWarning, match="no remedy that clean can apply"):
        assert tfx_inspect.clean("data", fix="class-missing", dry_run=True).fixes == {}


def test_redaction_hides_the_values_of_a_fix():
    data = stored(with_value("city", "OSLO"))
    result = tfx_inspect.clean(data, fix="category-variants", redact="city", dry_run=True)
    assert result.changed == {"city": 3} and "slo" not in f"{result} {result.to_dict()}".lower()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"fix": "missing-markers"}, "Did you mean 'missing-marker'"),
        ({"fix": "missing-marker:amont"}, "Did you mean 'amount'"),
        ({"fix": "split-drift"}, "blames no records"),
        ({"fix": "missing-marker@eval"}, "alike in every split"),
        ({"fix": "missing-marker", "set": {"amount": "1"}}, "Both set and fix"),
        ({"drop": "label-leak"}, "To drop the feature, name it in fix="),
    ],
)
def test_refusals(arguments, words):
    records = with_value("amount", -999.0)
    with pytest.raises(InspectError, match=words):
        tfx_inspect.clean(stored((records, records[:200])), "out", **arguments)


@pytest.mark.parametrize(
    "times",
    [
        sorted(random.Random(0).choices(range(3000), k=900)),  # Events.
        [n // 2 for n in range(900)],  # Two series side by side.
    ],
)
def test_times_that_may_well_repeat(times):
    data = stored([r | {"time": time} for r, time in zip(table(900), times, strict=True)])
    assert tfx_inspect.inspect(data).findings == []
