"""Importing a user's training script, for the settings, environments and learners that it defines."""

import sys
from contextvars import ContextVar
from importlib import import_module, invalidate_caches
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from gym_arcade.errors import InvalidInput

importing = ContextVar("importing", default=False)
"""True while a script is imported, so that one with no `__main__` guard does not start to train."""


def load_script(path: Path) -> ModuleType:
    """As `python path` would, this lets the script import the files beside it."""
    path = path.resolve()
    if not path.is_file() or path.suffix != ".py" or "." in path.stem:
        raise InvalidInput(f"{path} is not a Python script; name a file such as train.py, with no other dot")
    program = sys.modules["__main__"]
    if Path(getattr(program, "__file__", None) or "").resolve() == path:
        return program
    if str(path.parent) not in sys.path:
        sys.path.insert(0, str(path.parent))
    invalidate_caches()
    found = find_spec(path.stem)
    if found is None or Path(found.origin or "").resolve() != path:
        raise InvalidInput(f"another module is already called {path.stem}; rename {path}")
    token = importing.set(True)
    try:
        return import_module(path.stem)
    finally:
        importing.reset(token)
