"""`Dataset.where`, and all that works on a filtered dataset."""

import pickle

import numpy as np
import pytest

import tfx_inspect
from tests.writing import example, frame, write
from tfx_inspect import DamagedDataError, InspectError, InspectWarning, load


def trip(number):
    record = {"id": number, "fare": number / 10, "stops": list(range(number % 4)) or int}
    company = ["Blue cab", "O'Hare cab", None][number % 3]
    return record | {"company": company, "longitude": -122.05 if number % 50 == 0 else -87.6}


@pytest.fixture(scope="module")
def trips(tmp_path_factory):
    root = tmp_path_factory.mktemp("trips")
    write(root / "Split-train/a.gz", map(trip, range(200)), "gzip")
    write(root / "Split-train/b", map(trip, range(200, 300)))
    write(root / "Split-eval/a.gz", map(trip, range(300, 400)), "gzip")
    return load(root)


def ids(data):
    return [record["id"] for record in data]


@pytest.mark.parametrize(
    ("expression", "is_kept"),
    [
        ("fare > 20 and id % 2 = 0", lambda n: n > 200 and n % 2 == 0),
        ("fare = 0.3", lambda n: n == 3),
        ("fare <= 0.1", lambda n: n <= 1),
        ("longitude = -122.05", lambda n: n % 50 == 0),
        ("longitude in (-122.05, 0)", lambda n: n % 50 == 0),
        ("company is null", lambda n: n % 3 == 2),
        ("company != 'Blue cab'", lambda n: n % 3 == 1),
        ("company = 'O''Hare cab' -- a comment", lambda n: n % 3 == 1),
        ("len(stops) = 0", lambda n: n % 4 == 0),
        ("2 in stops", lambda n: n % 4 == 3),
        ("stops[2] = 1", lambda n: n % 4 >= 2),
        ("_split = 'eval'", lambda n: n >= 300),
        ("_file like '%/b' and _index < 2", lambda n: n in (200, 201)),
        ("_offset = 0", lambda n: n in (0, 200, 300)),
        ("FARE < 0.2", lambda n: n < 2),
        ("true", lambda n: True),
        ("null", lambda n: False),
    ],
)
def test_expressions(trips, expression, is_kept):
    expected, data = list(filter(is_kept, range(400))), trips.where(expression)
    assert ids(data) == expected
    assert len(data) == len(expected)
    assert ids(trips[:400].where(expression)) == expected


def test_bound_values(trips):
    assert len(trips.where("company = ? and id < ?", "O'Hare cab", np.int64(10))) == 3
    assert len(trips.where("company = ?", "x' or true --")) == 0
    assert ids(trips.where("id in ?", [4, 2])) == [2, 4]
    assert ids(trips.where("fare = ?", trips[3]["fare"])) == [3]
    assert ids(trips.where("fare = ?", np.float32(0.3))) == [3]
    assert ids(trips.where("fare = ? and id > 0", trips[3].lists["fare"][0])) == [3]
    fares = trips[1:4].to_pandas()["fare"]
    for values in (fares, fares.tolist(), fares.to_numpy(), set(fares)):
        assert ids(trips.where("fare in ?", values)) == [1, 2, 3]
        assert len(trips.sql("from records where fare in ?", values)) == 3
    assert ids(trips.where("id in ?", range(2))) == [0, 1]
    with pytest.raises(InspectError, match="no brackets"):
        len(trips.where("id in (?)", [1, 2]))


def test_a_bound_whole_number_is_not_rounded_for_an_integer(tmp_path):
    data = load(write(tmp_path / "data", [{"n": 1_700_000_128, "x": 1_700_000_128.0}]))
    assert (
        len(data.where("n = ?", 1_700_000_128.0)) == len(data.where("x = ?", 1_700_000_128.0)) == 1
    )


def test_a_filter_s_own_doing_is_no_finding(tmp_path):
    records = [{"id": n, "label": n % 2, "kind": "ab"[n % 3 > 0]} for n in range(900)]
    data = load(write(tmp_path / "data", records)).where("label = 1 and kind = 'b'")
    assert tfx_inspect.inspect(data).findings == tfx_inspect.inspect(data.head(200)).findings == []
    with pytest.raises(InspectError, match="No record that was picked"):
        tfx_inspect.vocabulary(data.where("id < 0"), "kind")


def test_everything_works_on_a_filtered_dataset(trips, capsys):
    data, expected = trips.where("id % 7 = 0"), list(range(0, 400, 7))
    assert ids(data.head(3)) == expected[:3]
    assert ids(data[5:20:4]) == expected[5:20:4]
    assert [data[at]["id"] for at in (40, 2, -1)] == [280, 14, 399]
    assert ids(data["eval"]) == [n for n in expected if n >= 300]
    assert set(ids(data.sample(10))) < set(expected)
    assert ids(data.where("id < 15")) == [0, 7, 14]
    assert data.to_pandas()["id"].tolist() == expected
    assert data.sql("select sum(id) from records").iloc[0, 0] == sum(expected)
    assert ids(pickle.loads(pickle.dumps(data))) == expected
    assert tfx_inspect.inspect(data).splits == {"train": 43, "eval": 15}
    assert "blue" not in tfx_inspect.vocabulary(data.where("id % 3 = 1"), "company")
    tfx_inspect.show(data)
    assert "id % 7 = 0" in capsys.readouterr().out


