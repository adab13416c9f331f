"""The signs, decimal marks and symbols of texts, which carry meaning as punctuation does not."""

from __future__ import annotations

import numpy as np

from tfx_inspect.records import kernels
from tfx_inspect.records.columns import Strings, offsets_of


def _table(members: bytes) -> np.ndarray:
    return np.isin(np.arange(256), np.frombuffer(members, np.uint8))


_DIGIT = _table(b"0123456789")
_WORD = _DIGIT | _table(bytes(range(ord("a"), ord("z") + 1)) + bytes(range(ord("A"), ord("Z") + 1)))
_SYMBOL = _table(b"#$%&*+/<=>@\\^|~")
# These count only beside certain others. The last four start a symbol in UTF-8.
_DEPENDS = _table(b"-.,:!()\xc2\xc3\xe2\xf0")
_STOP = _table(b".,:")
_BLOCK_BYTES = 128 << 10  # It fits the processor's cache.
_LATIN_SYMBOL = _table("¢£¤¥°±²³¹¼½¾¬".encode()[1::2])  # By its second byte.


def mark_hashes(texts: Strings) -> np.ndarray:
    """Two hashes of each text's meaningful marks, or else 0, in two rows.

    The first is of their places among its letters too. The second is of their order and the
    digits beside them, which an edit of another word leaves as they were.
    """
    hashes = np.zeros((2, len(texts)), np.uint64)
    if len(places := _marks(texts)):
        owners = np.unique(np.searchsorted(texts.offsets, places, "right") - 1)
        hashes[:, owners] = _hashes(texts.take(owners))
    return hashes


def _marks(texts: Strings) -> np.ndarray:
    """Where each mark starts in the data."""
    data = np.frombuffer(texts.data, np.uint8)
    blocks = range(0, len(data) + 1, _BLOCK_BYTES)
    places = np.concatenate([at + _non_letters(data[at : at + _BLOCK_BYTES]) for at in blocks])
    places = places[(_SYMBOL | _DEPENDS)[data[places]]]
    # Most are the stops and commas of prose, which are passed over at once.
    places = places[~_STOP[data[places]] | _DIGIT[data.take(places + 1, mode="clip")]]
    owners = np.searchsorted(texts.offsets, places, "right")
    before, own, after, third, fourth = (
        np.where(
            (places + step >= texts.offsets[owners - 1]) & (places + step < texts.offsets[owners]),
            data.take(places + step, mode="clip"),
            0,
        )
        for step in range(-1, 4)
    )
    is_minus = (own == ord("-")) & (
        _DIGIT[after] | ((after == ord(".")) & _DIGIT[third])  # -15, -.5
        | (_WORD[before] & ~_WORD[after] & (after != ord("-")) & (after < 128))  # A-, 15-
    )  # fmt: skip
    is_wide = (
        ((own == 0xC2) & _LATIN_SYMBOL[after])
        | ((own == 0xC3) & np.isin(after, (0x97, 0xB7)))  # × and ÷
        | ((own == 0xE2) & ((after > 0x80) | ((third == 0x93) & _DIGIT[fourth])))  # € ≠ −, and –15
        | ((own == 0xF0) & (after == 0x9F))  # Emoji
    )
    return places[
        _SYMBOL[own]
        | is_minus
        | is_wide
        | (_STOP[own] & _DIGIT[after] & (_DIGIT[before] | ~_WORD[before]))  # 1.5, .5
        | ((own == ord("!")) & (after == ord("=")))
        | (_table(b"()")[own] & _table(b":;-")[before])  # A smile or a frown.
    ]


def _non_letters(data: np.ndarray) -> np.ndarray:
    return np.flatnonzero(((data | 32) - np.uint8(ord("a")) >= 26) & (data != ord(" ")))


def _hashes(texts: Strings) -> np.ndarray:
    """For texts that each have a mark."""
    data, places = np.frombuffer(texts.data, np.uint8), _marks(texts)
    owners = np.searchsorted(texts.offsets, places, "right") - 1
    gaps = np.flatnonzero(~_WORD[data])
    starts = texts.offsets[owners]
    letters = places - starts - (np.searchsorted(gaps, places) - np.searchsorted(gaps, starts))
    codes = letters.astype(np.uint64)
    length = 1 + sum(data[places] >= lead for lead in (0xC0, 0xE0, 0xF0))
    for step in range(4):
        codes = codes << np.uint64(8) | data.take(places + step, mode="clip") * (step < length)
    runs, unplaced = offsets_of(np.bincount(owners)), codes & np.uint64(0xFFFFFFFF)
    for at in (places - 1, places + length):
        beside = data.take(at, mode="clip")
        is_own_digit = _DIGIT[beside] & (at >= starts) & (at < texts.offsets[owners + 1])
        unplaced = unplaced << np.uint64(8) | beside * is_own_digit
    return np.array([kernels.hash_runs(each, runs) for each in (codes, unplaced)]) | np.uint64(1)
