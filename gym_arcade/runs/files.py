"""Files that are written whole or not at all, and arrays that are checked when read."""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from gym_arcade.agents.arrays import Arrays
from gym_arcade.errors import ArcadeError, InvalidInput

PARTIAL = ".partial"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write, which becomes `path` only if the block succeeds."""
    partial = path.with_name(f".{path.stem}{PARTIAL}{path.suffix}")
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    except (OSError, SafetensorError) as error:
        raise ArcadeError(f"cannot write {path}: {getattr(error, 'strerror', None) or error}") from error
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Blame the file for whatever goes wrong while the block makes sense of it."""
    try:
        yield
    except FileNotFoundError as error:
        raise InvalidInput(f"{path} is missing; copy the whole run folder, or train again") from error
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RuntimeError, SafetensorError) as error:
        reason = f"it has no {error}" if isinstance(error, KeyError) else " ".join(str(error).split())[:200]
        raise InvalidInput(f"{path} is damaged ({reason}); restore it from a copy, or train again") from error


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(value, indent=2) + "\n", encoding="utf-8")


def write_arrays(path: Path, arrays: Arrays, notes: dict[str, Any]) -> None:
    """Write a safetensors file, with JSON notes and a checksum."""
    arrays = {name: np.require(array, requirements="C") for name, array in arrays.items()}
    text = json.dumps(notes)
    with replacing(path) as partial:
        partial.touch()
        permissions = partial.stat().st_mode
        save_file(arrays, partial, {"notes": text, "crc32": _checksum(arrays, text)})
        partial.chmod(permissions)  # safetensors makes its file private, unlike the rest of the folder


def read_arrays(path: Path) -> tuple[Arrays, dict[str, Any]]:
    with reading(path), safe_open(path, "numpy") as file:
        arrays, metadata = {name: file.get_tensor(name) for name in file.keys()}, file.metadata()  # noqa: SIM118
        if metadata["crc32"] != _checksum(arrays, metadata["notes"]):
            raise ValueError("its checksum is wrong")
        return arrays, json.loads(metadata["notes"])


def _checksum(arrays: Arrays, notes: str) -> str:
    checksum = zlib.crc32(notes.encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].reshape(-1).view(np.uint8).data, checksum)
    return str(checksum)
