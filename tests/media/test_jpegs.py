import numpy as np

from tests.pictures import encoded, photo, turned
from tfx_inspect.roles.image.jpegs import ordinary_jpeg_sizes


def sizes_of(values):
    bounds = np.cumsum([0, *map(len, values)])
    return ordinary_jpeg_sizes(b"".join(values), bounds).tolist()


def test_ordinary_files_get_the_sizes_that_they_were_written_with():
    values = [
        encoded(photo(40, 300)),
        encoded(photo(9, 7, 1)),
        encoded(photo(20, 30), progressive=True),
        encoded(photo(21, 31), icc_profile=bytes(70_000)),
    ]
    assert sizes_of(values) == [[40, 300, 3], [9, 7, 1], [20, 30, 3], [21, 31, 3]]


def test_anything_else_is_left_for_the_full_reader():
    whole = encoded(photo())
    values = [
        turned(photo(), 6),
        encoded(photo(), mode="CMYK"),
        encoded(photo(), "PNG"),
        whole + b"\0",
        b"",
        b"\xff\xd8\xff\xd9",
        *(whole[:end] for end in range(len(whole))),
        *(whole[:end] + b"\xff\xd9" for end in range(whole.index(b"\xff\xc0") + 8)),
    ]
    assert sizes_of([whole, *values]) == [[40, 56, 3]] + [[0, 0, 0]] * len(values)
    assert sizes_of([]) == []
