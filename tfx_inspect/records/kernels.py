"""Typed access to the hot loops: the C extension's, or Python's where it was not built."""

import functools
import importlib
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from tfx_inspect.errors import warn

# Why `scan_frames` stopped.
INCOMPLETE, BAD_LENGTH, BAD_CRC = range(3)

# Traits of a string. BINARY is valid UTF-8 with bytes that text never has.
INTEGER, DECIMAL, BINARY, INVALID = 1, 2, 4, 8

GRID_CELLS = 256

# What a TFRecord has before its payload, and besides it in all.
FRAME_HEADER, FRAME_BYTES = 12, 16

# Classes of CSV cells. A LONG number has 8 to 18 digits before any point, or 6 and a fraction.
CELL_INTEGER, CELL_DECIMAL, CELL_LONG, CELL_ANY = 1, 2, 4, 8

TYPES = {"f": np.float32, "d": np.float64, "q": np.int64, "Q": np.uint64}
_LETTERS = {np.dtype(dtype): letter for letter, dtype in TYPES.items()}


@functools.cache
def backend() -> Any:
    try:
        return importlib.import_module("tfx_inspect.records._native")
    except ImportError:
        warn(
            "tfx-inspect was installed without its C extension, so it reads many times more "
            "slowly. Install a C compiler, then reinstall tfx-inspect."
        )
        return importlib.import_module("tfx_inspect.records.kernels_python")


def is_native() -> bool:
    return hasattr(backend(), "decode")


def masked_crc(data: bytes) -> int:
    return backend().masked_crc(data)


def scan_frames(data: bytes, start: int, max_size: int) -> tuple[np.ndarray, np.ndarray, int, int]:
    """Payload starts and sizes of the intact records from `start`, where they end, and why."""
    starts, sizes, end, reason = backend().scan_frames(data, start, max_size)
    return _int64(starts), _int64(sizes), end, reason


def find_header(data: bytes, start: int, stop: int) -> int | None:
    """Where the first record header with a valid CRC lies within `data[start:stop]`."""
    found = backend().find_header(data, start, stop)
    return None if found < 0 else found


def write_frames(data: bytes, starts: np.ndarray, sizes: np.ndarray) -> bytes:
    """A TFRecord for each of these payloads in `data`."""
    return backend().write_frames(
        data, *(np.ascontiguousarray(a, np.int64) for a in (starts, sizes))
    )


def splice(
    data: bytes,
    starts: np.ndarray,
    sizes: np.ndarray,
    keys: bytes,
    key_offsets: np.ndarray,
    added: bytes,
    added_offsets: np.ndarray,
    in_lists: bool,
) -> tuple[bytes, np.ndarray]:
    """Serialized Examples without the entries that have these keys, and each with its addition.

    With `in_lists`, feature lists go too. It gives the new payloads and their offsets.
    """
    starts, sizes = (np.ascontiguousarray(each, np.int64) for each in (starts, sizes))
    new, offsets = backend().splice(
        data, starts, sizes, keys, key_offsets, added, added_offsets, in_lists
    )
    return new, _int64(offsets)


def hash_runs(data: bytes | np.ndarray, offsets: np.ndarray, seed: int = 0) -> np.ndarray:
    """A 64-bit hash of each run of bytes or array items that `offsets` marks."""
    width = 1 if isinstance(data, bytes) else data.itemsize
    return np.frombuffer(backend().hash_runs(data, offsets, width, seed), np.uint64)


