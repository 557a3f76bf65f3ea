"""Seeded damage to a run folder, and what each command must make of it."""

import json
import math
import shutil
from contextlib import suppress

import numpy as np

from gym_arcade.agents.arrays import as_array, from_array
from gym_arcade.cli import main
from gym_arcade.runs.files import read_arrays, write_arrays
from tests.mutations import mutate_bytes, mutate_json

COMMANDS = {
    "eval": ("eval {run} --episodes 2 --cap 3", ["run.json", "best.safetensors"]),
    "record": ("record {run} --last --seconds 0.1 --scale 0.1 --out {run}.gif", ["run.json", "last.safetensors"]),
    "report": ("report {run} --out {run}.html", ["run.json", "curve.csv", "score.json", "best.safetensors"]),
    "resume": (
        "train --resume {run} --steps {steps} --eval-episodes 1",
        ["run.json", "curve.csv", "best.safetensors", *["checkpoint.safetensors"] * 6],
    ),
}
ODD_CELLS = ["", "x", "-1", "0.5", "nan", "inf", "1e308", "1e30", "9" * 400, '"', "1,2"]


def try_damaged(sound, run, command, rng):
    """Run a command on a damaged copy. Returns its error, which names a file and has changed none, or None."""
    shutil.copytree(sound, run)
    steps = json.loads((run / "run.json").read_text())["progress"]["steps"] + 200
    line, names = COMMANDS[command]
    damage(run / rng.choice([name for name in names if (run / name).exists()]), rng)
    before = contents(run)
    try:
        main([word.format(run=run, steps=steps) for word in line.split()])
    except SystemExit as stop:
        assert str(run) in stop.code and "\n" not in stop.code, stop.code
        after = contents(run)
        if "once that is mended" in stop.code:  # Training began, and diverged.
            before = {name: before[name] for name in before if name.endswith(".safetensors")}
        assert before.items() <= after.items(), stop.code
        return stop.code
    return None


def contents(run):
    return {path.name: path.read_bytes() for path in run.iterdir() if path.is_file() and path.name != ".lock"}


def damage(path, rng):
    data, luck = path.read_bytes(), rng.random()
    if luck < 0.04:
        path.unlink()
        if rng.random() < 0.3:
            path.mkdir()
    elif luck < 0.2:
        path.write_bytes(mutate_bytes(data, rng))
    elif path.suffix == ".json":
        path.write_text(json.dumps(mutate_json(json.loads(data), rng)))
    elif path.suffix == ".csv":
        rows = [line.split(",") for line in data.decode().splitlines()]
        rng.choice(rows)[rng.randrange(5)] = rng.choice(ODD_CELLS)
        path.write_text("\n".join(map(",".join, rows)))
    elif luck < 0.35:
        edit_header(path, lambda header: damaged_header(header, rng))
    else:  # With a checksum that is right, as another program might write it.
        arrays, notes = read_arrays(path)
        name = rng.choice(sorted(arrays))
        if luck < 0.5:
            notes = mutate_json(notes, rng)
        elif luck < 0.55:
            del arrays[name]
        else:
            arrays[name] = damaged_array(arrays[name], rng)
        write_arrays(path, arrays, notes)


def edit_header(path, edit):
    data = path.read_bytes()
    end = 8 + int.from_bytes(data[:8], "little")
    header = json.dumps(edit(json.loads(data[8:end]))).encode()
    path.write_bytes(len(header).to_bytes(8, "little") + header + data[end:])


def damaged_header(header, rng):
    entry = header[rng.choice(sorted(header.keys() - {"__metadata__"}))]
    match rng.randrange(4):
        case 0:
            entry["dtype"] = rng.choice(["I32", "U32", "F64", "U64", "I8", "BOOL", "F8_E4M3"])
        case 1:
            entry.update(dtype="BF16", shape=[*entry["shape"], 2])
        case 2:
            entry["shape"] = rng.choice([entry["shape"][::-1], [math.prod(entry["shape"])], [1, *entry["shape"]]])
        case _:
            return mutate_json(header, rng)
    return header


def damaged_array(array, rng):
    with suppress(ValueError):
        if array.dtype == np.uint8 and rng.random() < 0.8:
            return as_array(mutate_json(from_array(array), rng))
    rows, array = np.atleast_1d(array), array.copy()
    match rng.randrange(5):
        case 0:
            return array.astype(rng.choice([np.float64, np.float16, np.int64, np.uint8, bool]))
        case 1:
            return rng.choice([rows[:0], rows[:1], rows[:-1], rows.T, rows[None], np.concatenate([rows] * 3)])
    odd = [math.nan, math.inf, -1, 0, 3e38] if array.dtype.kind == "f" else [-1, 0, 127, 2**62]
    if array.size:
        places = rng.choice([slice(None), rng.randrange(array.size)])
        array.reshape(-1)[places] = np.array(rng.choice(odd)).astype(array.dtype)
    return array
