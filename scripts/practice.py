"""Writes the made-up files that the manual's examples read, some with faults on purpose.

python -m scripts.practice build/practice
"""

import csv
import io
import math
import sys
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from tests.sounds import sound_file, tone
from tests.writing import write

Row = dict[str, Any]

CONFIG = """\
label = "rating"
key_features = ["maker"]
drop = ["non-finite:rating", "duplicates"]
drop_features = ["stars"]
resplit = { train = 0.8, eval = 0.2 }
shuffle = true
fail_on = "warning"

[set]
genre = "lower(trim(genre))"
megabytes = "try_cast(megabytes as double)"
reviews = "nullif(reviews, -999)"
"""
GENRES = ("games", "music", "tools", "travel")
SHAPES = ("ball", "box", "cone")


def trips(chance: Random, count: int, customers: range = range(1000, 2000)) -> list[Row]:
    """Taxi trips. The label says whether the driver got a tip, and so `tip` gives it away."""
    rows = []
    for _ in range(count):
        miles, payment = chance.lognormvariate(1, 0.7), chance.choice(["card", "cash"])
        fare = 3 + 2.25 * miles + chance.uniform(0, 3)
        label = int(chance.random() < (0.6 if payment == "card" else 0.3))
        rows.append(
            {
                "company": chance.choice(["Blue", "Blue", "Metro", "Sun"]),
                "customer_id": f"c{chance.choice(customers)}",
                "fare": round(fare, 2),
                "label": label,
                "miles": round(miles, 2),
                "payment": payment,
                "tip": round(label * fare * chance.uniform(0.1, 0.25), 2),
            }
        )
    return rows


def spoiled(rows: list[Row], chance: Random) -> list[Row]:
    """With 60 copies, 12 fares that are NaN, and 5 refunds."""
    for row in rows[200:212]:
        row["fare"] = math.nan
    for row in rows[300:305]:
        row["fare"] *= -1
    return chance.sample(rows + rows[:60], len(rows) + 60)


def write_examples(folder: Path, chance: Random) -> None:
    """80 of the evaluation records are also in training."""
    train = trips(chance, 3940)
    evaluation = trips(chance, 920, range(2000, 2250)) + train[100:180]
    write(folder / "Split-train" / "data.gz", spoiled(train, chance), "gzip")
    write(folder / "Split-eval" / "data.gz", chance.sample(evaluation, 1000), "gzip")


def write_shards(folder: Path, chance: Random) -> None:
    """One shard has a flipped bit, and another was cut short."""
    paths = [write(folder / f"train-0000{n}-of-00004", trips(chance, 500)) for n in range(4)]
    flipped = bytearray(paths[1].read_bytes())
    flipped[31_000] ^= 1
    paths[1].write_bytes(flipped)
    paths[3].write_bytes(paths[3].read_bytes()[:50_000])


def write_people(path: Path, chance: Random) -> None:
    """Three records do not fit the spec that fits the rest."""
    rows: list[Row] = [
        {
            "age": chance.randint(18, 90),
            "city": chance.choice(["Lima", "Oslo", "Pune"]),
            "scores": [round(chance.random(), 2) for _ in range(3)],
        }
        for _ in range(1000)
    ]
    rows[412]["age"] = 37.5
    rows[640]["scores"].pop()
    del rows[903]["city"]
    write(path, rows)


