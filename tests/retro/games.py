"""What the tests play, and how they play it."""

import gzip
import json
import shutil
from contextlib import closing

import gymnasium
import numpy as np

from gym_arcade.retro.consoles import STOCK_DATA, stable_retro
from gym_arcade.retro.integration import SHIPPED

ARENA = SHIPPED / "BossArena-GbAdvance"
ARIA = SHIPPED / "AriaOfSorrow-GbAdvance"
AIRSTRIKER = STOCK_DATA / "stable" / "Airstriker-Genesis-v0"
ATTACK, JUMP, UP, DOWN, LEFT, RIGHT, BACK_DASH, UP_ATTACK = range(8)

SKULL, MANTICORE = 0x08095321, 0x08072769
BOSS_HP, PLAYER_HP, GAME_MODE = 0x02001490, 0x0201327A, 0x02000010
BOSS, SLOT = BOSS_HP - 0x34, 0x84


def make(name="BossArena-v0", **keywords):
    return closing(gymnasium.make(f"gym_arcade:gym_arcade/{name}", **keywords))


def make_vec(count, name="BossArena-v0", **keywords):
    return closing(gymnasium.make_vec(f"gym_arcade:gym_arcade/{name}", count, **keywords))


def stock(game, *roots, **keywords):
    """Plain stable-retro, with our folders on its path."""
    kinds = stable_retro.data.Integrations
    kinds.clear_custom_paths()
    for root in roots or [SHIPPED]:
        kinds.add_custom_path(str(root))
    keywords.setdefault("use_restricted_actions", stable_retro.Actions.DISCRETE)
    return closing(stable_retro.make(game, inttype=kinds.ALL, render_mode=None, **keywords))


def arena_state(*changes):
    """The shipped start state, with (address, bytes) written into its working memory."""
    state = bytearray(gzip.decompress((ARENA / "CinderWarden.state").read_bytes()))
    for address, content in changes:
        start = 0x21000 + address - 0x02000000
        state[start : start + len(content)] = content
    return bytes(state)


def boss_moved(slots, update=SKULL, hp=240):
    entity = bytearray(arena_state()[0x21000 + BOSS - 0x02000000 :][:SLOT])
    entity[:4], entity[0x34:0x36] = update.to_bytes(4, "little"), hp.to_bytes(2, "little")
    return arena_state((BOSS, bytes(SLOT)), (BOSS + slots * SLOT, entity))


def stand_in_for_aria(user_data):
    """Our cartridge where a user's Aria would be, with a rom.sha there that vouches for it."""
    folder = user_data / ARIA.name
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(ARENA / "rom.gba", folder)
    shutil.copy(ARENA / "rom.sha", folder)
    shutil.copy(ARENA / "CinderWarden.state", folder / "CreakingSkull.state")
    return folder


def arena_copy(parent, scenario=None, name="Copy-GbAdvance"):
    """A user's own integration of the cartridge. With `scenario`, a plain one that knows of no bosses."""
    folder = parent / name
    shutil.copytree(ARENA, folder, ignore=shutil.ignore_patterns("source"))
    if scenario is not None:
        (folder / "scenario.json").write_text(json.dumps(scenario, indent=2))
        (folder / "metadata.json").write_text('{"default_state": "CinderWarden"}')
    return folder


def skilled(observation, step):
    """Plays from the screen alone: under the beam, over the wave, and otherwise forward and at the boss."""
    bright = observation[-1] > 205
    if bright[109:111, :14].any():
        return DOWN
    if bright[44:58].sum() > 60:
        return JUMP
    return RIGHT if step % 3 == 2 else ATTACK


def play(env, policy, seed):
    """One episode's rewards, and its last step."""
    observation, _ = env.reset(seed=seed)
    rewards = []
    while True:
        observation, reward, terminated, truncated, info = env.step(policy(observation, len(rewards)))
        rewards.append(reward)
        if terminated or truncated:
            return rewards, (observation, terminated, truncated, info)


def at_random(seed, count=8):
    generator = np.random.default_rng(seed)
    return lambda observation, step: int(generator.integers(count))
