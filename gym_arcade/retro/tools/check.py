"""Checking an integration: every fault in its files, then what a short spell of random play shows."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from gym_arcade.errors import InvalidInput
from gym_arcade.retro.integration import Integration, NameOrPath, find_integration
from gym_arcade.retro.integration.loading import LoadedGame, default_state, file_faults, is_excused, load_game
from gym_arcade.retro.integration.states import read_state
from gym_arcade.retro.integration.validation import address_faults, data_faults
from gym_arcade.retro.process.emulator import Emulator
from gym_arcade.retro.process.session import Session, SessionConfig
from gym_arcade.retro.process.workers import WorkerDied, start
from gym_arcade.retro.tools.importing import try_state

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
class Play:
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
    play: Play | None = None


def check(game: NameOrPath, state: NameOrPath | None = None, frames: int = 3600) -> CheckReport:
    """Faults are what the environments refuse. Warnings are what may be meant."""
    integration = find_integration(game)
    report = CheckReport(integration.name, [])
    try:
        for fault in chain(file_faults(integration), _emulator_faults(integration)):
            (report.warnings if is_excused(fault, integration) else report.faults).append(fault)
        report.warnings += _file_warnings(integration)
        if not report.faults:
            task = load_game(integration, state or _state_to_play(integration))
            report.play = _play(task, frames)
            report.warnings += _play_warnings(task, report.play)
            report.faults += _watch_faults(task, report.play)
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
    with closing(start(Emulator, rom, untrusted=[rom.name])) as emulator:
        emulator.press()
        regions = emulator.regions()
    for path in integration.glob("*.state"):
        try:
            try_state(rom, read_state(path), path.name)
        except (InvalidInput, WorkerDied) as error:
            yield str(error)
    variables = integration.json("data.json").get("info")
    for name, variable in variables.items() if isinstance(variables, dict) else ():
        if not any(data_faults(alone := {"info": {name: variable}})):
            yield from address_faults(alone, regions)


def _file_warnings(integration: Integration) -> Iterator[str]:
    for path in integration.glob("*.[sS][aA][vV]"):
        yield f"{path.name}: is ignored; start from it with `gym-arcade retro capture {integration.argument} --sav`"
    if not default_state(integration):
        yield "metadata.json: default_state: there is none, so play starts at power-on; try `gym-arcade retro capture`"
    if not integration.hashes():
        yield "rom.sha: there is none, so a wrong ROM would go unnoticed"


def _play(task: LoadedGame, frames: int) -> Play:
    boss = f"{task.boss.name} in slot {task.boss.slot}" if task.boss else None
    play, random = Play(task.state_name, boss, frames), np.random.default_rng(0)
    settings = SessionConfig(frame_skip=1, max_frames=frames + 1, screen_size=(8, 8))
    with closing(start(Session, task, settings, untrusted=task.untrusted)) as session:
        action_count, age = len(session.describe().actions), 0
        for _ in range(frames):
            if age == 0:
                _, before = session.reset(int(random.integers(2**32)))
            if age % FRAMES_AN_ACTION == 0:
                action = int(random.integers(action_count))
            _, reward, terminated, _, after = session.step(action)
            play.gained += max(reward, 0)
            play.lost += max(-reward, 0)
            _note_movements(play.variables, before, after, task.data["info"])
            before, age = after, age + 1
            if terminated:
                play.endings.append(age)
                age = 0
    return play


def _note_movements(movements: dict[str, VariableStats], before: Any, after: Any, declared: dict[str, Any]) -> None:
    for name, value in sorted(after.items()):
        old = before.get(name, value)
        movement = movements.setdefault(name, VariableStats(old, old, old, old))
        movement.last, movement.changes = value, movement.changes + (value != old)
        movement.lowest, movement.highest = min(movement.lowest, value), max(movement.highest, value)
        if (kind := declared.get(name, {}).get("type", "")[-2:]).startswith("u"):
            movement.wrapped |= value - old > 256 ** int(kind[1]) * 0.875


def _play_warnings(task: LoadedGame, play: Play) -> Iterator[str]:
    if not (play.gained or play.lost):
        yield "scenario.json: reward: random play was paid nothing; look at its variables, or try more --frames"
    if not any(task.scenario.get("done", {}).get(part) for part in ("variables", "nodes", "script")):
        yield "scenario.json: done: nothing ends an episode but the time limit"
    used = [*task.scenario.get("watch", [])]
    used += [name for part in ("reward", "done") for name in task.scenario.get(part, {}).get("variables", {})]
    for name in dict.fromkeys(used):
        if name in play.variables and play.variables[name].wrapped:
            yield f"data.json: info.{name}.type: it leapt from near 0 to near its top, so it may be signed (i, not u)"


def _watch_faults(task: LoadedGame, play: Play) -> Iterator[str]:
    if "watch" in task.scenario:
        scenario = {key: value for key, value in task.scenario.items() if key != "watch"}
        truth = _play(replace(task, scenario=scenario), play.frames)
        if (truth.gained, truth.lost, truth.endings) != (play.gained, play.lost, play.endings):
            yield "scenario.json: watch: the scripts pay or end otherwise when they run on every frame; remove it"
