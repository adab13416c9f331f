"""Stored reports: each opens and renders, or is refused with an InspectError."""

import functools
import tempfile
from pathlib import Path

import tfx_inspect
from fuzz.mutation import mutated_json
from tests.pictures import encoded, photo
from tests.writing import example, write
from tfx_inspect.report.storage import from_json


@functools.cache
def _reports():
    text = "the quick brown fox jumps over {} lazy dogs and then runs far away"
    datasets = (
        [{"x": n / 3, "label": n % 2, "c": "ab"[n % 2], "l": [n] * (n + 1)} for n in range(6)],
        [{"text": text.format(n), "odd": (1, "a", None)[n % 3]} for n in range(30)],
        [{"image": encoded(photo(8, 8, seed=n), "PNG"), "label": n} for n in range(3)],
        [example({"id": n}, {"id": [1, [2, 3]], "f": [float("nan")]}) for n in range(3)],
        [b"plain text"] * 3,
    )
    reports = []
    for records in datasets:
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder, "train/data"), records)
            damaged = write(Path(folder, "eval/data"), records[1:])
            damaged.write_bytes(damaged.read_bytes()[:-2])
            report = tfx_inspect.inspect(folder, sample_size=2)
            reports.append(report.to_json().replace(folder, "data"))
    return reports


def make(random):
    return mutated_json(random, random.choice(_reports()))


def check(data):
    try:
        report = tfx_inspect.Report(from_json(data, "report.json"))
    except tfx_inspect.InspectError:
        return
    assert report.to_html().encode(errors="backslashreplace")
    repr(report)
    assert from_json(report.to_json(), "again.json") == report.contents
