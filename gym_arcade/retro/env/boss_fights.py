"""The registered entry points. Their keywords are those of their recipes."""

from dataclasses import replace

from gym_arcade.retro.env.base import aria_of_sorrow, boss_arena, retro_game
from gym_arcade.retro.env.single import EmulatorEnv
from gym_arcade.retro.env.vector import EmulatorVectorEnv

BOSS_FIGHT = replace(
    EmulatorEnv.traits, game="Boss fight", win_key="won", gauges=(("hero", "player_hp"), ("boss", "boss_hp"))
)


class AriaOfSorrowEnv(EmulatorEnv):
    """A boss fight in Castlevania: Aria of Sorrow, from the user's own ROM and start state."""

    write_recipe = aria_of_sorrow
    traits = BOSS_FIGHT


class AriaOfSorrowVectorEnv(EmulatorVectorEnv):
    write_recipe = aria_of_sorrow
    traits = BOSS_FIGHT


class BossArenaEnv(EmulatorEnv):
    """The same task on our own cartridge, which ships with the package."""

    write_recipe = boss_arena
    traits = BOSS_FIGHT


class BossArenaVectorEnv(EmulatorVectorEnv):
    write_recipe = boss_arena
    traits = BOSS_FIGHT


class RetroGameEnv(EmulatorEnv):
    """Any stable-retro integration, by name or folder."""

    write_recipe = retro_game


class RetroGameVectorEnv(EmulatorVectorEnv):
    write_recipe = retro_game
