"""Serialized TensorProtos."""

import math

from fuzz.mutation import mutated
from tests.writing import field, varint
from tfx_inspect.records.tensors import read_tensor

# TensorFlow's number for each type, its width, and the field of its own that can hold it.
_TYPES = ((1, 4, 5), (2, 8, 6), (3, 4, 7), (4, 1, 7), (9, 8, 10), (10, 1, 11), (14, 2, 13))


def make(random):
    shape = random.choices((0, 1, 1, 2, 3, 2**39, 2**63), k=random.choice((0, 1, 2, 3, 33)))
    count = min(math.prod(shape), 30)
    dtype, width, own_field = random.choice(_TYPES)
    match random.randrange(3):
        case 0:
            dtype, values = 7, field(8, b"text") * count
        case 1 if own_field >= 7:
            values = field(own_field, varint(random.getrandbits(64)) * count)
        case _:
            values = field(4, random.randbytes(count * width))
    dimensions = b"".join(field(2, b"\x08" + varint(size)) for size in shape)
    return mutated(random, bytes([8, dtype]) + field(2, dimensions) + values)


def check(data):
    if tensor := read_tensor(data):
        assert tensor.to_array().shape == tensor.shape
