"""Faults to plant in made-up records, one for each way in which a check can blame records.

Each takes a record and its number, and gives the faulty record.
"""

import functools
import math
import random

import numpy as np

from tests.checks.blaming import sentences, table
from tests.pictures import encoded, photo, turned
from tests.sounds import sound_file, tone

BOX = "image/object/bbox/"


def rows(count, seed=0):
    rng = random.Random(seed)
    return [
        record
        | {
            "label": rng.randrange(4),
            "price": f"{rng.uniform(1, 99):.2f}",
            "vector": [rng.gauss(0, 1) for _ in range(32)],
            "shape": [rng.randrange(9, 99) for _ in range(3)],
            "review": text,
            "words": (words := text.split()[: rng.randrange(3, 30)]),
            "tags": [rng.randrange(5) for _ in words],
        }
        for record, text in zip(table(count, seed), sentences(count, seed), strict=True)
    ]


@functools.cache
def _jpeg(seed, height=24, width=32, channels=3):
    return encoded(photo(height, width, channels, seed))


def _mask(seed, top=2):
    mask = np.zeros((24, 32), np.uint8)
    mask[seed % 8 : 16], mask[:, 20 + seed % 8 :] = 1, top
    return encoded(mask[:, :, None], "PNG")


def pictures(count, seed=0):
    corners = {f"{BOX}xmin": 0.1, f"{BOX}ymin": 0.2, f"{BOX}xmax": 0.6, f"{BOX}ymax": 0.7}
    return [
        {"image/encoded": _jpeg(1000 * seed + n), "image/mask": _mask(n), **corners}
        | {"image/object/class/label": 1 + n % 3}
        for n in range(count)
    ]


def _clip(n, **more):
    return tone(0.05, pitch=200 + n, **more)


def sounds(count, seed=0):
    return [{"audio": sound_file(_clip(1000 * seed + n))} for n in range(count)]


def sequences(count, seed=0):
    rng = random.Random(seed)
    lengths = (rng.randrange(4, 16) for _ in range(count))
    return [
        {
            "input_ids": [rng.randrange(1, 900) for _ in range(n)] + [0] * (16 - n),
            "input_mask": [1] * n + [0] * (16 - n),
        }
        for n in lengths
    ]


def _set(name, value):
    return lambda record, n: record | {name: value(record, n) if callable(value) else value}


# By the data that they are planted in: the code, and the change.
FAULTS = {
    rows: [
        ("missing-values", _set("age", None)),
        ("missing-values", _set("label", None)),
        ("missing-values", _set("review", "")),
        ("non-finite", _set("amount", math.nan)),
        ("non-finite", _set("weight", math.inf)),
        ("mixed-kinds", _set("age", "old")),
        ("missing-marker", _set("city", "N/A")),
        ("missing-marker", _set("amount", -9999.0)),
        ("numbers-as-text", _set("price", "ask")),
        ("outlier", _set("weight", lambda r, n: r["weight"] * 1e6)),
        ("category-variants", _set("city", lambda r, n: r["city"].upper())),
        ("odd-length", _set("vector", lambda r, n: r["vector"][:31])),
        ("odd-length", _set("shape", lambda r, n: r["shape"][:2])),
        ("odd-length", _set("age", [20, 30])),
        ("zero-vector", _set("vector", [0.0] * 32)),
        ("list-mismatch", _set("tags", lambda r, n: r["tags"][1:])),
        ("malformed-value", _set("city", lambda r, n: str(r["city"].encode()))),
        ("label-out-of-range", _set("label", 255)),
        ("label-out-of-range", _set("label", -1)),
        ("personal-data", _set("review", lambda r, n: f"{r['review']} me{n}@example.org")),
        ("personal-data", _set("review", lambda r, n: f"Call +44 20 7946 {n:04} {r['review']}")),
    ],
    pictures: [
        ("bad-image", _set("image/encoded", lambda r, n: r["image/encoded"][:-40])),
        ("bad-image", _set("image/encoded", b"")),
        ("bad-image", _set("image/encoded", lambda r, n: encoded(photo(24, 32, 3, n), "WEBP"))),
        ("exif-rotation", _set("image/encoded", lambda r, n: turned(photo(24, 32, 3, n), 6))),
        ("blank-image", _set("image/encoded", lambda r, n: encoded(photo(24, 32, 3, n) // 20))),
        ("odd-image", _set("image/encoded", lambda r, n: _jpeg(n, channels=1))),
        ("odd-image", _set("image/encoded", lambda r, n: _jpeg(n, height=20))),
        ("bad-box", _set(f"{BOX}xmin", 0.9)),
        ("bad-box", _set(f"{BOX}ymax", 1.05)),
        ("list-mismatch", _set("image/object/class/label", [1, 2])),
        ("class-mismatch", _set("image/object/class/label", 0)),
        ("bad-mask", _set("image/mask", lambda r, n: _mask(n, top=128))),
    ],
    sounds: [
        ("bad-audio", _set("audio", lambda r, n: r["audio"][:-300])),
        ("bad-audio", _set("audio", lambda r, n: sound_file(_clip(n), subtype="PCM_24"))),
        ("odd-audio", _set("audio", lambda r, n: sound_file(_clip(n, rate=8000), 8000))),
        ("odd-audio", _set("audio", lambda r, n: sound_file(np.clip(_clip(n) * 9, -1, 1)))),
    ],
    sequences: [
        ("bad-tokens", lambda r, n: {"input_ids": [0] * 16, "input_mask": [0] * 16}),
        ("bad-tokens", _set("input_mask", [1] * 2 + [0] * 14)),
    ],
}


def planted(records, change, places):
    return [change(record, n) if n in places else record for n, record in enumerate(records)]
