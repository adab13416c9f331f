"""Random Examples and SequenceExamples, in every encoding that protobuf allows."""

import struct

from fuzz.mutation import mutated
from tests.writing import varint

_KEYS = ("a", "b", "", "größe", "image/encoded", "k" * 130)
_INTS = (0, 1, -1, 127, 128, 2**31, 2**40 + 5, 2**63 - 1, -(2**63))
_FLOATS = (0.0, -0.0, -122.05, 1e-45, 3e38, float("inf"), float("nan"))
_BYTES = (b"", b"x", b"\xff\x00", "é".encode(), b"long " * 30)


def random_example(random, damage=0.0, unknown_share=0.06):
    """With `damage`, that share of fields is mutated, inside lengths that are still right."""

    def padded(number):
        plain = varint(number)
        if len(plain) > 3 or random.random() > 0.05:
            return plain
        return plain[:-1] + bytes([plain[-1] | 0x80]) + b"\x80" * random.randrange(2) + b"\0"

    def sized(number, body):
        body = mutated(random, body) if random.random() < damage else body
        return padded(number << 3 | 2) + padded(len(body)) + body

    def unknown():
        number = random.choice((4, 15, 16, 2**29 - 1))
        match random.randrange(6):
            case 0:
                return padded(number << 3) + varint(random.choice(_INTS))
            case 1:  # A known number with another wire type is unknown too.
                return padded(random.choice((1, 2, 3)) << 3 | 1) + random.randbytes(8)
            case 2:
                return sized(number, random.randbytes(3))
            case 3:
                return padded(number << 3 | 5) + random.randbytes(4)
        return padded(number << 3 | 3) + message([]) + padded(number << 3 | 4)

    def message(fields):
        while random.random() < unknown_share:
            fields.insert(random.randint(0, len(fields)), unknown())
        return b"".join(fields)

    def some(make, counts=(0, 1, 1, 1, 1, 1, 2, 3)):
        return [make() for _ in range(random.choice(counts))]

    def run_of(kind):
        if kind == 1:
            return sized(1, random.choice(_BYTES))
        if kind == 2:
            tag, items = b"\x0d", some(lambda: struct.pack("<f", random.choice(_FLOATS)))
        else:
            tag, items = b"\x08", some(lambda: padded(random.choice(_INTS)))
        packed = random.random() < 0.7
        return sized(1, b"".join(items)) if packed else b"".join(tag + item for item in items)

    def value_list():
        kind = random.randint(1, 3)
        return sized(kind, message(some(lambda: run_of(kind))))

    def feature():
        return message(some(value_list))

    def steps():
        return message(some(lambda: sized(1, feature()), (0, 1, 2, 3)))

    def entry(value):
        fields = some(lambda: sized(1, random.choice(_KEYS).encode()))
        fields += some(lambda: sized(2, value()))
        random.shuffle(fields)
        return sized(1, message(fields))

    fields = some(lambda: sized(1, message(some(lambda: entry(feature), (0, 1, 2, 4)))), (1, 1, 2))
    fields += some(lambda: sized(2, message(some(lambda: entry(steps)))), (0, 0, 1, 2))
    random.shuffle(fields)
    return message(fields)
