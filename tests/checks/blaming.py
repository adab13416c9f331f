"""Plants faults in numbered records, and asks which records a finding blames."""

import random

import tfx_inspect
from tests.writing import write


def table(count=2000, seed=0, classes=2):
    rng = random.Random(seed)
    return [
        {
            "amount": rng.gauss(50, 10),
            "weight": rng.lognormvariate(3, 0.5),
            "age": rng.randrange(18, 90),
            "city": rng.choice(["Oslo", "Lima", "Pune"]),
            "label": rng.randrange(classes),
        }
        for _ in range(count)
    ]


def sentences(count, seed=0):
    words = ["".join(random.Random(n).choices("abcdefghij", k=6)) for n in range(3000)]
    rng = random.Random(seed)
    return [" ".join(rng.choices(words, k=60)) + "." for _ in range(count)]


def saved(folder, train, held_out=None):
    write(folder / "train/data", train)
    if held_out is not None:
        write(folder / "eval/data", held_out)
    return folder


def sharded(folder, shards):
    for number, records in enumerate(shards):
        write(folder / f"train/part-{number}", records)
    return folder


def findings(folder, **options):
    return tfx_inspect.inspect(folder, **options).findings


def only(folder, code, **options):
    """The one finding of the data, which must have this code."""
    found = findings(folder, **options)
    assert [finding.code for finding in found] == [code], [finding.message for finding in found]
    return found[0]


def one(folder, code, **options):
    """The one finding with this code, among any others."""
    [finding] = (finding for finding in findings(folder, **options) if finding.code == code)
    return finding


def blamed(folder, code, **options):
    """The indices of all the records behind a code, by split."""
    picked = {}
    for record in tfx_inspect.load(folder).flagged(code, **options):
        picked.setdefault(record.address.split, []).append(record.address.index)
    return picked
