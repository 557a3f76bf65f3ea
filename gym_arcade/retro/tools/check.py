"""Checking an integration: every fault in its files, then what a short spell of random play shows."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from gym_arcade.engine import checks
from gym_arcade.errors import InvalidInput
from gym_arcade.retro.integration import Integration, NameOrPath, find_integration
from gym_arcade.retro.integration.loading import LoadedGame, file_faults, is_excused, load_game
from gym_arcade.retro.integration.scenario import used_variables
from gym_arcade.retro.integration.states import read_state
from gym_arcade.retro.integration.validation import address_faults, data_faults
from gym_arcade.retro.process.session import EnvConfig, Session
from gym_arcade.retro.process.workers import WorkerDied, start
from gym_arcade.retro.tools.importing import try_running
from gym_arcade.retro.tools.inputs import MOST_FRAMES

FRAMES_AN_ACTION = 4


@dataclass
class VariableStats:
    first: float
    last: float
    lowest: float
    highest: float
    changes: int = 0
    wrapped: bool = False
    """It leapt from near zero to near its type's top, as a signed number does when it is read as unsigned."""


@dataclass
class RandomPlay:
    state: str
    boss: str | None
    frames: int
    endings: list[int] = field(default_factory=list)
    """How many frames each finished episode took."""
    gained: float = 0.0
    lost: float = 0.0
    variables: dict[str, VariableStats] = field(default_factory=dict)


@dataclass
class CheckReport:
    game: str
    faults: list[str]
    warnings: list[str] = field(default_factory=list)
    play: RandomPlay | None = None


def check(game: NameOrPath, state: NameOrPath | None = None, frames: int = 3600) -> CheckReport:
    """Faults are what the environments refuse. Warnings are what may be meant."""
    checks.whole("--frames", frames, 1, MOST_FRAMES)
    integration = find_integration(game)
    report = CheckReport(integration.name, [])
    try:
        for fault in chain(file_faults(integration), _emulator_faults(integration)):
            (report.warnings if is_excused(fault, integration) else report.faults).append(fault)
        report.warnings += _file_warnings(integration)
        if not report.faults:
            loaded = load_game(integration, state or _state_to_play(integration))
            report.play = _play(loaded, frames)
            report.warnings += _play_warnings(loaded, report.play)
            report.faults += _watch_faults(loaded, report.play)
    except (InvalidInput, WorkerDied) as error:
        report.faults.append(str(error))
    report.faults = list(dict.fromkeys(report.faults))
    return report


def _state_to_play(integration: Integration) -> str | None:
    """Someone may own a start state for just one of a game's bosses."""
    names = (boss["state"] for boss in integration.metadata().get("bosses", {}).values())
    return next((name for name in names if integration.find(f"{name}.state")), None)


def _emulator_faults(integration: Integration) -> Iterator[str]:
    rom = integration.rom()
    regions = try_running(rom)
    for path in integration.glob("*.state"):
        try:
            try_running(rom, read_state(path), path.name)
        except (InvalidInput, WorkerDied) as error:
            yield str(error)
    if not any(data_faults(data := integration.json("data.json"))):
        yield from address_faults(data, regions)


def _file_warnings(integration: Integration) -> Iterator[str]:
    for path in integration.glob("*.[sS][aA][vV]"):
        yield f"{path.name}: is ignored; start from it with `gym-arcade retro capture {integration.argument} --sav`"
    if not integration.default_state():
        yield "metadata.json: default_state: there is none, so play starts at power-on; try `gym-arcade retro capture`"
    if not integration.hashes():
        yield "rom.sha: there is none, so a wrong ROM would go unnoticed"


def _play(game: LoadedGame, frames: int) -> RandomPlay:
    boss = f"{game.boss.name} in slot {game.boss.slot}" if game.boss else None
    play, random = RandomPlay(game.state_name, boss, frames), np.random.default_rng(0)
    config = EnvConfig(game, frame_skip=1, max_frames=frames + 1, screen_size=(8, 8))
    with closing(start(Session, config, untrusted=game.untrusted)) as session:
        action_count, age = len(session.describe()[1]), 0
        for _ in range(frames):
            if age == 0:
                _, before = session.reset(int(random.integers(2**32)))
            if age % FRAMES_AN_ACTION == 0:
                action = int(random.integers(action_count))
            _, reward, terminated, _, after = session.step(action)
            play.gained += max(reward, 0)
            play.lost += max(-reward, 0)
            _update_stats(play.variables, before, after, game.data["info"])
            before, age = after, age + 1
            if terminated:
                play.endings.append(age)
                age = 0
    return play


def _update_stats(stats: dict[str, VariableStats], before: Any, after: Any, declared: dict[str, Any]) -> None:
    for name, value in sorted(after.items()):
        old = before.get(name, value)
        stat = stats.setdefault(name, VariableStats(old, old, old, old))
        stat.last, stat.changes = value, stat.changes + (value != old)
        stat.lowest, stat.highest = min(stat.lowest, value), max(stat.highest, value)
        if (kind := declared.get(name, {}).get("type", "")[-2:]).startswith("u"):
            stat.wrapped |= value - old > 256 ** int(kind[1]) * 0.875


def _play_warnings(game: LoadedGame, play: RandomPlay) -> Iterator[str]:
    if not (play.gained or play.lost):
        yield "scenario.json: reward: random play was paid nothing; look at its variables, or try more --frames"
    if not any(game.scenario.get("done", {}).get(part) for part in ("variables", "nodes", "script")):
        yield "scenario.json: done: nothing ends an episode but the time limit"
    for name in used_variables(game.scenario):
        if name in play.variables and play.variables[name].wrapped:
            yield f"data.json: info.{name}.type: it leapt from near 0 to near its top, so it may be signed (i, not u)"


def _watch_faults(game: LoadedGame, play: RandomPlay) -> Iterator[str]:
    if "watch" in game.scenario:
        scenario = {key: value for key, value in game.scenario.items() if key != "watch"}
        truth = _play(replace(game, scenario=scenario), play.frames)
        if (truth.gained, truth.lost, truth.endings) != (play.gained, play.lost, play.endings):
            yield "scenario.json: watch: the scripts pay or end otherwise when they run on every frame; remove it"
