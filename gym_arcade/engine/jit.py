"""The one way that this package compiles a function: without the GIL, and cached for as long as that is safe."""

import hashlib
import os
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, registry, serialize

from gym_arcade.engine.fingerprint import Fingerprint

Function = TypeVar("Function", bound=Callable[..., Any])

CONFIG: Any = numba.config
INTERPRETED = bool(CONFIG.DISABLE_JIT)
OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "forceinline": True}


def kernel(function: Function, counts_references: bool = True) -> Function:
    """Compile `function` on its first call. Nothing checks its array bounds, so callers check their input."""
    if INTERPRETED:
        return _interpreted(function)
    return cast(Function, Kernel(function, {}, OPTIONS | {"_nrt": counts_references}))


def loop_kernel(function: Function) -> Function:
    """`kernel` for a loop that does not allocate, and so need not count references to its arrays at every turn."""
    return kernel(function, counts_references=False)


def drop_stale_code(*kernels: Any) -> None:
    """Have each compile again if something that it uses has changed in this process, as it does in a notebook."""
    for each in kernels:
        if getattr(each, "digest", None) and each.digest != Fingerprint(each).digest:
            each.digest = None
            each._reset_overloads()
            each._compiler._failed_cache.clear()


def _interpreted(function: Callable[..., Any]) -> Any:
    """As in machine code, records have attributes, a float stays 64 bits beside a float32, and overflow is silent."""

    def typed(value: Any) -> Any:
        if isinstance(value, np.ndarray | np.void) and value.dtype.names:
            return value.view((np.record, value.dtype))
        return np.float64(value) if type(value) is float else value

    return wraps(function)(np.errstate(all="ignore")(lambda *args, **named: function(*map(typed, args), **named)))


class Kernel(registry.CPUDispatcher):
    digest: str | None = None
    """Its fingerprint when it was compiled."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._cache = _Cache(self)

    def __reduce__(self) -> Any:
        """By name, as a function is, unless another process could not import it."""
        home = None if self.__module__ == "__main__" else sys.modules.get(self.__module__)
        name = self.py_func.__name__
        return name if getattr(home, name, None) is self else super().__reduce__()


class _Cache(caching.NullCache):
    """A checksummed file for each signature, named after the fingerprint. Any trouble with one only costs a compile.

    numba's own cache needs a source file and watches no other, and it raises or crashes on a damaged entry.
    """

    def __init__(self, owner: Any) -> None:
        self._owner = owner
        self._files: dict[Any, Path] = {}

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba calls this before it compiles."""
        owner, found = self._owner, Fingerprint(self._owner)
        drop_stale_code(*found.kernels)
        context.refresh()
        switches = {name: os.environ[name] for name in sorted(os.environ) if re.match("NUMBA_(?!.*CACHE)", name)}
        machine = sys.version, np.__version__, numba.__version__, context.codegen().magic_tuple(), switches
        key = hashlib.sha256(repr((found.digest, owner.__module__, str(signature), machine)).encode()).hexdigest()[:24]
        # Machine symbols go by this name, and those that other processes compiled must not clash with ours.
        owner.digest, owner.py_func.__qualname__ = found.digest, f"v{key}.{owner.__name__}"
        # A function or module that is an argument shows in the signature by its name alone.
        if found.portable and owner.__module__ in sys.modules and "(<" not in str(signature):
            with suppress(Exception):
                folder = Path(CONFIG.CACHE_DIR or platformdirs.user_cache_dir("gym_arcade")) / "kernels"
                self._files[signature] = file = folder / f"{owner.__name__}-{key}"
                checksum, code = (stored := file.read_bytes())[:32], stored[32:]
                if checksum == hashlib.sha256(code).digest():
                    return compiler.CompileResult._rebuild(context, *pickle.loads(code))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if (file := self._files.pop(signature, None)) and not (result.lifted or result.library.has_dynamic_globals):
            with suppress(Exception):
                code = serialize.dumps(result._reduce())
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(hashlib.sha256(code).digest() + code)
