"""What a dataset says of the rows that it shows, and how errors and warnings reach the user."""

import warnings

import pytest

import tfx_inspect
from tests.report.html.data import trips, write_splits
from tests.writing import write


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return tfx_inspect.load(write_splits(tmp_path_factory.mktemp("trips"), trips()))


@pytest.mark.parametrize(
    "choose, words",
    [
        (lambda data: data, "the first in each split"),
        (lambda data: data["eval"], "from the start, in 'eval'"),
        (lambda data: data.head(), "the first 5"),
        (lambda data: data.head(500), "only 200 of the first 500"),
        (lambda data: data[-5:], "the last 5"),
        (lambda data: data[10:20:3], "positions 10 to 19 in steps of 3"),
        (lambda data: data[5:5], "an empty slice"),
        (lambda data: data.sample(8, seed=2), "a random sample of 8 (seed 2)"),
        (lambda data: data.sample(8).head(2), "the first 2 of a random sample of 8 (seed 0)"),
        (lambda data: data.head(9).where("tip > 3"), "the matches in the first 9"),
        (lambda data: data[1998:2002]["eval"], "part of positions 1,998 to 2,001, in 'eval'"),
    ],
)
def test_a_dataset_says_which_rows_it_shows(data, choose, words):
    for text in choose(data)._repr_mimebundle_().values():
        assert f"Records: {words}." in text.replace("&#39;", "'")


def test_show_prints_a_record_outside_a_notebook(data, capsys):
    tfx_inspect.show(data["all"].select("fare")[0])
    printed = capsys.readouterr().out
    assert "record 0 of" in printed and "fare" in printed and "payment" not in printed


@pytest.mark.parametrize(
    "read",
    [
        list,
        len,
        lambda data: data.to_pandas(),
        lambda data: data.sample(2),
        tfx_inspect.Dataset.head,
    ],
)
def test_a_warning_points_at_the_users_line_and_gives_a_next_step(tmp_path, read):
    path = write(tmp_path / "data", [{"n": n} for n in range(3)])
    path.write_bytes(path.read_bytes()[:-2])
    with pytest.warns(tfx_inspect.InspectWarning, match="tfx-inspect repair") as caught:
        read(tfx_inspect.load(path, on_error="skip"))
    assert {warning.filename for warning in caught} == {__file__}


def test_a_mistyped_label_is_flagged_before_the_scan(tmp_path, monkeypatch):
    monkeypatch.setattr("tfx_inspect.first_look.presample._MAX_FILES", 1)
    for name in "ab":
        write(tmp_path / name, [{"label": 1}])
    monkeypatch.setattr(
        "tfx_inspect.findings.measuring.run_pass", lambda *_: pytest.fail("It scanned.")
    )
    with warnings.catch_warnings(), pytest.raises(UserWarning, match="Did you mean 'label'"):
        warnings.simplefilter("error")
        tfx_inspect.inspect(tmp_path, label="lable")
