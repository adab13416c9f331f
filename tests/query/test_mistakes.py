"""A filter that is written as in pandas or C gets the SQL that was meant."""

import numpy as np
import pandas as pd
import pytest

import tfx_inspect
from tests.writing import write
from tfx_inspect import InspectError, InspectWarning

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "fare": RNG.integers(0, 200, 300),
        "tips": RNG.integers(0, 3, 300),
        "payment": RNG.choice(["Cash", "Credit Card", "a & b"], 300),
        "company": RNG.choice(["Blue", "Sun", None], 300),
        "score": RNG.choice([0.5, 1.5, np.nan], 300),
        "group": 1,
    }
)
fare, tips, payment, company, score, _ = (FRAME[name] for name in FRAME)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trips")
    records = [{k: v for k, v in row.items() if pd.notna(v)} for row in FRAME.to_dict("records")]
    for record in records[::2]:  # The others keep their gap.
        record |= {"score": record.get("score", np.nan), "stops": ["a", "b"]}
    write(folder / "Split-train" / "a", records[:200])
    write(folder / "Split-eval" / "a", records[200:])
    return tfx_inspect.load(folder)


MEANT = {
    "(fare > 100) & (tips > 0)": (fare > 100) & (tips > 0),
    "fare > 100 & tips > 0": (fare > 100) & (tips > 0),
    "fare > 100 & tips == 1": (fare > 100) & (tips == 1),
    "fare > 100 | tips == 1": (fare > 100) | (tips == 1),
    "score.isna()": score.isna(),
    "score.notna() & (tips > 0)": score.notna() & (tips > 0),
    "~(score > 1)": ~(score > 1),
    "~company.isin(['Sun']) & ~(abs(tips) > 1)": ~company.isin(["Sun"]) & ~(tips > 1),
    "fare == 100 | tips == 0": (fare == 100) | (tips == 0),
    "fare > 100 && payment = 'a & b'": (fare > 100) & (payment == "a & b"),
    "fare > 100 || tips > 1": (fare > 100) | (tips > 1),
    "(fare > 100) || (tips > 1)": (fare > 100) | (tips > 1),
    "~(fare > 100)": ~(fare > 100),
    "!(fare > 100) && tips != 0": ~(fare > 100) & (tips != 0),
    "10 < fare <= 20": (fare > 10) & (fare <= 20),
    "WHERE fare > 100": fare > 100,
    "payment = Cash": payment == "Cash",
    'payment == "Cash"': payment == "Cash",
    "payment = Credit Card and tips > 0": (payment == "Credit Card") & (tips > 0),
    "company.isna()": company.isna(),
    "company.notnull() & (fare < 5)": company.notna() & (fare < 5),
    "company == None": company.isna(),
    "company is not None": company.notna(),
    "tips.isin([1, 2])": tips.isin([1, 2]),
    "fare.between(10, 20)": fare.between(10, 20),
    "payment.str.contains('C.r')": payment.str.contains("C.r"),
    "payment.str.startswith('Cr')": payment.str.startswith("Cr"),
    "(df['fare'] > 100) & (df.tips > 0)": (fare > 100) & (tips > 0),
}


@pytest.mark.parametrize("written", MEANT)
def test_the_offered_filter_picks_what_pandas_does(data, written):
    with pytest.raises(InspectError, match="Did you mean this") as refusal:
        len(data.where(written))
    assert len(data.where(str(refusal.value).splitlines()[1])) == MEANT[written].sum()


def test_queries_rules_and_options_get_the_same(data):
    with pytest.raises(InspectError, match=r"where \(fare > 1\) and \(tips > 0\)"):
        data.sql("select count(*) from records where (fare > 1) & (tips > 0)")
    with pytest.raises(InspectError, match="0 <= fare and fare < 5"):
        tfx_inspect.inspect(data, rules=["0 <= fare < 5"])
    with pytest.raises(InspectError, match="this.\n  fare > 5"):
        tfx_inspect.inspect(data, where="where fare > 5")


@pytest.mark.parametrize(
    ("written", "told"),
    [
        ("fare = tipz", "Did you mean 'tips'"),
        ("payment || company = 'x' and fair > 1", "Did you mean 'fare'"),
        ("fare & 1 = 0 and fair > 1", "Did you mean 'fare'"),
        ("stops[0] = 'a'", r"The first item is \[1\]"),
        ("'payment' == 'Cash'", 'write "payment"'),
        ("group == 1", 'in double quotes: "group"'),
        ("split == 'eval'", "Did you mean _split"),
        ("stops == 'a'", "`'a' in stops`"),
        ("max(stops) > 'a'", r"list_max\(stops\)"),
        ("abs(payment) > 1", r"abs\(VARCHAR\)"),
    ],
)
def test_other_mistakes_keep_their_own_short_message(data, written, told):
    with pytest.raises(InspectError, match=told) as refusal:
        len(data.where(written))
    assert len(str(refusal.value).splitlines()) <= 3


@pytest.mark.parametrize("start", ["", "payment = 'Plzeň' and ", "tips > 0 and " * 20])
def test_the_caret_stands_under_the_mistake(data, start):
    with pytest.raises(InspectError) as refusal:
        data.where(f"{start}fair > 1")
    *_, line, caret = str(refusal.value).splitlines()
    assert line[caret.index("^") :].startswith("fair")


@pytest.mark.parametrize("written", ["_split = 'test'", "fare > 1 and _split in ('test', 'Eval')"])
def test_a_filter_for_a_split_that_is_not_there_is_refused(data, written):
    with pytest.raises(InspectError, match="There is no split 'test'. The splits are"):
        data.where(written)


def test_other_uses_of_such_a_split_warn_and_go_on(data):
    for written, count in (("_split != 'evl'", 300), ("_split in ('eval', 'evl')", 100)):
        with pytest.warns(InspectWarning, match="no split 'evl'. Did you mean 'eval'"):
            assert len(data.where(written)) == count
    with pytest.warns(InspectWarning, match="no split 'test'"):
        assert data.sql("select fare from records where _split = 'test'").empty
    assert len(data["train"].where("_split = 'eval'")) == 0


def test_sql_that_only_looks_like_a_slip_runs(data):
    assert (
        len(data.where("(fare > 100) = (fare & 1 = 0)")) == ((fare > 100) == (fare % 2 == 0)).sum()
    )
    assert len(data.where("payment != 'fare' and 1 = 1")) == 300
