"""Data that parses, but that cannot be batched or that a well-known trainer refuses."""

import numpy as np
import pytest

import tfx_inspect
from tests.checks.blaming import blamed, findings, only, saved
from tests.checks.faults import pictures
from tests.pictures import encoded, photo

tf = pytest.importorskip("tensorflow")


def of_many_sizes(stored):
    return [stored(photo(20 + n % 7, 20 + n % 5, seed=n)) for n in range(25)]


@pytest.mark.parametrize(
    "stored",
    [
        lambda a: {"image": encoded(a), "mask": encoded(a[:, :, :1] // 128 * 2, "PNG")},
        lambda a: {"image": a.tobytes(), "height": a.shape[0], "width": a.shape[1]},
    ],
)
def test_many_sizes_get_a_note_and_a_line_that_makes_them_batch(tmp_path, stored):
    report = tfx_inspect.inspect(saved(tmp_path, of_many_sizes(stored)))
    [finding] = (each for each in report.findings if each.code == "odd-image")
    assert finding.severity == "info" and "20 to 24 wide, and 20 to 26 high" in finding.message

    def batch(code):
        exec(code, names := {})
        return next(iter(names["dataset"].batch(8)))

    with pytest.raises(tf.errors.InvalidArgumentError):
        batch(report.contents.code)
    resized = batch(report.contents.code.replace("# record[", "record["))
    assert resized["image"].shape == (8, 23, 22, 3)
    assert set(np.unique(resized.get("mask", 0))) <= {0, 2}


def test_one_size_needs_no_note(tmp_path):
    report = tfx_inspect.inspect(saved(tmp_path, pictures(25)))
    assert not report.findings and "resize" not in report.contents.code


def test_source_ids_that_tensorflow_cannot_convert(tmp_path):
    ids = ["7", "000123", "-1", " 8", "1e3", "2.5", "", "a.jpg", "12_3", "3f2a", "1 2"]

    def is_refused(text):
        try:
            tf.strings.to_number(text or "-1")
        except tf.errors.InvalidArgumentError:
            return True
        return False

    records = [r | {"image/source_id": id_} for r, id_ in zip(pictures(11), ids, strict=True)]
    [finding] = (f for f in findings(saved(tmp_path, records)) if f.code == "malformed-value")
    assert (finding.severity, finding.clean) == ("info", None)
    refused = [at for at, text in enumerate(ids) if is_refused(text)]
    assert blamed(tmp_path, "malformed-value") == {"train": refused}


def test_a_source_id_that_is_an_integer(tmp_path):
    records = [record | {"image/source_id": n} for n, record in enumerate(pictures(5))]
    assert "stored as int64" in only(saved(tmp_path, records), "malformed-value").message


def test_a_source_id_is_free_where_there_are_no_boxes(tmp_path):
    records = [{"image": encoded(photo(seed=n)), "image/source_id": f"{n}.jpg"} for n in range(5)]
    assert findings(saved(tmp_path, records)) == []
