"""Statistics of a stream of byte strings."""

from __future__ import annotations

import functools
from dataclasses import dataclass, field

import numpy as np

from tfx_inspect.accumulators.counter import ValueCounter
from tfx_inspect.accumulators.hits import RecordHits, Tally
from tfx_inspect.accumulators.numbers import NumberProfile
from tfx_inspect.records import kernels
from tfx_inspect.records.columns import Strings, offsets_of

# TFDV's labels for values that it does not print. Such values are still counted apart.
NOT_UTF8, TOO_LONG = b"__BYTES_VALUE__", b"__LARGE_BYTES__"
_MAX_KEPT_BYTES = 1 << 15

# What people and tools write for "no value". "None" and "unknown" are too often real classes.
MISSING_MARKERS = frozenset(
    padding + marker
    for padding in (b"", b" ")
    for marker in rb"? NA N/A n/a #N/A NaN nan null NULL \N <NA> -999 -9999".split()
)

_MAX_NON_NUMBERS = 256


@dataclass
class StringProfile:
    """The counts, lengths and oddities of one feature's strings."""

    name: str
    values: ValueCounter
    lengths: NumberProfile = field(init=False)  # `FeatureProfile` sets it, from the split's table.
    not_utf8: int = 0
    binary: int = 0  # Valid UTF-8 that is not text.
    integers: int = 0
    decimals: int = 0
    # Tracked while most values are numbers.
    non_numbers: Tally[bytes] = field(default_factory=lambda: Tally(limit=16))
    markers: Tally[bytes] = field(default_factory=Tally)
    own_name: RecordHits = field(default_factory=RecordHits)

    def add(self, strings: Strings, ids: np.ndarray) -> None:
        """Takes values with each one's record id."""
        (traits, _), hashes = strings.traits, strings.hashes()
        if traits.any():
            self._count_traits(strings, ids, traits)
        self._look_for_placeholders(strings, ids, hashes)
        self.values.add(_printable(strings, traits), ids, hashes)

    def merge(self, other: StringProfile) -> None:
        self.values.merge(other.values)
        self.not_utf8 += other.not_utf8
        self.binary += other.binary
        self.integers += other.integers
        self.decimals += other.decimals
        self.non_numbers.merge(other.non_numbers)
        self.markers.merge(other.markers)
        self.own_name.merge(other.own_name)

    def _count_traits(self, strings: Strings, ids: np.ndarray, traits: np.ndarray) -> None:
        counts = np.bincount(traits, minlength=kernels.INVALID + 1).tolist()
        self.not_utf8 += counts[kernels.INVALID]
        self.binary += counts[kernels.BINARY]
        self.integers += counts[kernels.INTEGER]
        self.decimals += counts[kernels.DECIMAL]
        if (counts[kernels.INTEGER] + counts[kernels.DECIMAL]) * 2 >= len(traits):
            others = np.flatnonzero((traits != kernels.INTEGER) & (traits != kernels.DECIMAL))
            for at in others[:_MAX_NON_NUMBERS].tolist():
                self.non_numbers.of(strings[at][:80]).add(ids[at : at + 1])
            self.non_numbers.rest.add(ids[others[_MAX_NON_NUMBERS:]])

    def _look_for_placeholders(self, strings: Strings, ids: np.ndarray, hashes: np.ndarray) -> None:
        watched, filter_bits = _watched(self.name)
        # One look-up rules out nearly all values, before any is compared.
        suspects = np.flatnonzero(filter_bits[hashes.view(np.uint16)[::4] & 0xFFF])
        for wanted in watched.keys() & set(np.unique(hashes[suspects]).tolist()):
            value = watched[wanted]
            found = self.markers.of(value) if value in MISSING_MARKERS else self.own_name
            found.add(ids[suspects[hashes[suspects] == np.uint64(wanted)]])


def bare_name(name: str) -> str:
    """A feature's name without what a careless CSV reader leaves around it."""
    return name.strip(" \t\r\n\ufeff\xa0\"'")


@functools.lru_cache(maxsize=4096)
def _watched(name: str) -> tuple[dict[int, bytes], np.ndarray]:
    """The markers and the feature's own name by hash, and a table of those hashes' low bits."""
    values = [*MISSING_MARKERS, *{name.encode(), bare_name(name).encode()} - {b""}]
    strings = Strings.of(values)
    hashes = strings.hashes()
    filter_bits = np.zeros(0x1000, bool)
    filter_bits[hashes.view(np.uint16)[::4] & 0xFFF] = True
    return dict(zip(hashes.tolist(), values, strict=True)), filter_bits


def _printable(strings: Strings, traits: np.ndarray) -> Strings:
    """The values, with a short label in place of each that is not worth its memory."""
    invalid, long = traits == kernels.INVALID, strings.lengths > _MAX_KEPT_BYTES
    if not invalid.any() and not long.any():
        return strings
    kept = np.flatnonzero(~invalid & ~long)
    labels = strings.take(kept)
    pool = Strings(
        labels.data + NOT_UTF8 + TOO_LONG,
        offsets_of(np.append(labels.lengths, [len(NOT_UTF8), len(TOO_LONG)])),
    )
    picks = np.where(invalid, len(kept), len(kept) + 1)
    picks[kept] = np.arange(len(kept))
    return pool.take(picks)
