"""A record's layout, and what can be told from the remains of a damaged one."""

from __future__ import annotations

import operator
import struct

from tfx_inspect.records import kernels

# An 8-byte length and its CRC come before the payload, and the payload's CRC after it.
HEADER, FOOTER = 12, 4

_POLYNOMIAL, _MASK_DELTA, _ALL = 0x82F63B78, 0xA282EAD8, 0xFFFFFFFF


def starts_with_record(data: bytes, at: int = 0) -> bool:
    return len(data) - at >= HEADER and _crc_follows(data, at, at + 8)


def claimed_size(data: bytes, at: int) -> int:
    """The whole size of the record at `at`, by its header."""
    return HEADER + struct.unpack_from("<Q", data, at)[0] + FOOTER


def payload_holds(data: bytes, at: int, size: int) -> bool:
    """Whether these bytes are one record, whatever its header says."""
    fits = size >= HEADER + FOOTER and at + size <= len(data)
    return fits and _crc_follows(data, at + HEADER, at + size - FOOTER)


def possible_sizes(header: bytes) -> list[int]:
    """The record's whole size if only its length's CRC is damaged, and if only its length is."""
    rotated = (struct.unpack_from("<I", header, 8)[0] - _MASK_DELTA) & _ALL
    state = ~(rotated << 15 | rotated >> 17) & _ALL
    for _ in range(64):  # Run backwards, the CRC gives the one length under 4 GiB that has it.
        state = (state ^ _POLYNOMIAL) << 1 | 1 if state >> 31 else state << 1
    return [claimed_size(header, 0), HEADER + (state ^ _ALL) + FOOTER]


def nearly_a_header(data: bytes) -> bool:
    """Whether the data would start with a record if one of its bytes were changed."""
    if len(data) < HEADER:
        return False
    lengths = (struct.pack("<Q", size - HEADER - FOOTER) for size in possible_sizes(data))
    headers = (length + struct.pack("<I", kernels.masked_crc(length)) for length in lengths)
    return any(sum(map(operator.ne, header, data)) <= 1 for header in headers)


def only_holds_records(data: bytes, start: int, end: int) -> bool:
    """Whether all records from `start` could lie inside the payload of one that ends at `end`."""
    reach = start
    while (found := kernels.find_header(data, start, end)) is not None:
        start, reach = found + 1, max(reach, found + claimed_size(data, found))
    return reach <= end - FOOTER and not nearly_a_header(data[reach : min(reach + HEADER, end)])


def _crc_follows(data: bytes, start: int, end: int) -> bool:
    return kernels.masked_crc(data[start:end]) == struct.unpack_from("<I", data, end)[0]
