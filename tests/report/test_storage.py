import json
import math
import pickle
from pathlib import Path

import pytest

import tfx_inspect
from tests.pictures import encoded, photo
from tests.writing import write
from tfx_inspect.findings.measuring import scan_source
from tfx_inspect.options.declarations import Options
from tfx_inspect.report.build import build_contents
from tfx_inspect.results import migrations
from tfx_inspect.sources.resolve import resolve

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def report(tmp_path):
    records = [
        {"n": 2**62 + n, "x": math.nan if n == 3 else n / 4, "s": "é\x1b"} for n in range(30)
    ]
    return tfx_inspect.inspect(write(tmp_path / "data.tfrecord", records))


def is_within(stored, opened):
    """Whether all that was stored is in what was opened, which may have more."""
    if isinstance(stored, dict):
        return all(key in opened and is_within(value, opened[key]) for key, value in stored.items())
    if isinstance(stored, list):
        return len(stored) == len(opened) and all(map(is_within, stored, opened))
    return stored == opened


@pytest.mark.parametrize("version", range(1, migrations.format_version() + 1))
def test_every_format_version_opens_whole(version):
    path = FIXTURES / f"report-v{version}.json"
    stored, report = json.loads(path.read_text()), tfx_inspect.inspect(path)
    assert stored.pop("format_version") == version
    assert is_within(stored, json.loads(report.to_json()))
    assert {"corrupt-record", "non-finite"} <= {finding.code for finding in report.findings}
    assert "data:image/" in report.to_html()
    assert "non-finite" in repr(report)


def test_a_saved_report_opens_as_it_was(report, tmp_path):
    report.save(tmp_path / "out" / "report.json")
    for source in (tmp_path / "out", tmp_path / "out" / "report.json"):
        assert tfx_inspect.inspect(source).contents == report.contents
    assert report.contents.features[0].splits["all"].numbers.maximum == 2**62 + 29
    assert "\x1b" not in repr(report)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text.replace('"format_version":', '"format_version":99'), "99.*Upgrade"),
        (lambda text: text[:-20], "not a whole tfx-inspect report"),
        (lambda text: text.replace('"splits":[', '"splits":[1,'), r"not a whole.*splits\[0\]"),
    ],
)
def test_a_newer_or_damaged_report_gets_a_clear_message(report, tmp_path, change, words):
    (tmp_path / "report.json").write_text(change(report.to_json()))
    with pytest.raises(tfx_inspect.InspectError, match=words):
        tfx_inspect.inspect(tmp_path / "report.json")


@pytest.mark.parametrize("name", ["a.html", "a.json"])
def test_saving_replaces_a_report_and_nothing_else(report, tmp_path, name):
    path = tmp_path / name
    path.write_text("precious")
    with pytest.raises(tfx_inspect.InspectError, match="already exists"):
        report.save(path)
    assert path.read_text() == "precious"
    report.save(path, overwrite=True)
    report.save(path)
    assert "format_version" in path.read_text() or "<!doctype html>" in path.read_text()
    with pytest.raises(tfx_inspect.InspectError, match="ends in .html or .json"):
        report.save(tmp_path / "data.tfrecord", overwrite=True)


def test_a_stored_sample_opens_whole():
    records = list(map(dict, tfx_inspect.load(FIXTURES / "sample-v1")["train"]))
    assert records == [{"n": 47, "s": "b"}, {"n": 136, "s": "a"}, {"n": 145, "s": "b"}]


def test_stored_statistics_open_as_a_baseline():
    pytest.importorskip("tensorflow_metadata")
    from tfx_inspect.sources.statistics import read_statistics

    stored = read_statistics(str(FIXTURES / "statistics-v1"))["train"]
    numbers, strings = stored.features
    assert (stored.num_examples, numbers.num_stats.mean, strings.string_stats.unique) == (
        200,
        99.5,
        2,
    )


def test_a_new_format_version_still_opens_the_old_ones(monkeypatch, tmp_path):
    def rename_source(stored):
        return {**stored, "source": f"migrated from {stored['format_version']}"}

    monkeypatch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, rename_source])
    newest = len(migrations.MIGRATIONS) + 1
    report = tfx_inspect.inspect(FIXTURES / "report-v1.json")
    assert (report.contents.source, report.contents.format_version) == ("migrated from 1", newest)
    report.save(tmp_path / "report.json")
    assert tfx_inspect.inspect(tmp_path / "report.json").contents == report.contents


def test_building_a_report_leaves_its_scan_as_it_was(tmp_path):
    png = encoded(photo(12, 20), "PNG")
    undecodable = png[:-30] + bytes([png[-30] ^ 1]) + png[-29:]
    records = [{"image": undecodable if n == 3 else png, "n": n / 2} for n in range(9)]
    scan = scan_source(resolve(write(tmp_path / "data", records)), Options())

    def state():
        profile = scan.splits["all"]
        return pickle.dumps((profile.accumulators, profile.features["n", False].numbers))

    before, first = state(), build_contents(scan)
    assert (state(), build_contents(scan)) == (before, first)
    assert [(f.code, f.count) for f in first.findings] == [("bad-image", 1)]


def test_the_first_version_loses_the_offsets_that_were_indices():
    contents = tfx_inspect.inspect(FIXTURES / "report-v1-csv.json").contents
    places = [*(row.address for row in contents.rows), *contents.findings[0].records]
    assert {(place.index, place.offset) for place in places} == {(0, None), (1, None), (2, None)}
