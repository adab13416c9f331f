"""Bare Parquet, ArrayRecord and CSV files."""

import contextlib
import pickle

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfx_inspect
from tests.checks.blaming import table
from tests.pictures import encoded, photo
from tests.writing import example, write
from tfx_inspect.cli import main


def test_our_own_export_opens_but_is_a_stray_beside_its_source(tmp_path):
    source = write(tmp_path / "in/data", table(50))
    for output in ("out/train.parquet", "out/test.parquet", "in/copy.parquet"):
        assert main(["export", str(source), "-o", str(tmp_path / output)]) == 0
    expected = tfx_inspect.load(source).to_pandas()
    assert tfx_inspect.load(tmp_path / "in/copy.parquet").to_pandas().equals(expected)
    assert tfx_inspect.verify(tmp_path / "out").splits == {"train": 50, "test": 50}
    beside = tfx_inspect.verify(tmp_path / "in")
    assert (beside.records, [fault.kind for fault in beside.faults]) == (50, ["not-tfrecord"])


def test_a_struct_of_bytes_in_parquet_is_an_image(tmp_path):
    image = {"bytes": encoded(photo(24, 32), "PNG"), "path": "a.png"}
    pq.write_table(pa.table({"image": [image, None]}), tmp_path / "a.parquet")
    first, second = tfx_inspect.load(tmp_path)
    assert (first.array("image/bytes") == photo(24, 32)).all()
    assert (first["image/path"], second["image/path"]) == ("a.png", None)


@pytest.fixture
def array_record(tmp_path):
    library = pytest.importorskip("array_record.python.array_record_module")
    writer = library.ArrayRecordWriter(str(path := tmp_path / "in.array_record"), "group_size:7")
    for number in range(100):
        writer.write(example({"n": number % 90}))
    writer.close()
    return path


def test_array_record(array_record, tmp_path):
    data = tfx_inspect.load(array_record)
    assert [record["n"] for record in data] == [number % 90 for number in range(100)]
    assert (data[95].serialized, data[3].address.index) == (example({"n": 5}), 3)
    assert tfx_inspect.clean(data, tmp_path / "out", drop="duplicates").kept == {"all": 90}
    assert len(tfx_inspect.verify(array_record, max_record_bytes=3).faults) == 100


def test_a_cut_array_record(array_record):
    array_record.write_bytes(array_record.read_bytes()[:300])
    assert [fault.kind for fault in tfx_inspect.verify(array_record).faults] == ["unreadable-file"]


def read_by_its_library(path):
    from array_record.python.array_record_module import ArrayRecordReader

    reader, found = ArrayRecordReader(str(path)), {}
    for index in range(reader.num_records()):
        with contextlib.suppress(RuntimeError):
            [found[index]] = reader.read(index, index + 1)
    return found


@pytest.mark.filterwarnings("ignore::tfx_inspect.InspectWarning")
@pytest.mark.parametrize("places", [[70], [120], [700], [300, 1500], range(100, 1500, 50)])
def test_a_flipped_bit_costs_what_the_library_loses(array_record, tmp_path, places):
    data = bytearray(array_record.read_bytes())
    for place in places:
        data[place] ^= 1
    array_record.write_bytes(data)
    expected = read_by_its_library(array_record)
    lost = [index for index in range(100) if index not in expected]
    assert lost and expected
    records = tfx_inspect.load(array_record, on_error="skip")
    assert {record.address.index: record.serialized for record in records} == expected
    assert [fault.index for fault in tfx_inspect.verify(array_record).faults] == lost
    cleaned = tfx_inspect.clean(array_record, tmp_path / "out", drop="corrupt-record", max_share=1)
    assert cleaned.dropped == {"corrupt-record": len(lost)}
    assert main(["repair", str(array_record), "-o", str(tmp_path / "saved")]) == 1
    saved = read_by_its_library(tmp_path / "saved" / array_record.name)
    assert list(saved.values()) == list(expected.values())


def test_the_code_of_spec_reads_an_array_record(array_record):
    pytest.importorskip("tensorflow")
    exec(tfx_inspect.inspect(array_record).contents.code, names := {})
    assert sum(int(record["n"]) for record in names["dataset"]) == sum(n % 90 for n in range(100))


def test_a_csv_that_is_named(tmp_path):
    frame = pd.DataFrame(table(3000))
    frame.to_csv(path := tmp_path / "a.csv", index=False)
    found = pickle.loads(pickle.dumps(tfx_inspect.load(path))).to_pandas()[frame.columns]
    pd.testing.assert_frame_equal(found, frame, check_dtype=False, check_exact=True)
    assert tfx_inspect.inspect(path).findings == []


def test_a_messy_csv_is_cleaned_with_a_warning(tmp_path):
    (path := tmp_path / "a.csv").write_text("Prices;\ncity;price\nKöln;1.234,50\nUlm;7,25\n")
    with pytest.warns(tfx_inspect.InspectWarning) as caught:
        records = list(map(dict, tfx_inspect.load(path)))
    assert records == [{"city": "Köln", "price": 1234.5}, {"city": "Ulm", "price": 7.25}]
    assert any("skipped 1 line" in str(warning.message) for warning in caught)


def test_csv_files_are_splits_and_share_their_kinds(tmp_path):
    (tmp_path / "train.csv").write_text("x,label\n1.5,0\n")
    (tmp_path / "test.csv").write_text("x\n2\n3\n")
    data = tfx_inspect.load(tmp_path / "*.csv")
    assert (data.splits, data["test"][0].lists) == (["train", "test"], {"x": [2.0]})
    assert isinstance(data["test"][0]["x"], float)


def test_a_csv_among_records_or_named_as_records_is_not_read(tmp_path):
    paths = [write(tmp_path / "data", table(5)), tmp_path / "a.csv", tmp_path / "b.tfrecord"]
    for path in paths[1:]:
        path.write_text("a,b\n1,2\n")
    assert (tfx_inspect.verify(paths[:2]).records, tfx_inspect.verify(paths[2]).records) == (5, 0)


def test_an_ambiguous_csv_is_refused(tmp_path):
    (path := tmp_path / "a.csv").write_text('a,b\n"1,234",x\n')
    with pytest.raises(tfx_inspect.InspectError, match="--decimal"):
        tfx_inspect.load(path)


def test_parquet_that_holds_serialized_examples(tmp_path):
    rows = [example({"n": number % 9}) for number in range(10)]
    pq.write_table(pa.table({"data": rows}), path := tmp_path / "a.parquet")
    assert tfx_inspect.clean(path, tmp_path / "out", drop="duplicates/by-chance").kept == {"all": 9}
    assert [record["n"] for record in tfx_inspect.load(tmp_path / "out")] == list(range(9))
