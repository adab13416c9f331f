"""The outline and the name of a payload that is not an Example."""

from fuzz.encodings import random_example
from fuzz.mutation import mutated
from tests.writing import field
from tfx_inspect.records.outline import outline, payload_name


def make(random):
    data = random.choice((random_example(random), b"plain text\n", b"\x09" + bytes(8), b""))
    for _ in range(random.choice((0, 0, 1, 2, 12))):
        data = field(random.randint(1, 7), data) + random.choice((b"", b"\x15abcd", b"\x08\x01"))
    return mutated(random, data)


def check(data):
    assert len(outline(data).encode().decode()) <= 2001
    assert payload_name(data)
