"""The finding codes, and the user's way of silencing them. Codes never change or go away."""

from __future__ import annotations

from collections.abc import Iterable

from tfx_inspect.errors import unknown_name

CODES = (
    *("corrupt-record", "truncated-file", "missing-shard", "not-tfrecord", "not-example"),
    *("empty-split", "wrong-delimiter", "suspect-name", "header-as-record"),
    *("mixed-kinds", "spec-mismatch", "schema-anomaly", "odd-length"),
    *("bad-image", "image-size-mismatch", "bad-box", "list-mismatch", "exif-rotation"),
    *("split-overlap", "duplicates", "non-finite", "float32-precision", "numbers-as-text"),
    *("missing-marker", "missing-values", "label-imbalance", "split-drift", "baseline-drift"),
    "constant",
)


def check_ignored(ignore: Iterable[str]) -> None:
    """Raises an error for an item that is not "code" or "code:feature"."""
    for item in ignore:
        if (code := item.partition(":")[0]) not in CODES:
            raise unknown_name("finding code", code, CODES)


def is_ignored(ignore: Iterable[str], code: str, feature: str | None = None) -> bool:
    return code in ignore or (feature is not None and f"{code}:{feature}" in ignore)
