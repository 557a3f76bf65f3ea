"""Seeded damage to bytes and to JSON values, for the tests of everything that we parse."""

import copy
import math

ODD_VALUES = [
    *[None, True, False, "", " ", "text", "1", "\0", "../up", "\ud800", "é" * 300],
    *[0, 1, -1, 2**31, -(2**31) - 1, 2**64, 10**400, 0.5, -1e308, 1e308, math.nan, math.inf, -math.inf],
    *[[], [None], [[]], [1, "two"], {}, {"": None}, {"key": {"key": 1}}],
]
NESTING = 200  # json.dumps must still manage it; `mutate_bytes` nests past what json.loads can.


def mutate_bytes(data, rng):
    """`data` flipped, cut short, overwritten, padded, repeated or replaced, as `rng` (a random.Random) picks."""
    data = bytearray(data)

    def somewhere():  # Half the time near the start, where headers are.
        return rng.randrange(min(len(data), rng.choice([256, len(data)])) + 1)

    at, length = somewhere(), rng.choice([1, 2, 4, 8, 64, 4096])
    match rng.choice(["flip", "flip", "flip", "truncate", "cut", "fill", "fill", "insert", "repeat", "replace"]):
        case "flip" if data:
            for _ in range(rng.choice([1, 1, 4, 32])):
                data[somewhere() % len(data)] ^= 1 << rng.randrange(8)
        case "truncate":
            del data[at:]
        case "cut":
            del data[at : at + length]
        case "fill":
            data[at : at + length] = rng.choice([b"\0", b"\x7f", b"\xff"]) * len(data[at : at + length])
        case "insert":
            data[at:at] = rng.randbytes(length)
        case "repeat":
            data[at:at] = data[at : at + length]
        case _:
            data = rng.choice([b"", rng.randbytes(length), b"[" * 100_000, b"null", data * 2])
    return bytes(data)


def mutate_json(value, rng):
    """A copy of `value` with one part, at any depth, removed, renamed, nested deeply or given an odd value."""
    root = [copy.deepcopy(value)]
    parent, key = rng.choice(list(_places(root)))
    match rng.choice(["odd", "odd", "odd", "odd", "remove", "remove", "rename", "quote", "nest"]):
        case "remove" if parent is not root:
            del parent[key]
        case "rename" if isinstance(parent, dict):
            parent[rng.choice([f"{key}s", str(key).upper(), ""])] = parent.pop(key)
        case "quote":
            parent[key] = str(parent[key])
        case "nest":
            for _ in range(rng.choice([1, NESTING])):
                parent[key] = [parent[key]]
        case _:
            parent[key] = copy.deepcopy(rng.choice(ODD_VALUES))
    return root[0]


def _places(container):
    """Every (container, key) that holds a value, at any depth."""
    for key in container if isinstance(container, dict) else range(len(container)):
        yield container, key
        if isinstance(container[key], dict | list):
            yield from _places(container[key])