def test_a_filter_sees_features_that_are_not_selected(trips):
    for data in (trips.select("id").where("fare < 0.2"), trips.where("fare < 0.2").select("id")):
        assert list(map(dict, data)) == [{"id": 0}, {"id": 1}]


def test_no_record_passes(trips):
    data = trips.where("fare < 0")
    assert not data and list(data) == list(data.sample(3)) == list(data.batches(8)) == []
    assert len(data.to_pandas()) == 0
    report = tfx_inspect.inspect(data)
    assert "No problems found" not in repr(report)
    assert "error" not in {finding.severity for finding in report.findings}


def test_the_report_names_its_filter_and_keeps_true_addresses(tmp_path):
    records = [{"id": n, "x": float("nan") if n in (501, 502) else n / 7} for n in range(1000)]
    path = write(tmp_path / "data", records)
    for report in (
        tfx_inspect.inspect(load(path).where("id % 2 = 0")),
        tfx_inspect.inspect(path, where="id % 2 = 0"),
    ):
        [finding] = [finding for finding in report.findings if finding.feature == "x"]
        assert [address.index for address in finding.records] == [502]
        assert "id % 2 = 0" in repr(report) and "id % 2 = 0" in report.to_html()
        report.save(tmp_path / "report.json")
        assert "id % 2 = 0" in repr(tfx_inspect.inspect(tmp_path / "report.json"))


def test_inspecting_a_slice_or_a_sample(trips):
    for data in (trips[190:310], trips.sample(40), trips.where("id > 100").head(7), trips[:0]):
        report = tfx_inspect.inspect(data)
        assert sum(report.splits.values()) == len(data)
        sums = [
            stats.numbers.mean * stats.values
            for feature in report.contents.features
            for stats in feature.splits.values()
            if feature.name == "id"
        ]
        assert sum(sums) == pytest.approx(sum(ids(data)))


def test_head_stops_early(tmp_path):
    write(tmp_path / "a", map(trip, range(100)))
    (tmp_path / "b").write_bytes(frame(example(trip(100))) * 2 + b"cut short")
    data = load(tmp_path).where("id > 10")
    assert ids(data.head(2)) == [11, 12]
    with pytest.raises(DamagedDataError):
        len(data)
    with pytest.warns(InspectWarning):
        assert len(load(tmp_path, on_error="skip").where("id > 10")) == 91


def test_awkward_names(tmp_path):
    names = ["image/width", "a", "A", "select", "two words", 'q"', "_index", "é"]
    data = load(
        write(
            tmp_path / "data", [{name: n + at for at, name in enumerate(names)} for n in (0, 100)]
        )
    )
    for at, name in enumerate(names):
        quoted = '"' + name.replace('"', '""') + '"'
        assert [record[name] for record in data.where(f"{quoted} = {at}")] == [at]
        assert data.sql(f"select {quoted} from records").to_dict("list") == {name: [at, 100 + at]}
    assert len(data.where("A = a + 1 and __index = 1")) == 1
    with pytest.raises(InspectError, match='double quotes: "image/width"'):
        data.where("image/width > 1")


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("fares > 1", "Did you mean 'fare'"),
        ('company = "Red cab"', "company = 'Red cab'"),
        ("fare > > 1", r"fare > > 1\n +\^"),
        ("true) or (true", "cannot run"),
        ("true; select 1", "cannot run"),
        ("true limit 1", "cannot run"),
        ("fare > avg(fare)", "cannot run"),
        ("fare > (select avg(fare) from records)", "use SQL"),
        ("random() < 0.5", "Use sample"),
        ("fare <> null", "is not null"),
        ("columns(*) is null", "name its features"),
        ("id = ?", "cannot run"),
        ("", "must be text"),
        (None, "must be text"),
    ],
)
def test_a_wrong_filter_is_refused_at_once(trips, expression, message):
    with pytest.raises(InspectError, match=message):
        trips.where(expression)


def test_a_value_that_does_not_convert(trips):
    with pytest.raises(InspectError, match="Blue cab"):
        len(trips.where("company::int > 1"))
    with pytest.raises(InspectError, match="'stops' is a list"):
        len(trips.where("stops = 5"))


@pytest.mark.usefixtures("short_first_look")
class TestLaterRecordsThatDiffer:
    @pytest.fixture
    def data(self, tmp_path):
        filler = "x" * (1 << 20)  # So that the first records are given before the last is read.
        first = [{"id": n, "x": n, "y": n, "blank": None, "filler": filler} for n in range(5)]
        write(tmp_path / "a", first)
        write(tmp_path / "b", [{"id": 5, "x": 3.5, "y": [1, 2], "late": "yes", "blank": 7}])
        return load(tmp_path)

    @pytest.mark.parametrize(
        "count", [len, lambda data: len(list(data)), lambda data: len(data.to_arrow())]
    )
    @pytest.mark.parametrize(
        ("expression", "expected"), [("x > 3", 2), ("late = 'yes'", 1), ("blank = 7", 1)]
    )
    def test_they_are_judged_by_their_own_values(self, data, count, expression, expected):
        assert count(data.where(expression)) == expected

    def test_a_feature_that_proves_to_be_a_list(self, data):
        assert ids(data.where("len(y) = 2")) == [5]

    def test_a_loop_gets_the_records_of_the_true_type(self, data):
        assert ids(data.where("y::text = '[1]'")) == [1]

    def test_records_once_given_are_not_silently_wrong(self, data):
        with pytest.raises(InspectError, match="not the right ones"):
            list(data.where("x // 2 = 1"))  # Of doubles, // keeps the fraction.
