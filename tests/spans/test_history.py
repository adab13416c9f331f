"""`history` in the library and the terminal."""

import pytest

import tfx_inspect
from tests.spans.days import day, saved


@pytest.fixture(scope="module")
def broken(month, tmp_path_factory):
    """The month, and three more days. From the second, a city has another name."""
    root = tmp_path_factory.mktemp("broken")
    days = {21: day(21), **{n: day(n).replace("Pune", "Poona") for n in (22, 23)}}
    return [month / "reports", *(saved(f, root / f"span-{n}.parquet") for n, f in days.items())]


def test_the_most_troubled_feature_is_first_with_where_it_began(broken):
    history = tfx_inspect.history(broken)
    spans, worst = history.timeline.spans, history.timeline.features[0]
    assert (worst.feature, worst.troubled, worst.began) == ("city", [22, 23], 22)
    assert [span.level for span in spans[-3:]] == ["ok", "warning", "warning"]
    frame = history.to_pandas()
    assert frame[frame.figure == "records"].value.tolist() == [len(day(n)) for n in range(24)]
    shares = [0] * 22 + [(day(n).city == "Pune").mean() for n in (22, 23)]
    assert frame[frame.feature == "city"].value.tolist() == pytest.approx(shares)
    usual = frame[(frame.feature == "miles") & frame.low.notna()]
    assert len(usual) == 23 and usual.value.between(usual.low, usual.high).all()


def test_the_command(cli, broken, tmp_path):
    result = cli("history", *broken, "-o", "h.html")
    assert result.status == 0 and "'Poona'" in (tmp_path / "h.html").read_text()
    assert result.row("city")[-3:] == ["2", "spans", "span-22"]
    quiet = cli("history", *broken, "--ignore", "baseline-drift:city", "--json").json
    assert [span["level"] for span in quiet["spans"][-2:]] == ["ok", "ok"]


def test_a_known_change_passes_in_the_history_too(cli, broken):
    cli("check", broken[2], "--baseline", broken[0], "--known", "k.json", "--update-known")
    assert cli("history", *broken, "--known", "k.json", "--json").json["spans"][-1]["level"] == "ok"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["spans/span-1"], "two spans or more"),
        (["nowhere"], "nowhere"),
        (["reports", "-o", "h.json"], "ends in .html"),
    ],
)
def test_refusals(cli, month, arguments, words):
    result = cli("history", month / arguments[0], *arguments[1:])
    assert result.status == 2 and words in result.err
