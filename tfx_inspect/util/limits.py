"""Limits on input, all far above real use. docs/input.md lists them for users."""

from tfx_inspect.errors import InspectError

MAX_RECORD_BYTES = 1 << 30
MAX_FEATURES = 50_000
MAX_LISTED_FAULTS = 100_000

# A file that does not begin with a record is searched this far before it is called foreign.
FIRST_RECORD_WITHIN = 64 << 20


def too_many_features() -> InspectError:
    return InspectError(
        f"The data has more than {MAX_FEATURES:,} feature names, which is the limit. "
        "Its writer may be using values, such as ids, as keys."
    )


def out_of_memory(path: str) -> InspectError:
    return InspectError(
        f"Memory ran out while reading {path}, which may hold a very large record. "
        "Lower max_record_bytes to pass over such records."
    )