def string_traits(data: bytes, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each string's trait, and its length in characters."""
    traits, characters = backend().string_traits(data, offsets)
    return np.frombuffer(traits, np.uint8), _int64(characters)


def texts(data: bytes, offsets: np.ndarray) -> list[str | bytes]:
    return backend().texts(data, offsets)


def shortest_doubles(values: np.ndarray) -> np.ndarray:
    """For each float32, the double that its shortest decimal stands for. NaN where in doubt."""
    return np.frombuffer(backend().shortest_doubles(np.ascontiguousarray(values)), np.float64)


def take_strings(data: bytes, offsets: np.ndarray, indices: np.ndarray) -> bytes:
    return backend().take_strings(data, offsets, np.ascontiguousarray(indices, np.int64))


def group_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each key's group, numbered by first appearance, and where each group first appears."""
    codes, firsts = backend().group_keys(np.require(keys, requirements=["C", "A"]))
    return np.frombuffer(codes, np.int32), _int64(firsts)


def repeated_hashes(*runs: np.ndarray) -> np.ndarray:
    """A hash for each extra copy among all of these, in order. Sorting them all would be slower."""
    arrays = tuple(np.ascontiguousarray(each, np.uint64) for each in runs)
    return np.sort(np.frombuffer(backend().repeated_hashes(arrays), np.uint64))


def count_codes(codes: np.ndarray, size: int) -> np.ndarray:
    """`np.bincount` for int32 codes, which NumPy would first copy, and with the GIL held."""
    return _int64(backend().count_codes(np.ascontiguousarray(codes, np.int32), size))


def look_up(table: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """`table[codes]` for a table of uint32 and int32 codes, likewise."""
    arrays = np.ascontiguousarray(table, np.uint32), np.ascontiguousarray(codes, np.int32)
    return np.frombuffer(backend().look_up(*arrays), np.uint32)


class Words(NamedTuple):
    """Word `codes[i]` of the distinct words in `data` is the i-th word of all the strings."""

    per_string: np.ndarray
    codes: np.ndarray
    data: bytes
    offsets: np.ndarray


def split_words(data: bytes, offsets: np.ndarray) -> Words:
    """Runs of ASCII letters, digits, underscores and any non-ASCII bytes, in ASCII lower case."""
    counts, codes, text, ends = backend().split_words(data, offsets)
    return Words(_int64(counts), np.frombuffer(codes, np.int32), text, _int64(ends))


class Sightings(NamedTuple):
    """The positions of the extremes, which are past the end if no value is finite."""

    lowest: int
    highest: int
    non_finite: int
    firsts: dict[int, int]  # The first position in each new cell, for up to GRID_CELLS of them.


def find_notable(
    values: np.ndarray, grid: tuple[float, float] | None, seen: Collection[int]
) -> Sightings:
    """A grid is its first edge and its step. With none, a value's cell is its hash."""
    start, scale = (grid[0], 1 / grid[1]) if grid else (0.0, 0.0)
    known = np.fromiter(seen, np.int64, len(seen))
    low, high, odd, cells, firsts = backend().find_notable(*typed(values), start, scale, known)
    pairs = zip(_int64(cells).tolist(), _int64(firsts).tolist(), strict=True)
    return Sightings(low, high, odd, dict(pairs))


class Skimmed(NamedTuple):
    """The rows of standard CSV at the start of some text."""

    end: int
    rows: int
    lines: int
    tallies: np.ndarray  # For each column: its integers, its decimals, and its longest cell.
    others: np.ndarray  # For each cell of no known class: its column, line, start and end.


def skim_csv(text: bytes, delimiter: int, header: bytes, known: bytes) -> Skimmed:
    """`known` has each column's CELL_ bits. Only the C extension has this."""
    end, rows, lines, tallies, others = backend().skim_csv(text, delimiter, header, known)
    return Skimmed(end, rows, lines, _int64(tallies).reshape(-1, 3), _int64(others).reshape(-1, 4))


def typed(numbers: np.ndarray) -> tuple[np.ndarray, str]:
    """The numbers as the extension takes them, and the letter of their type."""
    letter = _LETTERS.get(numbers.dtype) or ("d" if numbers.dtype.kind == "f" else "q")
    return np.ascontiguousarray(numbers, TYPES[letter]), letter


def _int64(data: bytes) -> np.ndarray:
    return np.frombuffer(data, np.int64)
