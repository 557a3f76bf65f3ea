"""`AriaOfSorrow-v0` and `BossArena-v0`: one task, on two cartridges."""

import math
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

from gym_arcade.engine import checks
from gym_arcade.errors import InvalidInput
from gym_arcade.retro.consoles import GBA, usual_keys
from gym_arcade.retro.env.base import SHARED_KEYWORDS, EmulatorBase
from gym_arcade.retro.env.single import RetroGameEnv
from gym_arcade.retro.env.vector import RetroGameVectorEnv
from gym_arcade.retro.integration import installed
from gym_arcade.retro.integration.loading import load_game
from gym_arcade.retro.process.session import MINUTE, EnvConfig, Info

ARIA = "AriaOfSorrow-GbAdvance"
ARENA = "BossArena-GbAdvance"
ACTIONS = (("B",), ("A",), ("UP",), ("DOWN",), ("LEFT",), ("RIGHT",), ("L",), ("UP", "B"))


def boss_fight(name: str, /, boss: str, state: Any = None, damage_penalty: float = 0.0, **keywords: Any) -> EnvConfig:
    checks.keywords(keywords, ("boss", "damage_penalty", *SHARED_KEYWORDS))
    integration = installed()[name]
    if not (bosses := integration.metadata().get("bosses")):
        raise InvalidInput(f"{integration.find('metadata.json')} lists no bosses; remove it, to use the installed one")
    checks.choice("boss", boss, bosses)
    if isinstance(damage_penalty, bool) or not isinstance(damage_penalty, Real) or not 0 <= damage_penalty < math.inf:
        raise InvalidInput(f"damage_penalty must be a number of at least 0, the cost of one HP, not {damage_penalty!r}")
    game = load_game(integration, bosses[boss]["state"] if state is None else state)
    if game.boss and game.boss.name != boss:
        raise InvalidInput(f"{game.state_name}.state is not a fight with {boss}; pass boss={game.boss.name!r}")
    script = "the keywords", f"damage_penalty = {float(damage_penalty)!r}".encode()
    return EnvConfig(replace(game, scripts=(*game.scripts, script)), ACTIONS, **keywords)


aria_of_sorrow = partial(boss_fight, ARIA, boss="creaking_skull", max_frames=5 * MINUTE)
boss_arena = partial(boss_fight, ARENA, boss="cinder_warden", max_frames=MINUTE)


class BossFight(EmulatorBase):
    traits = replace(
        EmulatorBase.traits,
        game="Boss fight",
        win_key="won",
        gauges=(("hero", "player_hp"), ("boss", "boss_hp")),
        action_names=("attack", "jump", "up", "down", "left", "right", "back dash", "up + attack"),
        # Up alone does nothing, so it serves as the idle action.
        keys=tuple(() if held == ("UP",) else tuple(map(usual_keys(GBA).__getitem__, held)) for held in ACTIONS),
    )

    def _info(self, variables: Info) -> Info:
        try:
            boss_hp, player_hp, won = variables["boss_hp_left"], variables["player_hp"], variables["won"]
        except KeyError as error:
            raise InvalidInput(
                f"your scenario.json, script.lua or data.json sets no {error}, which a boss fight reports; "
                "remove your copy, or play it with RetroGame-v0"
            ) from None
        return {"boss_hp": int(boss_hp), "player_hp": max(player_hp, 0), "won": bool(won)}


class AriaOfSorrowEnv(BossFight, RetroGameEnv):
    """A boss fight in Castlevania: Aria of Sorrow, from the user's own ROM and start state."""

    configure = staticmethod(aria_of_sorrow)


class AriaOfSorrowVectorEnv(BossFight, RetroGameVectorEnv):
    configure = staticmethod(aria_of_sorrow)


class BossArenaEnv(BossFight, RetroGameEnv):
    """The same task on our own cartridge, which ships with the package."""

    configure = staticmethod(boss_arena)


class BossArenaVectorEnv(BossFight, RetroGameVectorEnv):
    configure = staticmethod(boss_arena)
