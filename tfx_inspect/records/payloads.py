"""How a file's payloads are read: as Examples, as other messages that hold some, or as bytes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from tfx_inspect.records.address import Address
from tfx_inspect.records.example import Example, Payload, parse_example
from tfx_inspect.records.outline import PREDICTION_LOGS, RANKING_LISTS, payload_name
from tfx_inspect.records.predictions import prediction_example
from tfx_inspect.records.ranking import ranking_example
from tfx_inspect.records.stored import StoredRecord

# With "example", field 2 is an unknown field and not a SequenceExample's feature lists.
Mode = Literal["either", "example", "opaque", "predictions", "ranking"]

# Each rewrites a payload as a serialized Example or SequenceExample.
CONVERTERS: dict[Mode, Callable[[bytes], bytes | None]] = {
    "predictions": prediction_example,
    "ranking": ranking_example,
}
_MODES: dict[str, Mode] = {PREDICTION_LOGS: "predictions", RANKING_LISTS: "ranking"}


def foreign_mode(payload: bytes) -> Mode:
    """For a file of such payloads, which are not Examples."""
    mode = _MODES.get(payload_name(payload), "opaque")
    return mode if mode != "opaque" and converted(payload, mode) else "opaque"


def converted(payload: bytes, mode: Mode) -> bytes | None:
    """None if the payload is not what the mode says."""
    from google.protobuf.message import DecodeError

    try:
        example = CONVERTERS[mode](payload)
    except DecodeError:
        return None
    return None if payload and not example else example


def parse_as(payload: Payload, mode: Mode) -> Example | None:
    if mode in CONVERTERS:
        example = converted(bytes(payload), mode)
        return None if example is None else parse_example(example)
    return None if mode == "opaque" else parse_example(payload, with_lists=mode == "either")


def stored_record(address: Address, payload: bytes, mode: Mode) -> StoredRecord:
    return StoredRecord(address, payload, parse_as(payload, mode), mode in CONVERTERS)
