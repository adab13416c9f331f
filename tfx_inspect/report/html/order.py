"""The order in which a page lists its rows."""

from __future__ import annotations

import random

from tfx_inspect.results.report import Contents
from tfx_inspect.results.rows import Row


def display_order(contents: Contents) -> list[Row]:
    """File order if the rows are the first or all there are. Otherwise, the sample comes first.

    A sample is shuffled: files are often sorted, and then their start is like nothing else in them.
    """
    if contents.preview:
        return contents.rows
    if len(contents.rows) == contents.records:
        splits = {split.name: at for at, split in enumerate(contents.splits)}
        return sorted(
            contents.rows,
            key=lambda row: (splits.get(row.address.split, 0), row.address.file, row.address.index),
        )
    sample = [row for row in contents.rows if row.reason == "sample"]
    random.Random(contents.seed).shuffle(sample)
    return sample + [row for row in contents.rows if row.reason != "sample"]
