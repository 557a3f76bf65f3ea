"""What each environment's keywords mean. The single and the vector environment follow the same recipe."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from gym_arcade.engine import checks
from gym_arcade.errors import InvalidInput
from gym_arcade.retro.integration import Integration, NameOrPath, find_integration, installed
from gym_arcade.retro.integration.loading import LoadedGame, load_game
from gym_arcade.retro.integration.reading import expanded, is_file
from gym_arcade.retro.process.session import SessionConfig

ARIA = "AriaOfSorrow-GbAdvance"
ARENA = "BossArena-GbAdvance"
MINUTE = 3600
FIGHT_ACTIONS = {
    "attack": ("B",),
    "jump": ("A",),
    "up": ("UP",),
    "down": ("DOWN",),
    "left": ("LEFT",),
    "right": ("RIGHT",),
    "back dash": ("L",),
    "up + attack": ("UP", "B"),
}
SHARED_KEYWORDS = ("state", "frame_skip", "frame_stack", "screen_size", "max_frames", "noop_max", "record")
Info = dict[str, Any]


@dataclass(frozen=True)
class Recipe:
    task: LoadedGame
    settings: SessionConfig
    frame_stack: int
    action_names: tuple[str, ...] | None = None
    report: Callable[[Info], Info] = dict
    """Turns the game's variables into `info`."""


def aria_of_sorrow(boss: str = "creaking_skull", max_frames: int = 5 * MINUTE, **keywords: Any) -> Recipe:
    checks.keywords(keywords, ("boss", "damage_penalty", *SHARED_KEYWORDS))
    return _boss_fight(ARIA, boss, max_frames=max_frames, **keywords)


def boss_arena(max_frames: int = MINUTE, **keywords: Any) -> Recipe:
    checks.keywords(keywords, ("damage_penalty", *SHARED_KEYWORDS))
    return _boss_fight(ARENA, "cinder_warden", max_frames=max_frames, **keywords)


def retro_game(
    game: NameOrPath | Integration | None = None,
    state: NameOrPath | None = None,
    *,
    frame_skip: int = 2,
    frame_stack: int = 2,
    screen_size: tuple[int, int] | None = None,
    max_frames: int = 30 * MINUTE,
    noop_max: int = 0,
    record: NameOrPath | None = None,
    **unknown: Any,
) -> Recipe:
    checks.keywords(unknown, ("game", *SHARED_KEYWORDS))
    if game is None:
        raise InvalidInput('say which game: game="Airstriker-Genesis-v0", or the folder of an integration')
    if state is not None and not (state and isinstance(state, str | os.PathLike)):
        raise InvalidInput(f"state must be a start state's name or path, not {state!r}")
    if record is not None and not (record and isinstance(record, str | os.PathLike) and not is_file(expanded(record))):
        raise InvalidInput(f"record must be the folder for the .bk2 files, not {record!r}")
    settings = SessionConfig(
        frame_skip=checks.frame_skip(frame_skip),
        max_frames=checks.whole("max_frames", max_frames),
        screen_size=None if screen_size is None else checks.screen_size(screen_size),
        noop_max=checks.whole("noop_max", noop_max, 0, MINUTE),
        record=None if record is None else expanded(record).absolute(),
    )
    integration = game if isinstance(game, Integration) else find_integration(game)
    return Recipe(load_game(integration, state), settings, checks.frame_stack(frame_stack))


def _boss_fight(
    game: str, boss: str, state: NameOrPath | None = None, damage_penalty: float = 0.0, **keywords: Any
) -> Recipe:
    integration = installed()[game]
    if not (bosses := integration.metadata().get("bosses")):
        raise InvalidInput(f"{integration.find('metadata.json')} lists no bosses; remove it, to use the installed one")
    checks.choice("boss", boss, bosses)
    if isinstance(damage_penalty, bool) or not isinstance(damage_penalty, Real) or not 0 <= damage_penalty < math.inf:
        raise InvalidInput(f"damage_penalty must be a number of at least 0, the cost of one HP, not {damage_penalty!r}")
    recipe = retro_game(integration, bosses[boss]["state"] if state is None else state, **keywords)
    task = recipe.task
    if task.boss and task.boss.name != boss:
        raise InvalidInput(f"{task.state_name}.state is not a fight with {boss}; pass boss={task.boss.name!r}")
    return replace(
        recipe,
        task=task.with_script(f"damage_penalty = {float(damage_penalty)!r}"),
        settings=replace(recipe.settings, actions=tuple(FIGHT_ACTIONS.values())),
        action_names=tuple(FIGHT_ACTIONS),
        report=_report_fight,
    )


def _report_fight(variables: Info) -> Info:
    try:
        return {
            "boss_hp": int(variables["boss_hp_left"]),
            "player_hp": max(variables["player_hp"], 0),
            "won": bool(variables["won"]),
        }
    except KeyError as error:
        raise InvalidInput(
            f"your scenario.json, script.lua or data.json sets no {error}, which a boss fight reports; "
            "remove your copy, or play it with RetroGame-v0"
        ) from None
