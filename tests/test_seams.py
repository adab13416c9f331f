"""The members that docs/architecture.md shows work once they are put in their lists."""

import json
import sys
import uuid
from dataclasses import replace
from types import ModuleType

import pytest

import tfx_inspect
from tests.manual import blocks, run_page
from tests.writing import example, write
from tfx_inspect.checks.registry import CODES
from tfx_inspect.cli import main
from tfx_inspect.formats.registry import FORMATS
from tfx_inspect.roles.registry import ROLES

KEYS = [uuid.uuid5(uuid.NAMESPACE_OID, str(n)) if n % 10 else uuid.UUID(int=0) for n in range(60)]
AGES = [{7: -4, 31: -1}.get(n, 20 + n) for n in range(60)]
RECORDS = [{"age": age, "owner": key.bytes} for age, key in zip(AGES, KEYS, strict=True)]


@pytest.fixture
def members(monkeypatch):
    page = "docs/architecture.md"
    names = run_page(page)
    module = ModuleType("tfx_inspect.checks.catalog.negative_age")
    exec(blocks(page, "python")[-1], vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    added = [(FORMATS, names["HexLines"]()), (ROLES, names["Uuids"]), (CODES, "negative-age")]
    for members, member in added:
        members.append(member)
    yield
    for members, _ in added:
        members.pop()


@pytest.fixture
def printed(capsys):
    def run(*arguments):
        main(list(map(str, arguments)))
        return capsys.readouterr().out

    return run


def test_a_format(members, tmp_path, printed):
    lines = [example(record).hex() for record in RECORDS]
    (path := tmp_path / "data.hex").write_text("\n".join(["#hex", *lines]) + "\n")
    data = tfx_inspect.load(path)
    assert data.to_pandas()["age"].tolist() == AGES
    assert data[7].address.offset == path.read_text().index(lines[7])
    assert tfx_inspect.verify(path).records == 60
    report, twin = (tfx_inspect.inspect(p) for p in (path, write(tmp_path / "twin", RECORDS)))
    ours, theirs = (
        [replace(feature.splits["all"], extremes=None) for feature in each.contents.features]
        for each in (report, twin)
    )
    assert ours == theirs
    assert [row.cells for row in report.contents.rows] == [r.cells for r in twin.contents.rows]
    assert json.loads(printed("count", path, "--json")) == {"all": 60}


def test_a_role(members, tmp_path, printed):
    path = write(tmp_path / "data", RECORDS)
    report = tfx_inspect.inspect(path)
    report.save(tmp_path / "report.json")
    owner = tfx_inspect.inspect(tmp_path / "report.json").contents.features[1]
    assert (owner.role, owner.splits["all"].figures) == ("uuid", {"Nil": "6"})
    assert str(KEYS[1]) in report.to_html() and '["Nil","6"]' in report.to_html()
    assert str(KEYS[1]) in printed("head", path)
    assert ["Nil", "6"] in map(str.split, printed("stats", path, "--features=owner").splitlines())
    assert "record['owner'] = tf.io.decode_raw(record['owner'], tf.uint8)" in printed("spec", path)


def test_a_check(members, tmp_path, printed):
    path = write(tmp_path / "data", RECORDS)
    report = tfx_inspect.inspect(path, ignore="outlier")
    [finding] = report.findings
    assert ("negative-age", "found") in [(check.code, check.status) for check in report.checks]
    assert (finding.code, finding.severity) == ("negative-age", "warning")
    assert [record.index for record in finding.records] == [7, 31]
    assert "as low as -4." in finding.message
    assert tfx_inspect.inspect(path, ignore=["outlier", "negative-age:age"]).findings == []
    assert tfx_inspect.load(path).flagged(finding).to_pandas()["age"].tolist() == [-4, -1]
    assert "-4" not in tfx_inspect.inspect(path, ignore="outlier", redact=True).findings[0].message
    assert "A form saved -1" in printed("explain", "negative-age")
