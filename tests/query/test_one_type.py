"""A feature has one type in a dataset, whichever of its records are read."""

import json

import pyarrow as pa
import pytest

import tfx_inspect
from tests.writing import write
from tfx_inspect import load
from tfx_inspect.cli import main

CAT = "'cat' in labels"


@pytest.fixture(params=["early", "late"])
def pets(request, tmp_path):
    """Only record 9 has a list, which the first look sees if it is early. 0, 9 and 10 are cats."""
    if request.param == "late":
        request.getfixturevalue("short_first_look")
    write(tmp_path / "Split-train/a", [{"id": 0, "labels": "cat"}, {"id": 1, "labels": "bobcat"}])
    write(tmp_path / "Split-train/b", [{"id": 9, "labels": ["cat", "dog"]}])
    write(tmp_path / "Split-eval/a", [{"id": 11, "labels": "bobcat"}, {"id": 10, "labels": "cat"}])
    return tmp_path


def ids(data):
    return [record["id"] for record in data]


@pytest.mark.parametrize(
    ("read", "expected"),
    [
        (lambda data: ids(data["eval"].where(CAT)), [10]),
        (lambda data: len(data.where(CAT)["eval"]), 1),
        (lambda data: ids(data.where(CAT).head(2)), [0, 9]),
        (lambda data: data.where(CAT)[1]["id"], 9),
        (lambda data: len(data.head(2).where(CAT)), 1),
        (lambda data: len(data.where("id != 9").where(CAT)), 2),
        (lambda data: "bobcat" in repr(data.where(CAT)), False),
        (lambda data: len(next(data.where(CAT).batches(9, shuffle=True))["id"]), 3),
        (lambda data: len(data["eval"].sql(f"select id from records where {CAT}")), 1),
        (lambda data: len(data.where("id != 9").sql(f"select id from records where {CAT}")), 2),
        (lambda data: data.sql(f"select id from records where {CAT} limit 2").id.tolist(), [0, 9]),
        (lambda data: tfx_inspect.inspect(data["eval"], where=CAT).splits, {"eval": 1}),
        (lambda data: len(data["eval"].flagged("rule-violation", rules=[CAT])), 1),
        (lambda data: len(data.where("id != 9").flagged("rule-violation", rules=[CAT])), 2),
    ],
)
def test_in_the_library(pets, read, expected):
    assert read(load(pets)) == expected


def test_in_commands(pets, capsys, tmp_path_factory):
    def run(*arguments):
        main([arguments[0], str(pets), *arguments[1:], "--split", "eval"])
        return capsys.readouterr().out

    assert json.loads(run("head", "--where", CAT, "--json"))["id"] == 10
    assert json.loads(run("count", "--where", CAT, "--json")) == {"eval": 1}
    assert json.loads(run("sql", f"select id from records where {CAT}", "--json")) == {"id": 10}
    assert "1 record" in run("check", "--rule", CAT).partition("is false for")[2][:12]
    run("clean", "--where", CAT, "-o", str(kept := tmp_path_factory.mktemp("out") / "kept"))
    assert ids(load(kept)) == [10]


def test_a_split_gives_the_columns_of_the_dataset(tmp_path):
    write(tmp_path / "Split-train/a", [{"labels": ["cat", "dog"], "age": 3, "label": 1}])
    write(tmp_path / "Split-eval/a", [{"labels": "bobcat", "age": None}])
    table = load(tmp_path)["eval"].to_arrow()
    assert table.to_pylist() == [{"age": None, "labels": ["bobcat"]}]
    assert table.schema.field("age").type == pa.int64()


@pytest.mark.usefixtures("short_first_look")
def test_a_plain_comparison_does_not_wait_for_the_other_records(tmp_path, monkeypatch):
    write(tmp_path / "a", [{"fare": 5.0, "firm": "A"}])
    write(tmp_path / "b", [{"fare": 6.0, "firm": "B"}])
    monkeypatch.setattr("tfx_inspect.query.known.run_pass", lambda _: pytest.fail("a whole pass"))
    data = load(tmp_path)
    assert len(data.where("fare > 1 and firm = 'A' and firm like '%A'").head(1)) == 1
    assert len(data.sql("select firm from records where fare > 1 limit 1")) == 1
