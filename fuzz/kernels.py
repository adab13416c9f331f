"""The extension's Python face: its loops against their twins, and indices that do not fit."""

import contextlib
import zlib
from random import Random

import numpy as np

from fuzz.mutation import mutated
from fuzz.tables import check_tables
from tests.writing import frame
from tfx_inspect.records import kernels, kernels_python

_PIECES = (
    *(text.encode() for text in ("12", " -3 ", "+.5e-7", "1e", ".", "Word_9 ", "naïve ", "😀")),
    *(b"a_rather_LONG_word ", b"\0", b"\t", b"\xc0\x80", b"\xf4\x90\x80\x80", b"\xe0\xa0"),
    *(b"1,2.5\n", b'"a""\n",7\r\n', b'"', b"\n", b"-12345678.5e-3\n"),
    *(frame(b""), frame(b"payload")),
)
_LETTERS, _ONE_RUN = (b"f", b"d", b"q", b"x"), np.array([0, 1])
_WILD = (-(2**63), -1, 0, 1, 7, 2**31, 2**62, 2**63 - 1)


def make(random):
    return mutated(random, b"".join(random.choices(_PIECES, k=random.choice((1, 2, 5, 20)))))


def check(data):
    native, random = kernels.backend(), Random(zlib.crc32(data))
    cuts = sorted(random.randint(0, len(data)) for _ in range(random.choice((0, 0, 3))))
    offsets = np.array([0, *cuts, len(data)])
    start, stop = random.randint(0, len(data)), random.randint(0, len(data) + 20)
    codes = np.frombuffer(data, np.uint8).astype(np.int32)
    for name, *arguments in (
        ("masked_crc", data),
        ("scan_frames", data, random.choice((0, start)), random.choice((3, 2**62))),
        ("find_header", data, start, stop),
        ("write_frames", data, offsets[:-1], np.diff(offsets)),
        ("hash_runs", data, offsets, 1, start),
        ("string_traits", data, offsets),
        ("count_codes", codes, 256),
        ("look_up", np.arange(256, dtype=np.uint32)[::-1].copy(), codes),
        ("split_words", data, offsets),
        ("texts", data, offsets),
        ("take_strings", data, offsets, np.array(random.choices(range(len(cuts) + 1), k=3))),
        ("group_keys", np.frombuffer(data, np.uint8).astype(np.uint64) << np.uint64(start % 57)),
    ):
        assert getattr(native, name)(*arguments) == getattr(kernels_python, name)(*arguments), name
    runs = tuple(np.split(codes.astype(np.uint64) << np.uint64(start % 57), cuts))
    ours = np.sort(np.frombuffer(native.repeated_hashes(runs), np.uint64))
    assert ours.tobytes() == kernels_python.repeated_hashes(runs)
    floats = np.frombuffer(data, np.float32, len(data) // 4)
    floats = floats[~np.isnan(floats)]
    ours, twins = (
        np.frombuffer(each.shortest_doubles(floats)) for each in (native, kernels_python)
    )
    assert ((ours == twins) | np.isnan(ours)).all()
    for letter, dtype in (("f", "f4"), ("d", "f8"), ("q", "i8")):
        if len(numbers := np.frombuffer(data, dtype, len(data) // np.dtype(dtype).itemsize).copy()):
            _check_numbers(native, np.tile(numbers, random.choice((1, 2))), letter, random)
    check_tables(data, random)
    _misuse(native, data, random)


def _check_numbers(native, numbers, letter, random):
    grid = random.choice(((0.0, 0.0), (-1e3, 0.1), (0.0, 1e-17)))
    arguments = numbers, letter, *grid, np.array([0, 7])
    with np.errstate(invalid="ignore"):
        assert native.find_notable(*arguments) == kernels_python.find_notable(*arguments)


def _misuse(native, data, random):
    def number():
        return random.choice(_WILD) if random.random() < 0.3 else random.randint(0, len(data) + 1)

    def array():
        items = np.array(sorted(number() for _ in range(random.randrange(4))), np.int64)
        return items.tobytes()[random.choice((0, 0, 0, 3)) :]

    def packed():
        header = random.choice(_LETTERS) + bytes((1, random.randrange(2), 0, 0, 0, 0, 0))
        return random.choice((None, data, header + data, header + data))

    for name, *arguments in (
        ("scan_frames", data, number(), number()),
        ("find_header", data, number(), number()),
        ("decode", data, array(), array(), True, number()),
        ("hash_runs", data, array(), random.choice((-1, 0, 1, 8, 2**31 - 1)), number()),
        ("write_frames", data, array(), array()),
        ("splice", data, array(), array(), data, array(), data, array(), True),
        ("splice", data, _ONE_RUN[:1], np.array([len(data)]), data, _ONE_RUN, data, _ONE_RUN, True),
        ("string_traits", data, array()),
        ("split_words", data, array()),
        ("texts", data, array()),
        ("summarise", [data, array(), array(), array()], random.choice(_LETTERS), array()),
        ("summarise", [data[1:], array(), array(), array()], random.choice(_LETTERS), _ONE_RUN),
        ("find_records", [random.choice((None, data))], array()[:8], _ONE_RUN, array()),
        ("join_points", [packed(), packed()], array(), True),
        ("join_points", [packed(), packed()], _ONE_RUN * 2, True),
        ("describe_points", [packed()]),
        ("read_points", [packed()], random.randrange(4), data),
        ("commonest", [packed()], number()),
        ("distances", [packed()], [packed()]),
        ("count_codes", array(), random.randint(-1, 99)),
        ("look_up", data, array()),
        ("summed_hashes", [data, None, array(), None], b"f", array(), number()),
        ("skim_csv", data, random.choice(b",. e"), data[:2], random.randbytes(number() % 4)),
        ("find_notable", data, random.choice("fdqQx"), float(number()), float(number()), array()),
        ("shortest_doubles", np.frombuffer(data, np.uint8)[1:]),
        ("take_strings", data, array(), array()),
        ("group_keys", np.frombuffer(data, np.uint8)[1:]),
        ("repeated_hashes", (np.frombuffer(data, np.uint8)[1:], data)),
    ):
        with contextlib.suppress(ValueError, OverflowError):
            getattr(native, name)(*arguments)