def scene(chance: Random) -> Row:
    """A picture of a few shapes, with their boxes, as the Object Detection API stores it."""
    width, height = 240, 160
    image = Image.new("RGB", (width, height), tuple(chance.randint(205, 245) for _ in range(3)))
    draw, boxes, names = ImageDraw.Draw(image), [], []
    for slot in chance.sample(range(3), chance.randint(1, 3)):
        side, name = chance.randint(44, 70), chance.choice(SHAPES)
        left, top = slot * 80 + chance.randint(2, 78 - side), chance.randint(18, 155 - side)
        right, bottom = left + side, top + side
        colour = tuple(chance.randint(20, 190) for _ in range(3))
        if name == "cone":
            draw.polygon([(left, bottom), (right, bottom), (left + side // 2, top)], colour)
        else:
            (draw.ellipse if name == "ball" else draw.rectangle)((left, top, right, bottom), colour)
        boxes.append((left / width, top / height, right / width, bottom / height))
        names.append(name)
    image.save(encoded := io.BytesIO(), "JPEG", quality=90)
    sides = zip(("xmin", "ymin", "xmax", "ymax"), zip(*boxes, strict=True), strict=True)
    return {
        "image/encoded": encoded.getvalue(),
        "image/height": height,
        "image/width": width,
        "image/object/class/text": names,
        **{f"image/object/bbox/{side}": list(values) for side, values in sides},
    }


def write_images(path: Path, chance: Random) -> None:
    """One record has its boxes' left and right swapped, and one image is cut short."""
    rows = [scene(chance) for _ in range(60)]
    left, right = "image/object/bbox/xmin", "image/object/bbox/xmax"
    rows[3][left], rows[3][right] = rows[3][right], rows[3][left]
    rows[41]["image/encoded"] = rows[41]["image/encoded"][:1000]
    write(path, rows)


def reviews(chance: Random) -> list[Row]:
    rows = []
    for _ in range(300):
        stars = chance.randint(1, 5)
        words = ("awful", "slow", "fine", "quick", "lovely")[max(0, stars - 2) : stars]
        first, second = chance.sample(("ride", "driver", "car", "route", "booking"), 2)
        text = f"The {first} was {chance.choice(words)}, and the {second} was {words[-1]}."
        rows.append({"text": text, "stars": stars})
    return rows


def apps(chance: Random) -> list[Row]:
    """A scraped table of apps and their ratings, in order of the rating, with its usual faults."""
    rows: list[Row] = []
    for number in range(1500):
        rating, genre = round(chance.triangular(1, 5, 4.3), 2), chance.choice(GENRES)
        megabytes = f"{chance.lognormvariate(3, 0.6):.1f}"
        rows.append(
            {
                "maker": f"maker-{chance.randrange(400)}",
                "genre": f"{genre.title()} " if number % 47 == 0 else genre,
                "megabytes": "varies" if number % 30 == 0 else megabytes,
                "reviews": -999 if number % 40 == 0 else chance.randrange(900),
                "stars": round(rating * 20, 1),
                "rating": math.nan if number % 25 == 0 else rating,
            }
        )
    return sorted(rows + chance.sample(rows, 45), key=lambda row: row["stars"])


def write_csv(path: Path, rows: list[Row]) -> None:
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def write_spans(folder: Path, chance: Random) -> None:
    """Two weeks and a day, with quiet weekends. On the last day a tenth of the fares are cents."""
    for day in range(15):
        rows = trips(chance, round((260 if day % 7 > 4 else 400) * chance.uniform(0.96, 1.04)))
        rows = [{name: row[name] for name in ("miles", "fare", "payment")} for row in rows]
        for row in rows[::10] if day == 14 else ():
            row["fare"] = round(row["fare"] * 100, 1)
        write(folder / f"span-{day + 1}" / "trips.tfrecord", rows)


def write_all(folder: Path) -> None:
    write_examples(folder / "examples", Random(1))
    write_shards(folder / "shards", Random(2))
    write_spans(folder / "spans", Random(8))
    write_people(folder / "people.tfrecord", Random(3))
    write_images(folder / "images.tfrecord", Random(4))
    write_csv(folder / "trips.csv", spoiled(trips(Random(5), 1940), Random(5)))
    write_csv(folder / "apps.csv", apps(Random(7)))
    write_csv(folder / "reviews.csv", reviews(Random(6)))
    (folder / "checks.toml").write_text(CONFIG)
    write(folder / "tokens.tfrecord", [{"input_ids": [1, 2, 3, 0]}, {"input_ids": [1, 2, 0, 0]}])
    (folder / "wordpieces.txt").write_text("[PAD]\nhello\nworld\n##s\n")
    write(folder / "sounds.tfrecord", [{"audio": sound_file(tone(pitch=n))} for n in (220, 440)])
    vectors = (np.linspace(n, n + 1, 64) for n in range(1, 4))
    write(folder / "vectors.tfrecord", [{"vector": vector.tobytes()} for vector in vectors])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    write_all(Path(sys.argv[1]))
    print(f"Wrote the practice files to {sys.argv[1]}.")
