"""Seeded datasets. Each is written once, and kept for later runs."""

from __future__ import annotations

import io
import os
import random
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from tests.writing import entry, example, feature, field
from tfx_inspect.formats.tfrecord.payloads import Payloads
from tfx_inspect.formats.tfrecord.streams import fast_zlib
from tfx_inspect.formats.tfrecord.writer import framed
from tfx_inspect.storage.output import atomic_output

ROOT = Path("build/benchmark-data")


def folder_of(name: str) -> Path:
    """An Examples artifact's folder, with one split."""
    folder = ROOT / name
    if not folder.exists():
        with atomic_output(folder) as draft:
            (draft / "Split-train").mkdir(parents=True)
            DATASETS[name](draft / "Split-train")
    return folder.resolve()


def _write(
    folder: Path, shards: list[Callable[[], Iterable[bytes]]], deflate: object = zlib
) -> None:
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


def _many_shards(folder: Path, count: int = 20_000) -> None:
    records = list(_tabular(0))
    _write(folder, [lambda n=n: records[n::count] for n in range(count)])


def _sequences(seed: int, count: int = 50, steps: int = 10_000) -> Iterator[bytes]:
    rng = np.random.default_rng(seed)
    start = field(1, feature(0.0))[:-4]
    ids = [field(1, feature(number)) for number in range(1000)]
    names = [field(1, feature(f"event_{number}")) for number in range(20)]
    for _ in range(count):
        raw = rng.normal(size=steps).astype("<f4").tobytes()
        lists = {
            "signal": (start + raw[at : at + 4] for at in range(0, len(raw), 4)),
            "item": map(ids.__getitem__, rng.integers(1000, size=steps).tolist()),
            "event": map(names.__getitem__, rng.integers(20, size=steps).tolist()),
        }
        context = entry("label", feature(int(rng.integers(2))))
        yield field(1, context) + field(
            2, b"".join(entry(n, b"".join(s)) for n, s in lists.items())
        )


def _many_features(seed: int, count: int = 625, features: int = 20_000) -> Iterator[bytes]:
    rng = np.random.default_rng(seed)
    entries = [entry(f"gene_{n:05}", feature(0.0)) for n in range(features)]
    record = np.frombuffer(b"".join(entries), np.uint8).reshape(features, -1).copy()
    for _ in range(count):
        record[:, -4:] = rng.normal(size=(features, 1)).astype("<f4").view(np.uint8)
        yield field(1, record.tobytes())


def _sparse(seed: int, count: int = 5000) -> Iterator[bytes]:
    rng = random.Random(seed)
    for _ in range(count):
        yield example({f"word_{n}": rng.random() for n in rng.sample(range(30_000), 20)})


def _embeddings(seed: int, count: int = 50_000) -> Iterator[bytes]:
    rng = np.random.default_rng(seed)
    for row in rng.standard_normal((count, 768), np.float32):
        vector = entry("embedding", field(2, field(1, row.tobytes())))
        yield field(1, vector + entry("label", feature(int(row[:9].sum() > 0))))


def _many_splits(folder: Path) -> None:
    records = list(_tabular(0, 200_000))
    for number in range(200):
        (split := folder.with_name(f"Split-day{number}") if number else folder).mkdir(exist_ok=True)
        _write(split, [lambda number=number: records[number::200]])


def _csv(folder: Path, count: int = 200_000) -> None:
    rng = np.random.default_rng(0)
    columns = {f"float_{n}": rng.normal(n, 1 + n, count).round(4) for n in range(8)}
    columns |= {f"int_{n}": rng.integers(10**n + 1, size=count) for n in range(4)}
    columns |= {f"text_{n}": rng.integers(4 * 30**n, size=count).astype(str) for n in range(3)}
    columns |= {name: np.char.add("value ", columns[name]) for name in columns if "text" in name}
    pd.DataFrame(columns).to_csv(folder / "data.csv", index=False)


