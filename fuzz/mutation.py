"""Small random changes to bytes and to JSON."""

import contextlib
import json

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
_BY_TYPE = {
    int: (0, -1, 1, 2**63, 10**400),
    float: (0.0, -1.5, 1.7e308, -1.7e308, 5e-324, 10**400),
    str: ("", "other", "train", "</script>", "\ud800", "x" * 3000, "float", "image", "count"),
    bool: (True, False),
    list: ([], [0], ["x"], [[]]),
    dict: ({}, {"other": 1}),
}
_ANY = [None, *(value for values in _BY_TYPE.values() for value in values)]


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


def mutated_json(random, text):
    """The bytes of the text, with a few of its values changed or removed. Most still parse."""
    if random.random() < 0.1:
        return mutated(random, text.encode())
    tree = json.loads(text)
    places = list(_places(tree))
    for holder, key in random.sample(places, random.choice((1, 1, 2, 3))):
        with contextlib.suppress(LookupError):  # An earlier change may have removed it.
            _change(random, holder, key)
    return json.dumps(tree).encode()


def _places(node):
    if isinstance(node, (dict, list)):
        for key in node if isinstance(node, dict) else range(min(len(node), 4)):
            yield node, key
            yield from _places(node[key])


def _change(random, holder, key):
    match random.randrange(8):
        case 0:
            del holder[key]
        case 1:
            holder[key] = None
        case 2 if isinstance(holder, list):
            holder.append(holder[key])
        case 3:
            holder[key] = json.loads(json.dumps(random.choice(_ANY)))
        case _:
            choices = _BY_TYPE.get(type(holder[key]), _ANY)
            holder[key] = json.loads(json.dumps(random.choice(choices)))
