"""Stored reports that fuzzing broke: each is refused clearly, or else renders."""

import os
import re

import pytest

import tfx_inspect
from tests.writing import write


def reopened(tmp_path, pattern, replacement):
    data = write(tmp_path / "data", [{"x": n / 2} for n in range(9)])
    text, changes = re.subn(pattern, replacement, tfx_inspect.inspect(data).to_json())
    assert changes
    (tmp_path / "report.json").write_text(text)
    return tfx_inspect.inspect(tmp_path / "report.json")


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (r'"absent":0', '"absent":' + "9" * 400),
        (r'"mean":2.0', '"mean":1e999'),
        (r'"quantiles":\[.*?\]', '"quantiles":[]'),
    ],
    ids=["huge", "infinite", "no quantiles"],
)
def test_impossible_figures_are_refused(tmp_path, pattern, replacement):
    with pytest.raises(tfx_inspect.InspectError, match="not a whole tfx-inspect report"):
        reopened(tmp_path, pattern, replacement)


def test_a_split_with_no_count_prints(tmp_path):
    assert "all 0" in repr(reopened(tmp_path, r'"records":9', '"records":null'))


def test_a_file_name_that_is_not_utf8_renders(tmp_path):
    try:
        path = write(tmp_path / os.fsdecode(b"caf\xe9.tfrecord"), [{"x": 1}])
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    tfx_inspect.inspect(path).save(tmp_path / "report.html")
    assert "udce9.tfrecord" in (tmp_path / "report.html").read_text(encoding="utf-8")