def _table_as(suffix: str, folder: Path) -> None:
    """The table, with each of its files as Parquet or as CSV."""
    import tfx_inspect

    for file in folder_of("tabular").glob("*/*"):
        frame = tfx_inspect.load(file).sql("select columns('feature') from records")
        path = folder / file.with_suffix(suffix).name
        (frame.to_csv if suffix == ".csv" else frame.to_parquet)(path, index=False)


def _narrow(folder: Path, files: int = 100, count: int = 1_000_000) -> None:
    """Records of one large integer, of which 1% are copies of those in another file."""
    record = np.frombuffer(example({"key": 1 << 62}), np.uint8)
    for number in range(files):
        keys, earlier = (
            np.random.default_rng(seed % files).integers(128, 256, (count, 8), np.uint8)
            for seed in (number, number + 1)
        )
        keys[::100] = earlier[1::100]
        records = np.tile(record, (count, 1))
        records[:, -9:-1] = keys
        sizes = np.full(count, len(record))
        rows = Payloads(records.tobytes(), np.arange(count) * len(record), sizes)
        with open(folder / f"data-{number:05}.gz", "wb") as file, rows.writer(file) as write:
            write(rows)


def _ten_times(name: str, folder: Path) -> None:
    """Each file ten times over, as links. So most records are copies, which costs a little more."""
    for file in folder_of(name).glob("*/*"):
        (split := folder.with_name(file.parent.name)).mkdir(exist_ok=True)
        for copy in range(10):
            os.link(file, split / f"{copy}-{file.name}")


def _shards(
    make: Callable[[int], Iterable[bytes]], count: int
) -> list[Callable[[], Iterable[bytes]]]:
    return [lambda seed=seed: make(seed) for seed in range(count)]


def _transformed(folder: Path) -> None:
    from benchmarks.transformed import run_transform

    folder.rmdir()  # This one is a pipeline's folder, and has no split.
    run_transform(folder_of("tabular"), folder.parent)


DATASETS: dict[str, Callable[[Path], None]] = {
    "tabular": lambda folder: _write(folder, _shards(_tabular, 4)),
    "one-file": lambda folder: _write(folder, [lambda: (r for n in range(4) for r in _tabular(n))]),
    "copies": lambda folder: _write(folder, _shards(_with_copies, 4)),
    "wide": lambda folder: _write(folder, _shards(_wide, 4)),
    "text": lambda folder: _write(folder, _shards(_text, 4)),
    "jpeg": lambda folder: _write(folder, _shards(_jpeg, 4), deflate=None),
    "10-million": lambda folder: _write(folder, _shards(_with_copies, 40), fast_zlib),
    "distinct-strings": lambda folder: _write(folder, _shards(_distinct, 12), fast_zlib),
    "large-records": lambda folder: _write(folder, _shards(_large, 4), deflate=None),
    "one-value": lambda folder: _write(
        folder, [lambda: [example({"blob": random.Random(0).randbytes(100_000_000)})]], None
    ),
    "100-million": _narrow,
    "table-parquet": partial(_table_as, ".parquet"),
    "table-csv": partial(_table_as, ".csv"),
    "csv": _csv,
    "transformed": _transformed,
}
SHAPES: dict[str, Callable[[Path], None]] = {
    "sequences": lambda folder: _write(folder, _shards(_sequences, 4), fast_zlib),
    "many-features": lambda folder: _write(folder, _shards(_many_features, 2), fast_zlib),
    "sparse": lambda folder: _write(folder, _shards(_sparse, 4)),
    "embeddings": lambda folder: _write(folder, _shards(_embeddings, 4), deflate=None),
    "many-splits": _many_splits,
    "many-shards": _many_shards,
}
DATASETS |= SHAPES | {f"{name}-x10": partial(_ten_times, name) for name in SHAPES}


if __name__ == "__main__":
    print(folder_of(sys.argv[1]))
