"""A filter or rule picks the same records at any time and on any machine."""

import os
import subprocess
import sys

import pandas as pd
import pytest

import tfx_inspect
from tests.writing import write
from tfx_inspect import InspectError, load

TIME = 1_700_000_000


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return write(tmp_path_factory.mktemp("times") / "data", [{"t": TIME, "localtime": 1}])


def test_times_are_in_utc_and_the_gregorian_calendar(path):
    time = pd.Timestamp(TIME, unit="s")
    where = f"hour(to_timestamp(t)) = {time.hour} and year(to_timestamp(t)) = {time.year}"
    command = [sys.executable, "-m", "tfx_inspect", "count", str(path), "--where", where, "--json"]
    bangkok = os.environ | {"TZ": "Asia/Bangkok", "LC_ALL": "th_TH.UTF-8"}
    result = subprocess.run(command, env=bangkok, capture_output=True, text=True, check=True)
    assert result.stdout.replace(" ", "").strip() == '{"all":1}'


@pytest.mark.parametrize(
    "value",
    [
        "now()",
        "main.NOW()",
        "current_date",
        "current_timestamp",
        "localtimestamp",
        "current_localtime()",
        "today()",
        "pg_postmaster_start_time()",
        "age(to_timestamp(t))",
        "uuid()",
        "[random() for v in [1]]",
        "current_setting('memory_limit')",
        "version()",
        "(select 1 from range(9) using sample 1)",
        "(select 1 from range(9) tablesample 10%)",
        "(select count(*) from duckdb_memory())",
    ],
)
def test_whatever_varies_is_refused(path, value):
    with pytest.raises(InspectError, match="filter cannot .* each read"):
        load(path).where(f"{value} is not null")
    with pytest.raises(InspectError, match="rule cannot .* each read"):
        tfx_inspect.inspect(path, rules=[f"{value} is not null"])


@pytest.mark.parametrize(
    "expression",
    [
        "localtime = 1",
        "'now()' != ''",
        "age(to_timestamp(t), to_timestamp(0)) > interval 1 day",
        "date_trunc('day', to_timestamp(t)) + interval 1 day > '2023-11-14'",
        "t % 2 in (from range(2))",
        "if(t > 0, true, error('negative'))",
    ],
)
def test_lookalikes_run(path, expression):
    assert len(load(path).where(expression)) == 1
