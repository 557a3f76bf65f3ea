"""The baseline scripts, by name. `flappy-ppo` is baselines/flappy_ppo.py, which defines `SETTINGS`."""

import pkgutil
from importlib import import_module
from types import ModuleType

from gym_arcade.errors import InvalidInput

PACKAGE = "gym_arcade.baselines"


def baseline_names() -> list[str]:
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(import_module(PACKAGE).__path__)]


def baseline_script(name: str) -> ModuleType:
    if name.replace("_", "-") not in baseline_names():
        raise InvalidInput(f"there is no baseline {name!r}; choose from {', '.join(baseline_names())}")
    return import_module(f"{PACKAGE}.{name.replace('-', '_')}")
