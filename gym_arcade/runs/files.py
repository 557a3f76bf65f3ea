"""Arrays that are checked when read, and errors that name the file at fault."""

import json
import logging
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from gym_arcade.agents.arrays import Arrays, all_finite
from gym_arcade.errors import ArcadeError, InvalidInput
from gym_arcade.files import replacing

# What Python and its libraries raise when data is not as expected.
DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RuntimeError, AssertionError)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Blame the file for whatever goes wrong while the block makes sense of it."""
    try:
        yield
    except FileNotFoundError as error:
        raise InvalidInput(f"{path} is missing; copy the whole run folder, or train again") from error
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror or error}") from error
    except (*DAMAGE, MemoryError, SafetensorError) as error:
        if isinstance(error, MemoryError) or (isinstance(error, RuntimeError) and "memory" in str(error)):  # torch's
            raise ArcadeError(f"there is not enough free memory to load {path}; close other programs") from error
        reason = f"it has no {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise InvalidInput(f"{path} is damaged ({reason:.200}); restore it from a copy, or train again") from error


@contextmanager
def naming(path: Path | None) -> Iterator[None]:
    """Say which file, if any, holds the settings that the block refuses."""
    try:
        yield
    except InvalidInput as error:
        if path is None:
            raise
        raise InvalidInput(f"with the settings in {path}: {' '.join(str(error).split())}") from error


@contextmanager
def optional_output(consequence: str) -> Iterator[None]:
    """For writing a file that exists only to be read. A failure gets a warning, and the work goes on."""
    try:
        yield
    except Exception as error:  # TensorBoard and its protobuf can fail in any way, as early as their import.
        _warn_once(f"warning: {error}; {consequence}")


@cache
def _warn_once(message: str) -> None:
    logging.getLogger("gym_arcade").warning(message)  # Unlike `print` and `warnings`, logging never raises.


def write_arrays(path: Path, arrays: Arrays, notes: dict[str, Any]) -> None:
    """Write a safetensors file, with JSON notes and a checksum."""
    arrays = {name: np.require(array, requirements="C") for name, array in arrays.items()}
    text = json.dumps(notes)
    with replacing(path) as partial:
        partial.touch()
        permissions = partial.stat().st_mode
        try:
            save_file(arrays, partial, {"notes": text, "crc32": _checksum(arrays, text)})
        except SafetensorError as error:
            raise OSError(str(error)) from error
        partial.chmod(permissions)  # safetensors makes its file private, unlike the rest of the folder


def read_arrays(path: Path) -> tuple[Arrays, dict[str, Any]]:
    with reading(path), safe_open(path, "numpy") as file:
        arrays, metadata = {name: file.get_tensor(name) for name in file.keys()}, file.metadata()  # noqa: SIM118
        if metadata["crc32"] != _checksum(arrays, metadata["notes"]):
            raise ValueError("its checksum is wrong")
        if odd := [name for name, array in arrays.items() if not all_finite(array)]:
            raise ValueError(f"{odd[0]} holds NaN or infinity")
        return arrays, json.loads(metadata["notes"])


def _checksum(arrays: Arrays, notes: str) -> str:
    checksum = zlib.crc32(notes.encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].reshape(-1).view(np.uint8).data, checksum)
    return str(checksum)
