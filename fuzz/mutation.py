"""Small random changes to bytes."""

_EDGES = (
    *(bytes([byte]) for byte in (0, 1, 2, 8, 0x0A, 0x0B, 0x0C, 0x12, 0x1A, 0x7F, 0x80, 0xFF)),
    b"\x80\x00",
    b"\xff" * 4,
    b"\x00" * 8,
    b"\xff\xff\xff\xff\x0f",
    b"\x8a\x80\x80\x80\x10",
    b"\xff" * 9 + b"\x7f",
    b"\xed\xa0\x80",
)


def mutated(random, data):
    """The data after none, one or several changes. Most keep its length, and so its structure."""
    data = bytearray(data)
    for _ in range(random.choice((0, 1, 1, 1, 2, 3, 8))):
        at, size = random.randint(0, len(data)), random.choice((1, 1, 2, 4, 16, 64))
        edge, source = random.choice(_EDGES), random.randint(0, len(data))
        match random.randrange(10):
            case 0 | 1 | 2 if at < len(data):
                data[at] ^= 1 << random.randrange(8)
            case 3 | 4:
                data[at : at + len(edge)] = edge
            case 5:
                data[at : at + size] = random.randbytes(size)
            case 6:
                data[at:at] = edge
            case 7:
                data[at:at] = data[source : source + size]
            case 8:
                del data[at : at + size]
            case 9:
                del data[at:]
    return bytes(data)
