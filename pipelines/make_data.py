"""Writes made-up data for the example pipelines.

python pipelines/make_data.py data
"""

import io
import random
import sys
from pathlib import Path

import tensorflow as tf
from PIL import Image, ImageDraw


def write_trips(path: Path, seed: int, price: float, count: int = 600) -> None:
    chance = random.Random(seed)
    lines = ["miles,fare,payment"]
    for _ in range(count):
        miles = chance.uniform(1, 10)
        fare = price * miles + chance.uniform(2, 4)
        lines.append(f"{miles:.3f},{fare:.2f},{chance.choice(['cash', 'card'])}")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")


def write_dirty_trips(path: Path, source: Path) -> None:
    """The same trips, then 40 repeats, 5 refunds, 3 of unknown length and 2 paid by "CASH"."""
    lines = source.read_text().splitlines()
    lines += lines[1:41]
    lines += [f"{miles}.5,-{miles}.25,card" for miles in range(1, 6)]
    lines += [f"nan,1{fare}.5,cash" for fare in range(3)]
    lines += [f"{miles}.25,{2 * miles + 3}.5,CASH" for miles in (2, 3)]
    path.write_text("\n".join(lines) + "\n")


def write_shapes(path: Path, damaged: range) -> None:
    chance = random.Random(0)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tf.io.TFRecordWriter(str(path)) as writer:
        for index in range(60):
            image, png = Image.new("RGB", (48, 32), "white"), io.BytesIO()
            draw = ImageDraw.Draw(image)
            left, label = chance.randrange(24), index % 2
            colour = tuple(chance.randrange(200) for _ in range(3))
            (draw.ellipse, draw.rectangle)[label]((left, 4, left + 22, 26), colour)
            image.save(png, "PNG")
            example = tf.train.Example()
            features = example.features.feature
            features["image"].bytes_list.value.append(
                png.getvalue()[: 60 if index in damaged else None]
            )
            features["label"].int64_list.value.append(label)
            writer.write(example.SerializeToString())


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    write_trips(folder / "trips.csv", seed=0, price=2)
    write_dirty_trips(folder / "dirty-trips.csv", folder / "trips.csv")
    for span in range(1, 8):  # Span 5 is cut short, and in span 7 the fares double.
        price, count = 4 if span == 7 else 2, 250 if span == 5 else 600 + 5 * span
        write_trips(folder / f"spans/span-{span}/trips.csv", span, price, count)
    write_shapes(folder / "images/shapes.tfrecord", damaged=range(0))
    write_shapes(folder / "damaged-images/shapes.tfrecord", damaged=range(10, 13))
