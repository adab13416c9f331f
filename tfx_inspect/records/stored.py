"""A record as it was read."""

from dataclasses import dataclass

from tfx_inspect.records.address import Address
from tfx_inspect.records.example import Example


@dataclass(frozen=True)
class StoredRecord:
    """One record, with its address and its payload.

    `example` is None for a payload that is not an Example or a SequenceExample.
    """

    address: Address
    payload: bytes
    example: Example | None
