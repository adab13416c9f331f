"""Real datasets as lists of records, and clean shuffled twins of them."""

from __future__ import annotations

import csv
import io
import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image, ImageFilter

import tfx_inspect

Record = dict[str, Any]

_MAX_RECORDS = 4000
_TRAINING_FILES = 4


@dataclass(frozen=True)
class Set:
    """A dataset, with the features that faults can be planted in."""

    records: list[Record]
    label: str | None = None
    has_classes: bool = True
    is_table: bool = False
    text: str | None = None
    image: str | None = None
    mask: str | None = None
    vector: str | None = None


@dataclass
class Case:
    """The files of each split. A fault changes them in place."""

    source: Set
    splits: dict[str, list[list[Record]]]

    def records(self, split: str = "train") -> list[Record]:
        return [record for file in self.splits[split] for record in file]

    def everything(self) -> list[Record]:
        return [record for split in self.splits for record in self.records(split)]

    def deal(self, records: list[Record], split: str = "train") -> None:
        """Replaces a split's records, keeping their order and the number of files."""
        size = math.ceil(len(records) / len(self.splits[split]))
        self.splits[split] = [records[at : at + size] for at in range(0, len(records), size)]


def twin(source: Set, seed: int) -> Case:
    """A random part of the set, with a quarter held out. Copies that it came with are dropped."""
    rng = random.Random(seed)
    distinct = list({_inputs(source, record): record for record in source.records}.values())
    count = round(min(len(distinct), _MAX_RECORDS) * rng.uniform(0.7, 1))
    records = [dict(record) for record in rng.sample(distinct, count)]
    case = Case(source, {"train": [[]] * _TRAINING_FILES, "eval": [[]]})
    case.deal(records[count // 4 :])
    case.deal(records[: count // 4], "eval")
    return case


def _inputs(source: Set, record: Record) -> str:
    if content := source.text or source.image:
        return repr(record[content])
    return repr([value for name, value in sorted(record.items()) if name != source.label])


def _read(path: Path, *dropped: str) -> list[Record]:
    return [
        {name: _one(values) for name, values in record.lists.items() if name not in dropped}
        for record in tfx_inspect.load(path)
    ]


def _one(values: Any) -> Any:
    values = values.tolist() if hasattr(values, "tolist") else list(values or ())
    return None if not values else values[0] if len(values) == 1 else values


def _csv(path: Path) -> list[Record]:
    """Typed as CsvExampleGen does it."""
    with open(path, newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    types = {name: _type_of([row[name] for row in rows if row[name]]) for name in rows[0]}
    return [{n: types[n](cell) if cell else None for n, cell in row.items()} for row in rows]


def _type_of(cells: list[str]) -> type:
    for kind in (int, float):
        try:
            list(map(kind, cells))
        except ValueError:
            continue
        return kind
    return str


def _taxi(corpus: Path) -> Set:
    """With the label of TFX's tutorial, and without outliers such as a trip of 20 hours."""
    limits = {"trip_seconds": 4 * 3600, "fare": 200, "trip_miles": 200}
    rows = _csv(corpus / "csv/taxi/data.csv")
    rows = [row for row in rows if all((row[name] or 0) < most for name, most in limits.items())]
    for row in rows:
        row["big_tipper"] = int((row.pop("tips") or 0) > 0.2 * (row["fare"] or math.inf))
    return Set(rows, "big_tipper", is_table=True)


def _masked_tiles(corpus: Path) -> Set:
    """The corpus has no real masks, so regions of like brightness stand in for objects."""

    def tiles(photo: Image.Image) -> Iterator[Record]:
        levels = photo.convert("L").filter(ImageFilter.GaussianBlur(4))
        mask = levels.point(lambda level: (0, 1, 15, 255)[min(level // 56, 3)])
        for left in range(0, photo.width - 99, 100):
            box = left, 40, left + 100, 140
            yield {"image": saved(photo.crop(box), "JPEG"), "mask": saved(mask.crop(box), "PNG")}

    photos = (Image.open(io.BytesIO(r["image_raw"])) for r in _read(corpus / "tfx-flowers"))
    return Set([tile for photo in photos for tile in tiles(photo)], image="image", mask="mask")


def saved(picture: Image.Image, file_format: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, file_format, **options)
    return buffer.getvalue()


def _bundled(name: str, has_classes: bool = True) -> Set:
    """One of the tables that come with scikit-learn."""
    from sklearn import datasets

    frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
    return Set(frame.to_dict("records"), "target", has_classes, is_table=True)


def _table(records: list[Record], label: str, has_classes: bool = True) -> Set:
    return Set(records, label, has_classes, is_table=True)


SETS: dict[str, Callable[[Path], Set]] = {
    "taxi": _taxi,
    "sepsis": lambda c: _table(_read(c / "user-sepsis-examples", "patient_id"), "isSepsis"),
    "california": lambda c: _table(
        _csv(c / "csv/california/california_housing_train.csv"), "median_house_value", False
    ),
    "concrete": lambda c: _table(_csv(c / "csv/concrete/concrete_data.csv"), "Strength", False),
    "penguin": lambda c: _table(_csv(c / "csv/penguin/penguins_processed.csv"), "species"),
    "iris": lambda c: _table(_read(c / "tfx-iris-old-layout"), "variety"),
    "mrpc": lambda c: Set(_read(c / "bert-mrpc"), "label_ids", vector="input_ids"),
    "mnist": lambda c: Set(_read(c / "tfx-mnist"), "image_class", vector="image_floats"),
    "cifar10": lambda c: Set(_read(c / "tfx-cifar10"), "label", image="image"),
    "flowers": lambda c: Set(
        _read(c / "tfx-flowers", "height", "width", "depth"), image="image_raw"
    ),
    "tiles": _masked_tiles,
    "imdb": lambda c: Set(_csv(c / "csv/imdb/imdb_small_with_labels.txt"), "label", text="text"),
    "c4": lambda c: Set(_read(c / "tfds-c4"), text="text"),
    # No threshold was tuned on these.
    "cancer": lambda _: _bundled("breast_cancer"),
    "wine": lambda _: _bundled("wine"),
    "digits": lambda _: _bundled("digits"),
    "diabetes": lambda _: _bundled("diabetes", has_classes=False),
}
