"""Each limit, tried under a cap on memory and processor time, and the cost of searching."""

import gzip
import io
import struct
import subprocess
import sys
import zlib
from random import Random

import pytest

import tfx_inspect
from tests.pictures import encoded, photo
from tests.writing import entry, example, field, frame, masked_crc, varint, write
from tfx_inspect.formats import reader
from tfx_inspect.formats.tfrecord.window import Window
from tfx_inspect.records import kernels

MIB = 1 << 20
GOOD = frame(example({"a": 1}))

# The cap counts from after the imports, whose size differs between machines.
CAPPED = """
import re, resource, sys
import pandas, pyarrow
from tfx_inspect import InspectError, inspect, load, verify

held = int(re.search(r"VmData:\\s*(\\d+)", open("/proc/self/status").read())[1]) << 10
resource.setrlimit(resource.RLIMIT_DATA, (held + (400 << 20),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
path = sys.argv[1]
try:
    print(eval(sys.argv[2]))
except InspectError as error:
    print(error)
"""
SUMMARY = "(result := verify(path)).records, [fault.kind for fault in result.faults]"


def header(size):
    length = struct.pack("<Q", size)
    return length + masked_crc(length)


def bomb(piece, times):
    return gzip.compress(piece) * times


@pytest.fixture
def capped(tmp_path):
    if sys.platform != "linux":
        pytest.skip("the caps need Linux")

    def run(data, expression=SUMMARY):
        (path := tmp_path / "data.tfrecord").write_bytes(data)
        command = [sys.executable, "-c", CAPPED, path, expression]
        return subprocess.check_output(command, text=True, timeout=600).strip()

    return run


def test_a_record_over_the_limit_takes_no_memory(capped):
    record = gzip.compress(GOOD + header(1025 * MIB)) + bomb(bytes(MIB), 1025)
    assert capped(record + gzip.compress(b"crc." + GOOD)) == "(2, ['oversized-record'])"


def test_a_record_under_the_limit_that_memory_cannot_hold(capped):
    assert "Lower max_record_bytes" in capped(
        gzip.compress(header(999 * MIB)) + bomb(bytes(MIB), 999)
    )


def test_a_record_whose_values_memory_cannot_hold(capped):
    integers = field(1, entry("a", field(3, field(1, bytes(60 * MIB)))))
    assert "Lower max_record_bytes" in capped(frame(integers), "next(load(path).batches(1))")


def test_a_bomb_of_zeros_is_refused_from_its_start(capped):
    assert "hold nothing but zeros" in capped(bomb(bytes(MIB), 20_000), "load(path)")


def test_a_bomb_of_valid_empty_records_is_read_in_bounded_memory(capped):
    assert capped(bomb(frame(b"") * (1 << 16), 512)) == f"({1 << 25}, [])"


@pytest.mark.parametrize("per_record", [50_001, 1])
def test_too_many_features(capped, per_record):
    names = [f"id {n}" for n in range(50_001)]
    records = (dict.fromkeys(names[n : n + per_record], 1) for n in range(0, 50_001, per_record))
    data = b"".join(frame(example(record)) for record in records)
    assert "more than 50,000 feature names" in capped(data, "inspect(path)")


def test_as_many_features_as_the_limit(tmp_path):
    assert tfx_inspect.verify(write(tmp_path / "data", [{str(n): 1 for n in range(50_000)}])).ok


def test_deep_nesting(capped):
    assert capped(GOOD + frame(b"\x23" * MIB + b"\x24" * MIB)) == "(1, ['bad-payload'])"
    starts, size = [], 0
    for _ in range(100_000):
        starts.append(b"\x1a" + varint(size))
        size += len(starts[-1])
    shown = capped(frame(b"".join(reversed(starts))), "load(path)[0]")
    assert shown.count("{") == 7


def test_a_deeply_nested_report(capped):
    opening = "__import__('tfx_inspect.report.storage').report.storage.read_stored(path)"
    assert "not a whole tfx-inspect report" in capped(b"[" * MIB, opening)


def test_an_image_of_too_many_pixels_is_not_decoded(capped):
    small = encoded(photo(8, 8), "PNG")
    chunk = b"IHDR" + struct.pack(">II", 60_000, 60_000) + small[24:29]
    huge = small[:12] + chunk + zlib.crc32(chunk).to_bytes(4, "big") + small[33:]
    data = frame(example({"image": huge}))
    assert "above the limit of 80,000,000" in capped(data, "load(path)[0].image('image')")
    assert capped(data, "inspect(path, deep=True).splits") == "{'all': 1}"


# A gzip header, then a stored block whose end falls on the start of another such block.
_ENDLESS_MEMBER = gzip.compress(b"")[:10] + struct.pack("<BHH", 0, 59, ~59 & 0xFFFF) + bytes(49)

ADVERSARIES = {
    "noise": lambda size: GOOD + Random(0).randbytes(size),
    "claims that overlap": lambda size: (header(size // 2) + bytes(51)) * (size // 63),
    "claims past the end": lambda size: (header(2 * size) + bytes(52)) * (size // 64),
    "oversized claims": lambda size: (header(2**35) + bytes(52)) * (size // 64),
    "claims with no CRC": lambda size: (GOOD + header(size // 2)[:8] + bytes(32)) * (size // 69),
    "claims inside claims": lambda size: b"".join(
        header(size - at - 16) + bytes(52) for at in range(0, size, 64)
    ),
    "members that overlap": lambda size: gzip.compress(GOOD) + _ENDLESS_MEMBER * (size // 64),
    "cut members": lambda size: gzip.compress(GOOD * 9)[:-12] * (size // 500),
}


@pytest.mark.parametrize("name", ADVERSARIES)
@pytest.mark.slow
def test_the_work_of_searching_grows_with_the_size_and_no_faster(tmp_path, monkeypatch, name):
    work = []

    def count(owner, function, cost):
        def counted(*arguments):
            result = real(*arguments)
            work.append(cost(result, *arguments))
            assert len(work) % 1000 or sum(work) < 2**32  # Stops a quadratic search early.
            return result

        real = getattr(owner, function)
        monkeypatch.setattr(owner, function, counted)

    def scanned(result, data, start, limit):
        end, reason = result[2:]
        failed = struct.unpack_from("<Q", data, end)[0] if reason == kernels.BAD_CRC else 0
        return end - start + failed

    class File(io.BufferedReader):
        pass

    count(kernels, "scan_frames", scanned)
    count(kernels, "find_header", lambda found, data, start, stop: (found or stop) - start)
    count(kernels, "masked_crc", lambda crc, data: len(data))
    count(Window, "_read", lambda _, window, size: len(window.data))
    count(File, "read", lambda data, file, size: len(data))
    monkeypatch.setattr(reader, "open_data", lambda file: File(io.FileIO(file.path)))

    totals = []
    for size in (1 << 17, 1 << 19):
        (path := tmp_path / "data.tfrecord").write_bytes(ADVERSARIES[name](size))
        assert not tfx_inspect.verify(path).ok
        totals.append(sum(work))
        work.clear()
    assert totals[1] < 6 * totals[0]  # Quadratic work would be 16 times as much.
