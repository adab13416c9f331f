"""With redaction, the description of a filter holds no value."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfx_inspect
from tests.writing import write
from tfx_inspect.exploring.conditions import literal
from tfx_inspect.expressions.literals import without_literals


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("shop not in ?", "shop not in …"),
        ("age >= 7 and pay::double < 1.5e3", "age >= … and pay::double < …"),
        ("""\"it's" = 'Smithers' or "x 2" = $1""", """\"it's" = … or "x 2" = …"""),
        (r"a = e'\'Smithers' or a = $x$Smithers$x$", "a = … or a = …"),
        ("a /* Smithers /* and */ Burns */ > 1 -- Smithers", "a > …"),
        ("é.lower() in ('a', 'b')", "é.lower() in (…, …)"),
        ("{Smithers: 1}.Smithers = a", "{…: …}.… = a"),
        ("ill = true and paid is not true", "ill = … and paid is not true"),
        ("shop = 'Smithers", "…"),
    ],
)
def test_only_names_and_operators_stay(expression, expected):
    assert without_literals(expression) == expected


@given(st.lists(st.text("'\"\\$-/*?é\n S1", max_size=8), min_size=2, max_size=2))
def test_the_result_does_not_depend_on_the_values(values):
    assert without_literals("a = {} or b = {}".format(*map(literal, values))) == "a = … or b = …"


@pytest.mark.parametrize("narrow", [lambda data: data, lambda data: data.head(5)])
def test_a_redacted_report_has_no_bound_value(tmp_path, narrow):
    data = tfx_inspect.load(write(tmp_path / "data", [{"shop": f"s{n}"} for n in range(9)]))
    data = narrow(data.where("shop not in ?", ["O'Neil", "Smithers"]))
    assert "Smithers" in repr(tfx_inspect.inspect(data))
    report = tfx_inspect.inspect(data, redact=True)
    report.save(tmp_path / "report.json")
    for text in ((tmp_path / "report.json").read_text(), report.to_html(), repr(report)):
        assert "shop not in" in text and "Smithers" not in text and "Neil" not in text
