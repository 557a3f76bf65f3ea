"""The one way that this package compiles a function: without the GIL, and cached for as long as that is safe."""

import hashlib
import re
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
_OWN_IMPORT = re.compile(rb"from gym_arcade\.([\w.]+) import")


def kernel(function: Function) -> Function:
    """Compile `function` on its first call. Nothing checks its array bounds, so callers check their input."""
    return _compiled(function, (function.__module__,), counts_references=True)


def loop_kernel(*modules: str) -> Callable[[Function], Function]:
    """`kernel` for a loop that does not allocate, and so need not count references to its arrays at every turn.

    A factory that builds the loop around other modules' kernels names those modules.
    """

    def compile_lazily(function: Function) -> Function:
        # Cache files and machine symbols go by this name, so each product of a factory needs its own.
        function.__qualname__ = ".".join([*modules, function.__name__])
        return _compiled(function, (function.__module__, *modules), counts_references=False)

    return compile_lazily


def _compiled(function: Function, modules: tuple[str, ...], counts_references: bool) -> Function:
    options: Any = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "forceinline": True}
    compiled: Any = numba.njit(function, **options | {"_nrt": counts_references})
    if folder := _cache_folder(modules):
        compiled._cache = _Cache(function, folder)
    return compiled


class _Cache(FunctionCache):
    """numba's cache, in a folder whose name already vouches for the code."""

    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        config: Any = numba.config
        users_choice, config.CACHE_DIR = config.CACHE_DIR, str(folder)
        try:
            super().__init__(function)
        finally:
            config.CACHE_DIR = users_choice

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # numba's own key pickles the closure, and a kernel in one pickles differently in each process.
        return signature, codegen.magic_tuple()


@cache
def _cache_folder(modules: tuple[str, ...]) -> Path | None:
    """A folder named after every source file that can reach the kernel, or None if it cannot be written.

    numba alone watches only the kernel's own file, and keeps stale code when a constant or callee changes elsewhere.
    """
    sources: dict[Path, bytes] = {}
    for module in modules:
        _read_with_imports(Path(str(sys.modules[module].__file__)), sources)
    digest = hashlib.sha256(b"".join(sources[path] for path in sorted(sources))).hexdigest()[:16]
    folder = Path(cast(Any, numba.config).CACHE_DIR or platformdirs.user_cache_dir("gym_arcade")) / "kernels" / digest
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


def _read_with_imports(path: Path, sources: dict[Path, bytes]) -> None:
    if path in sources or not path.is_file():
        return
    sources[path] = path.read_bytes()
    for name in _OWN_IMPORT.findall(sources[path]):
        target = _PACKAGE.joinpath(*name.decode().split("."))
        for imported in (target.with_suffix(".py"), *target.glob("*.py")):
            _read_with_imports(imported, sources)
