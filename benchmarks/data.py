"""Seeded datasets. Each is written once, and kept for later runs."""

from __future__ import annotations

import io
import random
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from tests.writing import entry, feature, field
from tfx_inspect.formats.tfrecord.streams import fast_zlib
from tfx_inspect.formats.tfrecord.writer import framed
from tfx_inspect.storage.output import atomic_output

ROOT = Path("build/benchmark-data")

Payloads = Iterable[bytes]


def folder_of(name: str) -> Path:
    """An Examples artifact's folder, with one split."""
    folder = ROOT / name
    if not folder.exists():
        with atomic_output(folder) as draft:
            (draft / "Split-train").mkdir(parents=True)
            DATASETS[name](draft / "Split-train")
    return folder.resolve()


def _write(folder: Path, shards: list[Callable[[], Payloads]], deflate: object = zlib) -> None:
    for number, payloads in enumerate(shards):
        suffix = ".gz" if deflate else ""
        with open(folder / f"data-{number:05}-of-{len(shards):05}{suffix}", "wb") as file:
            deflater = deflate.compressobj(wbits=31) if deflate else None
            for payload in payloads():
                file.write(deflater.compress(framed(payload)) if deflater else framed(payload))
            file.write(deflater.flush() if deflater else b"")


def _floats(name: str, values: np.ndarray) -> list[bytes]:
    start, raw = entry(name, feature(0.0))[:-4], values.astype("<f4").tobytes()
    return [start + raw[at : at + 4] for at in range(0, len(raw), 4)]


def _looked_up(name: str, codes: np.ndarray, value_of: Callable[[int], object]) -> list[bytes]:
    known = {code: entry(name, feature(value_of(code))) for code in np.unique(codes).tolist()}
    return [known[code] for code in codes.tolist()]


def _records(columns: list[list[bytes]], seed: int) -> Iterator[bytes]:
    """Keys come in varying order, as protobuf's C++ maps write them."""
    shuffler = random.Random(seed)
    orders = [shuffler.sample(range(len(columns)), len(columns)) for _ in range(16)]
    for row in zip(*columns, strict=True):
        yield field(1, b"".join([row[at] for at in shuffler.choice(orders)]))


def _tabular(seed: int, count: int = 250_000) -> Iterator[bytes]:
    rng = np.random.default_rng(seed)
    columns = [_floats(f"float_feature_{n}", rng.normal(n, 1 + n, count)) for n in range(8)]
    for n, size in enumerate((2, 7, 24, 1000, 50_000, 1_000_000)):
        columns.append(_looked_up(f"int_feature_{n}", rng.integers(size, size=count), int))
    for n, size in enumerate((4, 100, 5000, 200_000)):
        codes = rng.integers(size, size=count)
        columns.append(_looked_up(f"text_feature_{n}", codes, "value_{}".format))
    return _records(columns, seed)


def _with_copies(seed: int) -> Iterator[bytes]:
    """One record in a hundred is a copy of the one before."""
    last = b""
    for at, record in enumerate(_tabular(seed)):
        yield last if at % 100 == 99 else record
        last = record


def _wide(seed: int, count: int = 5000) -> Iterator[bytes]:
    rng = np.random.default_rng(seed)
    columns = [_floats(f"f{n}", rng.normal(size=count)) for n in range(600)]
    columns += [_looked_up(f"i{n}", rng.integers(100, size=count), int) for n in range(300)]
    columns += [_looked_up(f"s{n}", rng.integers(20, size=count), "v{}".format) for n in range(100)]
    return _records(columns, seed)


def _text(seed: int, count: int = 50_000) -> Iterator[bytes]:
    """Reviews of about 100 words, drawn from 50,000 by Zipf's law."""
    letters = random.Random(0)
    words = [
        "".join(letters.choices("etaoinshrdlucmfw", k=2 + int(np.log1p(rank) * 0.6)))
        for rank in range(50_000)
    ]
    words[300::997] = [f"{word}é" for word in words[300::997]]
    rng, weights = np.random.default_rng(seed), 1 / np.arange(1, len(words) + 1)
    lengths = rng.integers(20, 180, count)
    drawn = np.array(words, object)[
        rng.choice(len(words), lengths.sum(), p=weights / weights.sum())
    ]
    texts = [" ".join(text).capitalize() + "." for text in np.split(drawn, np.cumsum(lengths)[:-1])]
    labels = _looked_up("label", rng.integers(2, size=count), int)
    return _records([[entry("text", feature(text)) for text in texts], labels], seed)


def _jpeg(seed: int, count: int = 5000) -> Iterator[bytes]:
    """Random crops of the two photos that come with scikit-learn."""
    from sklearn.datasets import load_sample_images

    photos, rng = load_sample_images().images, np.random.default_rng(seed)
    images = []
    for top, left in zip(rng.integers(200, size=count), rng.integers(400, size=count), strict=True):
        buffer = io.BytesIO()
        crop = photos[len(images) % 2][top : top + 224, left : left + 224]
        Image.fromarray(crop).save(buffer, "JPEG", quality=int(rng.integers(80, 96)))
        images.append(entry("image/encoded", feature(buffer.getvalue())))
    sides = [[entry(f"image/{side}", feature(224))] * count for side in ("height", "width")]
    labels = _looked_up("image/class/label", rng.integers(10, size=count), int)
    return _records([images, *sides, labels], seed)


def _distinct(seed: int, count: int = 250_000) -> Iterator[bytes]:
    rng = random.Random(seed)
    for _ in range(count):
        ids = (entry(f"id_{n}", feature(rng.randbytes(16).hex())) for n in range(4))
        yield field(1, b"".join(ids))


def _large(seed: int) -> Iterator[bytes]:
    rng = np.random.default_rng(seed)
    for _ in range(25):
        floats = field(2, field(1, rng.normal(size=1_250_000).astype("<f4").tobytes()))
        yield field(1, entry("blob", feature(rng.bytes(5_000_000))) + entry("signal", floats))


def _small_shards(folder: Path) -> None:
    records = list(_tabular(0))
    _write(folder, [lambda n=n: records[n::5000] for n in range(5000)])


def _shards(make: Callable[[int], Payloads], count: int) -> list[Callable[[], Payloads]]:
    return [lambda seed=seed: make(seed) for seed in range(count)]


DATASETS: dict[str, Callable[[Path], None]] = {
    "tabular": lambda folder: _write(folder, _shards(_tabular, 4)),
    "one-file": lambda folder: _write(folder, [lambda: (r for n in range(4) for r in _tabular(n))]),
    "copies": lambda folder: _write(folder, _shards(_with_copies, 4)),
    "wide": lambda folder: _write(folder, _shards(_wide, 4)),
    "text": lambda folder: _write(folder, _shards(_text, 4)),
    "jpeg": lambda folder: _write(folder, _shards(_jpeg, 4), deflate=None),
    "1-million": lambda folder: _write(folder, _shards(_tabular, 4), fast_zlib),
    "10-million": lambda folder: _write(folder, _shards(_tabular, 40), fast_zlib),
    "10-million-copies": lambda folder: _write(folder, _shards(_with_copies, 40), fast_zlib),
    "distinct-strings": lambda folder: _write(folder, _shards(_distinct, 12), fast_zlib),
    "large-records": lambda folder: _write(folder, _shards(_large, 4), deflate=None),
    "small-shards": _small_shards,
}


if __name__ == "__main__":
    print(folder_of(sys.argv[1]))
