"""What `clean` and `export` write of CSV and Parquet rows: their digits and their places."""

import json
import warnings

import pandas as pd
import pytest

import tfx_inspect
from tfx_inspect.cli import main

AMOUNTS = [float(f"1234567.{cents:02}") for cents in range(100)]


@pytest.fixture
def amounts(tmp_path):
    frame = pd.DataFrame({"amount": AMOUNTS, "tip": [cents / 10 for cents in range(100)]})
    frame.to_csv(tmp_path / "a.csv", index=False)
    return tmp_path / "a.csv"


def test_tables_keep_every_digit(amounts, tmp_path):
    for name in ("b.parquet", "b.csv", "b.jsonl"):
        assert main(["export", str(amounts), "-o", str(tmp_path / name)]) == 0
    assert pd.read_parquet(tmp_path / "b.parquet")["amount"].tolist() == AMOUNTS
    lines = (tmp_path / "b.csv").read_text().splitlines()[1:]
    assert [float(line.split(",")[0]) for line in lines] == AMOUNTS
    lines = (tmp_path / "b.jsonl").read_text().splitlines()
    assert [json.loads(line)["amount"] for line in lines] == AMOUNTS


def test_examples_name_just_the_columns_that_they_round(amounts, tmp_path, capsys):
    with pytest.warns(tfx_inspect.InspectWarning, match="values of 'amount' are rounded"):
        assert tfx_inspect.clean(amounts, tmp_path / "out", drop="duplicates").kept == {"all": 100}
    main(["export", str(amounts), "-o", str(tmp_path / "a.tfrecord")])
    assert "values of 'amount' are rounded" in capsys.readouterr().err
    main(["export", str(amounts), "-o", str(tmp_path / "b.tfrecord"), "--features", "tip"])
    assert "rounded" not in capsys.readouterr().err


def test_reasons_give_a_line_and_no_byte(tmp_path):
    (tmp_path / "a.csv").write_text('a,b\n1,"x\ny"\n2\n3,y\n4,z\n5,z\n')
    pd.DataFrame({"a": [1, 3, 4, 5]}).to_parquet(tmp_path / "a.parquet")
    for name, expected in (("csv", [(2, None, 5), (1, None, 4)]), ("parquet", [(1, None, None)])):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tfx_inspect.clean(
                tmp_path / f"a.{name}", tmp_path / name, drop="ragged-row", where="a != 3"
            )
        lines = map(
            json.loads, (tmp_path / f"{name}-rejected/reasons.jsonl").read_text().splitlines()
        )
        assert [(line["index"], line["offset"], line.get("line")) for line in lines] == expected
