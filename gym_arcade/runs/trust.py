"""Which runs may run code. A run folder can name a module, a script or a program, and a stranger can write one.

What this user has trained or trusted is remembered in their data folder, where no run folder can add to it.
"""

import json
import re
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from gym_arcade.agents.modules import origin_of
from gym_arcade.agents.wrapping import outside_name
from gym_arcade.errors import InvalidInput
from gym_arcade.files import data_folder, write_bytes
from gym_arcade.registration import qualified
from gym_arcade.runs.files import optional_output
from gym_arcade.runs.settings import FILE_KEYWORDS, Settings


def vouched(
    settings: Settings, env: str | None = None, env_kwargs: dict[str, Any] | None = None, trust: bool = False
) -> Settings:
    """Stored settings with the user's own environment and keywords, loaded and safe to use.

    Of a run that is not trusted, only what the user names again is run.
    """
    if trust:
        remember(settings)
    elif (outside := _outside(settings)) and not _mark(settings).exists():
        named = {*(env_kwargs or ())}
        if env is not None:
            dropped = FILE_KEYWORDS if qualified(env) != qualified(settings.env) else ()
            named, settings = named | {"env", "script", *dropped}, replace(settings, script=None)
        if others := [f"{name} {value!r}" for name, value in outside.items() if name not in named]:
            raise InvalidInput(
                f"this run uses the {' and the '.join(others)}, which could run any code; "
                "if you trust its author, pass --trust (in Python, trust=True)"
            )
    return settings.load_code().on(env or settings.env, env_kwargs)


def remember(settings: Settings) -> None:
    """Trust these settings from now on, in whichever folder they are."""
    if _outside(settings):
        with optional_output("this run will need --trust to open"):
            write_bytes(_mark(settings), b"")


def _outside(settings: Settings) -> dict[str, Any]:
    """What the settings name beyond the code that is already here."""
    modules = {"env": qualified(settings.env), "learner": settings.agent.to_json()["kind"]}
    files = {name: settings.env_kwargs.get(name) for name in FILE_KEYWORDS} | {"script": settings.script}
    files["wrappers"] = [*filter(outside_name, settings.wrappers)] or None
    outside = {name: value for name, value in modules.items() if ":" in value}
    return outside | {name: value for name, value in files.items() if value is not None}


def _mark(settings: Settings) -> Path:
    """Its name covers where each thing is found, so that a stranger's file of the same name is not trusted."""
    outside, keywords = _outside(settings), settings.located().env_kwargs
    modules = [outside[name] for name in ("env", "learner") if name in outside] + outside.get("wrappers", [])
    # A script puts its own folder first in the search for modules.
    places = settings.script or [origin_of(re.split(r"[:.(]", name)[0] or "-") for name in modules]
    identity = json.dumps([qualified(settings.env), keywords, modules, places], sort_keys=True)
    return data_folder() / "trusted" / sha256(identity.encode()).hexdigest()
