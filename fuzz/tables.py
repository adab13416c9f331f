"""The extension's loops over whole tables against their twins."""

import numpy as np

from tfx_inspect.records import kernels, kernels_python
from tfx_inspect.records.summaries import FIGURES

_RECORDS = 12


def check_tables(data, random):
    """Reads the bytes as columns of numbers, and takes them through every loop."""
    ids = np.array(sorted(random.sample(range(99), _RECORDS)))
    letters = "".join(random.choices(random.choice(("f", "d", "q", "fdq")), k=3))
    columns = [_column(data, letter, ids, random) for letter in letters]
    buffers = [each for column in columns for each in column]
    bounds = np.array(random.choice(([0, 3], [0, 1, 3], [0, 1, 2, 3])))
    (figures, packed), (twin, same) = _both("summarise", buffers, letters.encode(), bounds)
    assert packed == same
    _assert_close(np.frombuffer(figures, FIGURES), np.frombuffer(twin, FIGURES))
    rows = [column[2] for column in columns]
    _agreed("find_records", rows, np.array(list(map(len, rows))), bounds, ids)
    if filled := [each for each in packed if each]:
        packed += _agreed("join_points", filled, np.array([0, len(filled)]), True)
    _agreed("describe_points", packed)
    _agreed("commonest", packed, random.choice((0, 1, 5)))
    queries = np.tile([-1, 0, 0.3, 0.5, 1, 7, np.inf], (len(packed), 1))
    for by in range(3):
        _agreed("read_points", packed, by, queries)
    np.testing.assert_allclose(
        *map(np.frombuffer, _both("distances", packed, packed[::-1])), atol=1e-9
    )


def _column(data, letter, ids, random):
    values = np.frombuffer(data, letter, len(data) // np.dtype(letter).itemsize)
    values = np.tile(values[random.randrange(3) :], random.choice((1, 2)))
    rows = np.array(sorted(random.sample(range(_RECORDS), random.randint(1, _RECORDS))), np.int32)
    cuts = sorted(random.randint(0, len(values)) for _ in rows[1:])
    return values, np.array([0, *cuts, len(values)]), rows, ids


def _both(name, *arguments):
    with np.errstate(invalid="ignore"):
        return [getattr(each, name)(*arguments) for each in (kernels.backend(), kernels_python)]


def _agreed(name, *arguments):
    ours, twins = _both(name, *arguments)
    assert ours == twins, name
    return ours


def _assert_close(ours, twins):
    for name in FIGURES.names:
        if ours[name].dtype.kind == "f":
            np.testing.assert_allclose(ours[name], twins[name], rtol=1e-9, err_msg=name)
        else:
            assert np.array_equal(ours[name], twins[name]), name
