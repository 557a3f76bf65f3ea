"""Training scripts, which define `SETTINGS`: the user's by path, and ours by name (`flappy-ppo` is flappy_ppo.py)."""

import pkgutil
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType

from gym_arcade.errors import InvalidInput
from gym_arcade.runs import Settings
from gym_arcade.runs.scripts import load_script

PACKAGE = "gym_arcade.baselines"


def baseline_names() -> list[str]:
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(import_module(PACKAGE).__path__)]


def baseline_script(name: str) -> ModuleType:
    if name.replace("_", "-") not in baseline_names():
        names = ", ".join(baseline_names())
        raise InvalidInput(f"there is no baseline {name!r}; choose from {names}, or give the path of a .py script")
    return import_module(f"{PACKAGE}.{name.replace('-', '_')}")


def load_settings(name_or_path: str) -> Settings:
    if not name_or_path.endswith(".py"):
        return baseline_script(name_or_path).SETTINGS
    settings = getattr(load_script(Path(name_or_path)), "SETTINGS", None)
    if not isinstance(settings, Settings):
        raise InvalidInput(f"{name_or_path} must define SETTINGS = Settings(...), as the scripts in baselines/ do")
    return replace(settings, script=str(Path(name_or_path).resolve()))
