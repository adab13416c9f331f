"""Where a record is."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Location:
    """A record's file, 0-based index in it, and byte offset in the uncompressed stream."""

    file: str
    index: int
    offset: int


@dataclass(frozen=True)
class Address:
    """A record's location, and the split that it belongs to."""

    split: str
    file: str
    index: int
    offset: int

    @property
    def location(self) -> Location:
        return Location(self.file, self.index, self.offset)
