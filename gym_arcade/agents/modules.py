"""The user's own modules, which a run names in text and a later process imports."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any


def import_name(thing: Any) -> str:
    """As "module:Name". A script is __main__ only while it is the program, so it goes by its file's name."""
    script = thing.__module__.endswith("main__") and getattr(sys.modules[thing.__module__], "__file__", None)
    return f"{Path(script).stem if script else thing.__module__}:{thing.__qualname__}"


def import_users(name: str) -> ModuleType:
    """Also from the working directory, which Python searches for a script or a notebook, but not for a command."""
    package = name.partition(".")[0]
    if name == Path(getattr(sys.modules["__main__"], "__file__", None) or "").stem:
        return sys.modules["__main__"]
    if package not in sys.modules and not find_spec(package) and _in_working_directory(package):
        sys.path.append(str(Path.cwd()))
    return import_module(name)


def origin_of(package: str) -> str | None:
    """Where `import_users` would find a top-level module. This does not import it."""
    found = sys.modules[package].__spec__ if package in sys.modules else find_spec(package)
    found = found or _in_working_directory(package)
    return None if found is None else found.origin or str(list(found.submodule_search_locations or ()))


def _in_working_directory(package: str) -> ModuleSpec | None:
    return PathFinder.find_spec(package, [str(Path.cwd())])
