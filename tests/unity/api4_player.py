"""A stand-in for Udacity's player. It has a wire codec of its own, which a test holds to Unity's bytes.

Observations are random, from the seed. The entries for velocity give the step's number and the action, and are -13
in an episode's last message, which shows the next world.
"""

import io
import random
import struct
from pathlib import Path

METHOD = "/communicator_objects.UnityToExternal/Exchange"
NEXT_WORLD = -13.0


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def put(number, value):
    if isinstance(value, bytes):
        return varint(number << 3 | 2) + varint(len(value)) + value
    if not value:
        return b""
    return (
        varint(number << 3 | 5) + struct.pack("<f", value)
        if isinstance(value, float)
        else varint(number << 3) + varint(value)
    )


def get(message, *path):
    """The field at the end of a path of field numbers, or None."""
    stream = io.BytesIO(message)

    def read_varint():
        (byte,) = stream.read(1)
        return byte if byte < 128 else byte - 128 + (read_varint() << 7)

    while stream.tell() < len(message):
        tag, value = read_varint(), read_varint()
        value = stream.read(value) if tag & 7 == 2 else value
        if tag >> 3 == path[0]:
            return get(value, *path[1:]) if path[1:] else value
    return None


READY = put(1, put(1, 200))


def hello(version="API-4", size=37, visual=False):
    senses = put(2, 1) + put(3, 4) + put(4, put(1, 84) + put(2, 84)) if visual else put(1, size) + put(2, 1) + put(3, 4)
    brain = senses + put(5, b"") * 4 + put(7, 1) + put(8, b"BananaBrain") + put(9, 2)
    academy = put(1, b"Academy") + put(2, version.encode()) + put(3, b"unity-environment.log") + put(5, brain)
    return READY + put(2, put(2, academy))


def report(values, action, reward, done, image=None):
    senses = put(2, image) if image else put(1, struct.pack(f"<{len(values)}f", *values))
    agent = senses + put(4, struct.pack("<f", action)) + put(7, reward) + put(8, done) + put(9, done) + put(10, -1234)
    return READY + put(2, put(1, put(1, done) + put(2, put(1, b"BananaBrain") + put(2, put(1, agent)))))


def understand(reply):
    if get(reply, 1, 1) != 200:
        return {"command": "quit"}
    if get(reply, 3, 2) is not None:
        return {"command": "seed", "seed": get(reply, 3, 2, 1) or 0}
    order = {"command": ["step", "reset"][get(reply, 3, 1, 4) or 0], "training": bool(get(reply, 3, 1, 3))}
    if order["command"] == "step":
        assert get(reply, 3, 1, 1, 1) == b"BananaBrain"
        (order["action"],) = struct.unpack("<f", get(reply, 3, 1, 1, 2, 1, 1))
    return order


def photograph(shade):
    """Red above, and below a blue of the given shade."""
    from PIL import Image

    picture, file = Image.new("RGB", (84, 84), (0, 0, shade)), io.BytesIO()
    picture.paste((255, 0, 0), (0, 0, 84, 32))
    picture.save(file, "JPEG")
    return file.getvalue()


def play():
    from player_kit import OPTIONS, dial, misbehave, note

    call, visual = dial("--port", OPTIONS.get("method", METHOD)), OPTIONS.get("visual", False)
    Path("unity-environment.log").write_text("the academy is up\n")
    message, step, done = hello(OPTIONS.get("version", "API-4"), OPTIONS.get("size", 37), visual), 0, True
    while (order := understand(call(message)))["command"] != "quit":
        if order["command"] != "step":
            note(**order)
        if order["command"] == "seed":
            world, message = random.Random(order["seed"]), READY
            continue
        assert order["command"] == "reset" or not done, "only RESET may follow the seed or an episode's end"
        step, action = (step + 1, order["action"]) if order["command"] == "step" else (0, 0.0)
        misbehave(step)
        done = step == 300
        values = [world.random() for _ in range(35)] + ([NEXT_WORLD] * 2 if done else [step / 100, action])
        image = photograph(255 if done else world.randrange(200)) if visual else None
        message = report(values, action, [0.0, -1.0, 0.0, 1.0][int(action)], done, image)
        if OPTIONS.get("garble") == step:
            message = report(values[:5], action, 0.0, done)
    note(command="quit")
    misbehave("quit")


if __name__ == "__main__":
    play()
