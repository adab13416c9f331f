"""A folder of CSV files, opened as a dataset."""

import gzip

import pandas as pd
import pytest

import tfx_inspect
from tests.writing import write

ROWS, UNLABELLED, STORES = "id,x,y\n1,2.5,0\n2,3.5,1\n", "id,x\n3,4.5\n", "store,city\n1,Ulm\n"


def lay_out(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        data = text.encode("cp1252")
        (folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return folder


@pytest.mark.filterwarnings("ignore::tfx_inspect.InspectWarning")
@pytest.mark.parametrize(
    ("splits", "left_out"),
    [
        ({"all": {"a.csv": ROWS, "more/b.csv.gz": ROWS}}, {}),
        ({"all": {"part-00000": ROWS, "part-00001": ROWS}}, {}),
        ({"all": {"a.csv": ROWS, "b.csv": ROWS}}, {"stores.csv": STORES, "vocab.csv": STORES}),
        ({"all": {"train.csv": ROWS}}, {"stores.csv": STORES + "2,Bonn\n" * 9}),
        ({"train": {"train/a.csv": ROWS}, "test": {"test/a.csv": UNLABELLED}}, {"s.csv": STORES}),
        (
            {"train": {"train.csv": ROWS}, "test": {"test.csv": UNLABELLED}},
            {
                "test_labels.csv": "id,y\n3,10000\n",
                "eval_scores.csv": "model,auc\nfirst,0.7\n",
                "cities.csv": "city\nKöln\n",
                "notes.txt": "Some words.",
                "train/a.jpg": "\xff\xd8\xff" + "." * 20,
            },
        ),
        ({"train": {"train.csv": ROWS}, "val": {"val.csv": ROWS}, "other": {"x.csv": ROWS}}, {}),
    ],
)
def test_the_dataset_is_read_and_all_else_is_named(tmp_path, splits, left_out):
    files = {name: text for own in splits.values() for name, text in own.items()}
    folder = lay_out(tmp_path / "in", files | left_out)
    counts = {s: sum(len(pd.read_csv(folder / name)) for name in own) for s, own in splits.items()}
    verified = tfx_inspect.verify(folder)
    assert (verified.ok, verified.splits) == (True, counts)
    assert tfx_inspect.clean(folder, tmp_path / "out", shuffle=True).kept == counts
    told = tfx_inspect.inspect(folder).contents.left_out
    assert sorted(told.files if told else ()) == sorted(name.split("/")[0] for name in left_out)


def test_an_empty_file_never_gives_an_all_clear(tmp_path):
    with pytest.raises(tfx_inspect.InspectError, match="train.csv is empty"):
        tfx_inspect.inspect(lay_out(tmp_path / "a", {"train.csv": "", "stores.csv": STORES}))
    with pytest.warns(tfx_inspect.InspectWarning, match="no rows"):
        report = tfx_inspect.inspect(lay_out(tmp_path / "b", {"1.csv": ROWS, "2.csv": ""}))
    assert report.contents.left_out.files == ["2.csv"]


def test_a_side_table_gets_a_warning(tmp_path):
    lay_out(tmp_path, {"train.csv": ROWS, "test.csv": UNLABELLED, "stores.csv": STORES})
    with pytest.warns(tfx_inspect.InspectWarning, match="Left out 'stores.csv', since the columns"):
        assert tfx_inspect.load(tmp_path).splits == ["train", "test"]
    assert tfx_inspect.load(tmp_path / "*.csv").splits == ["train", "other", "test"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("part-3.csv", STORES, "have different columns"),
        ("late.csv", "id,x,y,z\n1,2,3,4\n", "Only 'late.csv' has 'z'"),
        ("late.csv", "id,X,Y\n1,2,3\n", "Only 'late.csv' has 'X'"),
        ("late.csv", "3,4.5,1\n4,5.5,0\n", "looks like data"),
        ("late.csv", "a,b,c\nd,e,f\n", "have different columns"),
        ("late.csv", "version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    ],
)
def test_what_may_be_a_part_is_never_left_out(tmp_path, name, text, message):
    lay_out(tmp_path, {"part-1.csv": ROWS, "part-2.csv": ROWS, name: text})
    with pytest.raises(tfx_inspect.InspectError, match=message):
        tfx_inspect.load(tmp_path)


@pytest.mark.filterwarnings("ignore::tfx_inspect.InspectWarning")
@pytest.mark.parametrize("kept", [3, 15, -9])
def test_a_damaged_part_is_damage(tmp_path, kept):
    lay_out(tmp_path, {"a.csv": ROWS})
    (tmp_path / "b.csv.gz").write_bytes(gzip.compress(ROWS.encode())[:kept])
    verified = tfx_inspect.verify(tmp_path)
    assert (verified.records, [f.kind for f in verified.faults]) == (2, ["unreadable-file"])


@pytest.mark.parametrize("inner", ["", "train"])
def test_unrelated_tables_are_refused_by_name(tmp_path, inner):
    lay_out(tmp_path / inner, {"sales.csv": ROWS, "stores.csv": STORES})
    with pytest.raises(tfx_inspect.InspectError, match="'sales.csv', 'stores.csv'. Name the files"):
        tfx_inspect.load(tmp_path)


def test_the_source_of_records_is_not_read_beside_them(tmp_path):
    lay_out(tmp_path, {"raw/a.csv": ROWS})
    write(tmp_path / "made/a", [{"id": 1}])
    assert tfx_inspect.verify(tmp_path).records == tfx_inspect.verify(tmp_path / "*").records == 1


@pytest.mark.parametrize(
    ("text", "decimal"), [('units,price\n"1,200",7.25\n', ","), ("units;price\n1.200;7,25\n", ".")]
)
def test_a_decimal_mark_that_the_file_belies_gets_a_warning(tmp_path, text, decimal):
    (tmp_path / "a.csv").write_text(text)
    with pytest.warns(tfx_inspect.InspectWarning, match="may misread 'units'"):
        tfx_inspect.load(tmp_path / "a.csv", decimal=decimal)
