"""Small data sets for the page's tests, and ways to read the page."""

import io
import random

from PIL import Image

import tfx_inspect
from tests.writing import write

NAN_INDEX = 1234
WORDS = [f"word{number}" for number in range(300)]


def inspected(folder, records, name="data.tfrecord"):
    return tfx_inspect.inspect(str(write(folder / name, records))).contents


def trips():
    """Records by split. One fare is NaN, one is huge, and every tenth tip is absent."""
    rng = random.Random(0)

    def trip(number):
        record = {
            "fare": round(rng.uniform(5, 45) * 4) / 4,
            "id": 2**60 + number,
            "payment": rng.choices(["cash", "card", "voucher"], [6, 3, 1])[0],
        }
        return record if number % 10 == 0 else record | {"tip": rng.randrange(200) / 4}

    train = [trip(number) for number in range(2000)]
    train[NAN_INDEX]["fare"] = float("nan")
    train[77]["fare"] = 90_000.0
    return {"train": train, "eval": [trip(number) for number in range(2000, 3000)]}


def write_splits(folder, splits):
    for name, records in splits.items():
        write(folder / f"Split-{name}" / "data.gz", records, "gzip")
    return str(folder)


def reviews():
    rng = random.Random(0)
    weights = [1 / rank for rank in range(1, len(WORDS) + 1)]
    texts = [" ".join(rng.choices(WORDS, weights, k=rng.randint(8, 40))) for _ in range(80)]
    return [{"text": f"Hello, {text}!", "label": n % 2} for n, text in enumerate(texts)]


def encoded(image, kind="png"):
    file = io.BytesIO()
    image.save(file, kind)
    return file.getvalue()


def photos(count=6):
    """Each has a box from 25% to 75% across and 10% to 50% down, and a mask."""
    mask = Image.new("L", (200, 100))
    mask.paste(1, (50, 10, 150, 50))
    return [
        {
            "image/encoded": encoded(Image.new("RGB", (200, 100), (40 * n, 90, 200)), "jpeg"),
            "image/segmentation/class/encoded": encoded(mask),
            "image/object/bbox/xmin": 0.25,
            "image/object/bbox/xmax": 0.75,
            "image/object/bbox/ymin": 0.1,
            "image/object/bbox/ymax": 0.5,
            "image/object/class/text": "cat" if n % 3 else "dog",
        }
        for n in range(count)
    ]


def column(page, name):
    """The texts of a column of the records table."""
    return page.locator("table.records").evaluate(
        """(table, name) => {
            const at = [...table.rows[0].cells].findIndex(
                (cell) => cell.querySelector(".name").textContent === name);
            return [...table.tBodies[0].rows].map((row) => row.cells[at].textContent);
        }""",
        name,
    )


def header(page, name):
    return page.locator("thead th").filter(has=page.get_by_text(name, exact=True))


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")
