"""What the other files of a dataset settle about the columns of a Parquet file."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from tfx_inspect.storage.files import DataFile

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class Partition:
    """A column that a folder's name gives, as `year=2020` does."""

    name: str
    text: str | None
    is_number: bool = False

    def array(self, rows: int) -> pa.Array:
        """Its type is the one that pyarrow's datasets infer."""
        import pyarrow as pa

        value = int(self.text) if self.is_number and self.text is not None else self.text
        return pa.repeat(pa.scalar(value, pa.int32() if self.is_number else pa.string()), rows)


@dataclass(frozen=True)
class SharedColumns:
    """A file's `partitions`, and the uint64 columns that are `past_int64` in any file."""

    partitions: tuple[Partition, ...] = ()
    past_int64: frozenset[str] = frozenset()

    @classmethod
    def of(cls, file: DataFile) -> SharedColumns:
        return file.prepared if isinstance(file.prepared, cls) else cls()

    def added_to(self, schema: pa.Schema) -> list[Partition]:
        """A column that the file has too is the file's."""
        return [each for each in self.partitions if each.name not in schema.names]
