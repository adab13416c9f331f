"""A record as it was read."""

from dataclasses import dataclass

from tfx_inspect.records.address import Address
from tfx_inspect.records.example import Example


@dataclass(frozen=True)
class StoredRecord:
    """One record, with its address and its payload.

    `example` is None for a payload that cannot be read as an Example or a SequenceExample.
    """

    address: Address
    payload: bytes
    example: Example | None
    converted: bool = False  # The payload is another message, which `example` stands for.
