"""Stored reports: each opens and renders, or is refused with an InspectError."""

import contextlib
import functools
import json
import tempfile
from pathlib import Path

import tfx_inspect
from fuzz.mutation import mutated
from tests.pictures import encoded, photo
from tests.writing import example, write
from tfx_inspect.report.storage import from_json

_BY_TYPE = {
    int: (0, -1, 1, 2**63, 10**400),
    float: (0.0, -1.5, 1.7e308, -1.7e308, 5e-324, 10**400),
    str: ("", "other", "train", "</script>", "\ud800", "x" * 3000, "float", "image", "count"),
    bool: (True, False),
    list: ([], [0], ["x"], [[]]),
    dict: ({}, {"other": 1}),
}
_ANY = [None, *(value for values in _BY_TYPE.values() for value in values)]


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
    text = random.choice(_reports())
    if random.random() < 0.1:
        return mutated(random, text.encode())
    tree = json.loads(text)
    places = list(_places(tree))
    for holder, key in random.sample(places, random.choice((1, 1, 2, 3))):
        with contextlib.suppress(LookupError):  # An earlier change may have removed it.
            _change(random, holder, key)
    return json.dumps(tree).encode()


def check(data):
    try:
        report = tfx_inspect.Report(from_json(data, "report.json"))
    except tfx_inspect.InspectError:
        return
    assert report.to_html().encode(errors="backslashreplace")
    repr(report)
    assert from_json(report.to_json(), "again.json") == report.contents


def _places(node):
    if isinstance(node, (dict, list)):
        for key in node if isinstance(node, dict) else range(min(len(node), 4)):
            yield node, key
            yield from _places(node[key])


def _change(random, holder, key):
    match random.randrange(8):
        case 0:
            del holder[key]
        case 1:
            holder[key] = None
        case 2 if isinstance(holder, list):
            holder.append(holder[key])
        case 3:
            holder[key] = json.loads(json.dumps(random.choice(_ANY)))
        case _:
            choices = _BY_TYPE.get(type(holder[key]), _ANY)
            holder[key] = json.loads(json.dumps(random.choice(choices)))
