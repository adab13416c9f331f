"""Whole files, plain and compressed, against a strict reader and across chunk sizes."""

import functools
import gzip
import struct
import tempfile
import zlib
from pathlib import Path

from fuzz.mutation import mutated
from tests.writing import example, frame, masked_crc
from tfx_inspect.formats.base import Part, PartLog
from tfx_inspect.formats.reader import read_batches
from tfx_inspect.storage.files import DataFile

_FRAMES = [
    frame(payload)
    for payload in (
        b"",
        example({"a": 1}),
        example({"text": "word " * 1200}),
        example({"inner": frame(b"one") + frame(b"two")}),
        example({"zipped": gzip.compress(frame(b"inner"), mtime=0)}),
    )
]


def make(random):
    def sometimes(data):
        return mutated(random, data) if random.random() < 0.5 else data

    def piece():
        if random.random() < 0.95:
            return random.choice(_FRAMES)
        length = struct.pack("<Q", random.choice((1, 30, 2**30, 2**39, 2**64 - 1)))
        return length + masked_crc(length)

    data = sometimes(b"".join(piece() for _ in range(random.randrange(7))))
    level, cut = random.choice((0, 1, 9)), random.randint(0, len(data))
    match random.randrange(4):
        case 0:
            return sometimes(zlib.compress(data, level))
        case 1:
            members = random.choice(([data], [data[:cut], data[cut:]], [b"", data, data]))
            return b"".join(sometimes(gzip.compress(m, level, mtime=0)) for m in members)
    return data


def check(data):
    path = Path(_folder().name, "data.tfrecord")
    path.write_bytes(data)
    records, faults = _read(path, 1 << 20)
    assert (records, faults) == _read(path, 1 + len(data) % 97)
    assert [record[:2] for record in records] == sorted({record[:2] for record in records})
    readings = [payloads for payloads in map(_strictly, _streams(data)) if payloads is not None]
    if readings:
        assert not faults
        assert [payload for _, _, payload in records] in readings
    else:
        assert faults


@functools.cache
def _folder():
    return tempfile.TemporaryDirectory()


def _read(path, chunk_bytes):
    log = PartLog.of(Part(0, DataFile(str(path), path.stat().st_size), opaque=True))
    records = [
        (int(batch.ids[row]), int(batch.offsets[row]), batch.payload(row))
        for batch in read_batches([log], chunk_bytes=chunk_bytes)
        for row in range(len(batch))
    ]
    return records, log.faults


def _streams(data):
    """The data as it is, and inflated if zlib takes all of it."""
    yield data
    is_gzip, inflated = data.startswith(b"\x1f\x8b"), b""
    while True:
        inflater = zlib.decompressobj(31 if is_gzip else 15)
        try:
            inflated += inflater.decompress(data)
        except zlib.error:
            return
        data = inflater.unused_data
        if inflater.eof and not data:
            yield inflated
        if not (is_gzip and data):
            return


def _strictly(stream):
    payloads = []
    while stream:
        payloads.append(stream[12 : 12 + int.from_bytes(stream[:8], "little")])
        if not stream.startswith(frame(payloads[-1])):
            return None
        stream = stream[16 + len(payloads[-1]) :]
    return payloads
