"""The members that docs/architecture.md shows work once they are put in their lists."""

import json
import uuid
from dataclasses import replace

import pytest

import tfx_inspect
from tests.manual import run_page
from tests.writing import example, write
from tfx_inspect.checks.registry import CHECKS
from tfx_inspect.cli import main
from tfx_inspect.findings.checking import run_checks
from tfx_inspect.findings.measuring import scan_source
from tfx_inspect.formats.registry import FORMATS
from tfx_inspect.options.declarations import Options
from tfx_inspect.passes.selection import Selection
from tfx_inspect.passes.stream import Stream
from tfx_inspect.roles.registry import ROLES
from tfx_inspect.sources.resolve import resolve

KEYS = [uuid.uuid5(uuid.NAMESPACE_OID, str(n)) if n % 10 else uuid.UUID(int=0) for n in range(60)]
AGES = [{7: -4, 31: -1}.get(n, 20 + n) for n in range(60)]
RECORDS = [{"age": age, "owner": key.bytes} for age, key in zip(AGES, KEYS, strict=True)]


@pytest.fixture
def members():
    names = run_page("docs/architecture.md")
    added = {"HexLines": FORMATS, "Uuids": ROLES, "NEGATIVE_AGE": CHECKS}
    for name, members in added.items():
        members.append(names[name]() if members is FORMATS else names[name])
    yield names
    for members in added.values():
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


def test_a_kind(members, tmp_path, printed):
    path = write(tmp_path / "data", RECORDS)
    report = tfx_inspect.inspect(path)
    report.save(tmp_path / "report.json")
    owner = tfx_inspect.inspect(tmp_path / "report.json").contents.features[1]
    assert (owner.role, owner.splits["all"].figures) == ("uuid", {"Nil": "6"})
    assert str(KEYS[1]) in report.to_html() and '["Nil","6"]' in report.to_html()
    assert str(KEYS[1]) in printed("head", path)
    assert ["Nil", "6"] in map(str.split, printed("stats", path, "--features=owner").splitlines())
    assert "record['owner'] = tf.io.decode_raw(record['owner'], tf.uint8)" in printed("spec", path)


def test_a_check(members, tmp_path):
    path = write(tmp_path / "data", RECORDS)
    report = tfx_inspect.inspect(path, ignore="outlier")
    [finding] = report.findings
    assert ("negative-age", "found") in [(check.code, check.status) for check in report.checks]
    assert (finding.code, finding.severity) == ("negative-age", "warning")
    assert [record.index for record in finding.records] == [7]
    assert tfx_inspect.inspect(path, ignore=["outlier", "negative-age:age"]).findings == []
    [draft], _ = run_checks(scan_source(resolve(path), Options()), [members["NEGATIVE_AGE"]])
    [blamed] = Stream(Selection(resolve(path)).filtered(draft.mask)).batches()
    assert blamed.ids.tolist() == [7, 31]
