"""The C extension's loops in plain Python, for machines with no compiler and as its oracle.

Arguments and results are the same, except that here no `shortest_doubles` are in doubt.
"""

import re
import struct
from itertools import pairwise
from typing import Any

import numpy as np

from tfx_inspect.records.splicing_python import splice as splice
from tfx_inspect.records.summaries_python import *  # noqa: F403
from tfx_inspect.records.summaries_python import pieces_in
from tfx_inspect.util.printing import text_if_valid

_POSSIBLE_HEADER = re.compile(rb"(?=.{5}\0\0\0(?!\0\0\0\0).{4})", re.DOTALL)
_INTEGER = re.compile(rb" *[+-]?\d+ *")
_DECIMAL = re.compile(rb" *[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)? *")
_BINARY = re.compile(rb"[\x00-\x08]")
_WORD = re.compile(rb"[\w\x80-\xff]+")


def masked_crc(data: bytes) -> int:
    import google_crc32c

    crc = google_crc32c.value(data)
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def scan_frames(data: bytes, position: int, max_size: int) -> tuple[bytes, bytes, int, int]:
    starts, sizes, reason = [], [], 0
    while len(data) - position >= 12:
        size, length_crc = struct.unpack_from("<QI", data, position)
        end = position + 12 + size
        if masked_crc(data[position : position + 8]) != length_crc:
            reason = 1
            break
        if size > max_size or end + 4 > len(data):
            break
        if masked_crc(data[position + 12 : end]) != struct.unpack_from("<I", data, end)[0]:
            reason = 2
            break
        starts.append(position + 12)
        sizes.append(size)
        position = end + 4
    return _packed(starts), _packed(sizes), position, reason


def find_header(data: bytes, start: int, stop: int) -> int:
    for match in _POSSIBLE_HEADER.finditer(data, start, stop):
        at = match.start()
        if masked_crc(data[at : at + 8]) == struct.unpack_from("<I", data, at + 8)[0]:
            return at
    return -1


def write_frames(data: bytes, starts: np.ndarray, sizes: np.ndarray) -> bytes:
    spans = zip(starts.tolist(), sizes.tolist(), strict=True)
    parts = (part for at, size in spans for part in (struct.pack("<Q", size), data[at : at + size]))
    return b"".join(part + struct.pack("<I", masked_crc(part)) for part in parts)


def hash_runs(data: Any, offsets: np.ndarray, width: int, seed: int) -> bytes:
    runs = _runs(bytes(data), offsets * width)
    return np.array([_hash(run, seed) for run in runs], np.uint64).tobytes()


def _hash(run: bytes, seed: int) -> int:
    """It must equal the C function's, or a record's split would depend on the installation."""
    multiplier, mask = 0xC6A4A7935BD1E995, (1 << 64) - 1
    words, tail = struct.unpack_from(f"<{len(run) // 8}Q", run), run[len(run) // 8 * 8 :]
    if tail:
        ends = (
            tail[:4] + tail[-4:] if tail[3:] else bytes([tail[0], tail[len(tail) // 2], tail[-1]])
        )
        words += (int.from_bytes(ends, "little"),)
    state = seed ^ len(run) * multiplier & mask
    for word in words:
        word = word * multiplier & mask
        state = (state ^ (word ^ word >> 47) * multiplier) * multiplier & mask
    state = (state ^ state >> 47) * multiplier & mask
    return state ^ state >> 47


def summed_hashes(buffers: list[Any], letters: bytes, seeds: np.ndarray, records: int) -> bytes:
    total = np.zeros(records, np.uint64)
    for (values, _, rows, _), seed in zip(pieces_in(buffers, letters), seeds.tolist(), strict=True):
        hashes = hash_runs(values, np.arange(len(values) + 1), values.itemsize, seed)
        total[slice(len(values)) if rows is None else rows] += np.frombuffer(hashes, np.uint64)
    return total.tobytes()


def repeated_hashes(runs: tuple[np.ndarray, ...]) -> bytes:
    ordered = np.sort(np.concatenate([np.empty(0, np.uint64), *runs]))
    return ordered[1:][ordered[1:] == ordered[:-1]].tobytes()


def count_codes(codes: np.ndarray, size: int) -> bytes:
    return _packed(np.bincount(codes, minlength=size))


def look_up(table: np.ndarray, codes: np.ndarray) -> bytes:
    return table[codes].tobytes()


def string_traits(data: bytes, offsets: np.ndarray) -> tuple[bytes, bytes]:
    pairs = [_traits(value) for value in _runs(data, offsets)]
    return bytes(trait for trait, _ in pairs), _packed([characters for _, characters in pairs])


def texts(data: bytes, offsets: np.ndarray) -> list[str | bytes]:
    return list(map(text_if_valid, _runs(data, offsets)))


def shortest_doubles(values: Any) -> bytes:
    return np.array([float(str(value)) for value in np.frombuffer(values, np.float32)]).tobytes()


def take_strings(data: bytes, offsets: np.ndarray, indices: np.ndarray) -> bytes:
    bounds = zip(offsets[indices].tolist(), offsets[indices + 1].tolist(), strict=True)
    return b"".join(data[start:end] for start, end in bounds)


def group_keys(keys: np.ndarray) -> tuple[bytes, bytes]:
    _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
    by_appearance = np.argsort(np.argsort(firsts))
    return by_appearance[codes].astype(np.int32).tobytes(), _packed(np.sort(firsts))


def split_words(data: bytes, offsets: np.ndarray) -> tuple[bytes, bytes, bytes, bytes]:
    groups: dict[bytes, int] = {}
    counts, codes = [], []
    for value in _runs(data, offsets):
        words = _WORD.findall(value.lower())
        counts.append(len(words))
        codes += [groups.setdefault(word, len(groups)) for word in words]
    ends = np.cumsum([0, *map(len, groups)])
    return _packed(counts), np.array(codes, np.int32).tobytes(), b"".join(groups), _packed(ends)


def find_notable(
    values: np.ndarray, letter: str, start: float, scale: float, seen: np.ndarray
) -> tuple[int, int, int, bytes, bytes]:
    finite = np.flatnonzero(np.isfinite(values))
    own = values[finite].view(np.int64) if letter == "Q" else values[finite]
    if scale:
        with np.errstate(over="ignore"):
            cells = ((own.astype(np.float64) - start) * scale).clip(0, 255).astype(np.int64)
    else:
        bits = (own if letter == "Q" else own.astype(np.float64)).view(np.uint64)
        mixed = (bits ^ bits >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
        cells = (mixed >> np.uint64(50)).astype(np.int64)
    firsts = np.sort(np.unique(cells, return_index=True)[1])
    firsts = firsts[~np.isin(cells[firsts], seen)][:256]
    low, high = finite[[own.argmin(), own.argmax()]].tolist() if len(own) else [len(values)] * 2
    return low, high, len(values) - len(own), _packed(cells[firsts]), _packed(finite[firsts])


def _traits(value: bytes) -> tuple[int, int]:
    try:
        characters = len(value.decode())
    except UnicodeDecodeError:
        return 8, 0
    if _BINARY.search(value):
        return 4, characters
    return (1 if _INTEGER.fullmatch(value) else 2 if _DECIMAL.fullmatch(value) else 0), characters


def _runs(data: bytes, offsets: np.ndarray) -> list[bytes]:
    return [data[start:end] for start, end in pairwise(offsets.tolist())]


def _packed(numbers: Any) -> bytes:
    return np.array(numbers, np.int64).tobytes()
