"""The agents of one behavior in one ML-Agents player, each kept in a slot of its own.

Unity lists only the agents that want a decision, in any order and under ids that may change, and reports an episode's
end whenever it comes, even between decisions.
"""

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from gym_arcade.engine import checks
from gym_arcade.errors import InvalidInput
from gym_arcade.unity.builds import find_executable
from gym_arcade.unity.mlagents.connection import ActionTuple, Connection
from gym_arcade.unity.mlagents.spaces import Action, Actuators, Sensors
from gym_arcade.unity.player import DEFAULT_TIMEOUT, MLAGENTS, Player, player_seed

TRAINING_TIME_SCALE, MAX_TIME_SCALE = 20, 100
MAX_AGENTS = 2**16
MESSAGES_TO_AWAIT_A_BEHAVIOR = 300
Ending = tuple[Any, float, bool, bool]  # the last observation and reward, terminated, truncated


@dataclass
class AgentSlot:
    """One row of a batch, which an agent holds for its whole episode."""

    observation: Any
    info: dict[str, Any]
    agent: int | None = None
    playing: bool = False
    acting: bool = False  # the player is waiting for its action
    steps: int = 0
    reward: float = 0.0  # not yet handed out
    ending: Ending | None = None  # not yet handed out

    def take_reward(self) -> float:
        reward, self.reward = self.reward, 0.0
        return reward

    def end(self, observation: Any, reward: float, interrupted: bool) -> None:
        self.ending = observation, self.take_reward() + reward, not interrupted, interrupted
        self.playing = self.acting = False


@dataclass(eq=False)
class Simulation:
    """Its fields are the environments' keywords. Making one launches the player, since only it knows the spaces."""

    file_name: str | os.PathLike[str] | None = None
    behavior: str | None = None
    agents: int | None = None
    parameters: Mapping[str, float] = field(default_factory=dict)
    arguments: Sequence[str] = ()
    no_graphics: bool = False
    time_scale: float | None = None
    timeout: float = DEFAULT_TIMEOUT
    render_mode: str | None = None

    def __post_init__(self) -> None:
        self._check_keywords()
        self._executable = find_executable(self.file_name)
        self._launch(None)
        try:
            self._connection.reset()
            self._name = self._choose_behavior()
            spec = self._connection.behavior_specs[self._name]
            if not (spec.observation_specs and any(spec.action_spec)):
                raise self._connection.player.failure(f"gives {self._name} no sensors or no actions; add them in Unity")
            self.sensors = Sensors(spec.observation_specs, self._connection.pictures[self._name])
            self.actuators = Actuators(spec.action_spec)
            self.count = self.agents or len(set().union(*self._connection.get_steps(self._name)))
        except BaseException:
            self.close()
            raise

    def reset(self, seed: int | None = None) -> None:
        """Begin an episode for every agent."""
        # A player takes one seed in its life.
        if seed is not None or not self._connection.player.running:
            self.close()
            self._launch(seed)
        self._connection.reset()
        self.slots = [AgentSlot(self.sensors.blank(), self.actuators.allowed()) for _ in range(self.count)]
        self._await_decision(stop_if_empty=False)

    def restart_if_over(self, max_steps: int) -> None:
        """Reset once no agent is playing, or one has had `max_steps`. Every slot keeps its ending."""
        before, playing = self.slots, [slot for slot in self.slots if slot.playing]
        if not playing or any(slot.steps >= max_steps for slot in playing):
            self.reset()
            for old, new in zip(before, self.slots, strict=True):
                if old.playing and not old.ending:
                    old.end(old.observation, 0.0, interrupted=True)
                new.ending = old.ending

    def step(self, actions: Sequence[Action]) -> None:
        """Give each acting slot its action, and run until one is acting again or every episode has ended."""
        chosen = {slot.agent: action for slot, action in zip(self.slots, actions, strict=True) if slot.acting}
        asking = self._connection.get_steps(self._name)[0]
        continuous, discrete = map(np.stack, zip(*(chosen[agent] for agent in asking), strict=True))
        self._connection.set_actions(self._name, ActionTuple(continuous, discrete))
        for slot in self.slots:
            slot.steps += slot.acting
            slot.acting = False
        self._connection.step()
        self._await_decision(stop_if_empty=True)

    def _launch(self, seed: int | None) -> None:
        time_scale = self.time_scale or (1 if self.render_mode == "human" else TRAINING_TIME_SCALE)
        player = Player(self._executable, MLAGENTS, self.no_graphics, self.timeout, self.arguments)
        self.close = player.close
        self._connection = Connection(player, player_seed(seed), time_scale, self.parameters)

    def _choose_behavior(self) -> str:
        """The one asked for, whose "?team=" may be left off. A player names each when its first agent wants to act."""
        for _ in range(MESSAGES_TO_AWAIT_A_BEHAVIOR):
            names = sorted(self._connection.behavior_specs)
            matches = [name for name in names if self.behavior in (None, name, name.partition("?")[0])]
            if len(matches) == 1:
                return matches[0]
            if matches:
                break
            self._connection.step()
        raise InvalidInput(f"behavior must name one of this build's behaviors, {names}, not {self.behavior!r}")

    def _await_decision(self, stop_if_empty: bool) -> None:
        deadline = time.monotonic() + self.timeout
        while True:
            if self._name in self._connection.behavior_specs:
                decisions, endings = self._connection.get_steps(self._name)
                self._note_endings(endings)
                self._note_decisions(decisions)
                if len(decisions) or (stop_if_empty and not any(slot.playing for slot in self.slots)):
                    return
            if time.monotonic() > deadline:
                raise self._connection.player.failure(f"asked {self._name} for no action in {self.timeout:g} s")
            self._connection.step()

    def _note_endings(self, steps: Any) -> None:
        playing = {slot.agent: slot for slot in self.slots if slot.playing}
        for row, agent in enumerate(steps):
            if slot := playing.pop(agent, None):
                slot.end(self.sensors.read(steps.obs, row), _reward(steps, row), bool(steps.interrupted[row]))

    def _note_decisions(self, steps: Any) -> None:
        assigned = {slot.agent: slot for slot in self.slots}
        # Agents that have a slot go first, so that no newcomer takes it.
        for row, agent in sorted(enumerate(steps), key=lambda entry: (entry[1] not in assigned, entry[1])):
            slot = assigned.get(agent) or next((slot for slot in self.slots if not slot.playing), None)
            if slot is None:
                raise self._connection.player.failure(
                    f"has more agents than the {len(self.slots)} expected; "
                    "use gymnasium.make_vec, with agents= the most that it has at once"
                )
            slot.steps *= slot.playing
            slot.agent, slot.playing, slot.acting = agent, True, True
            slot.observation = self.sensors.read(steps.obs, row)
            slot.info = self.actuators.allowed(steps.action_mask, row)
            slot.reward += _reward(steps, row)

    def _check_keywords(self) -> None:
        self.timeout = checks.positive("timeout", self.timeout)
        checks.choice("render_mode", self.render_mode, (None, "human"))
        if checks.flag("no_graphics", self.no_graphics) and self.render_mode:
            raise InvalidInput("render_mode='human' needs graphics; leave no_graphics out")
        if self.agents is not None:
            checks.whole("agents", self.agents, 1, MAX_AGENTS)
        if self.time_scale is not None:
            checks.positive("time_scale", self.time_scale, MAX_TIME_SCALE)
        if not isinstance(self.behavior, str | None):
            raise InvalidInput(f"behavior must be a name, not {self.behavior!r}")
        if not isinstance(self.arguments, list | tuple) or not all(isinstance(one, str) for one in self.arguments):
            raise InvalidInput(f"arguments must be a list of strings, not {self.arguments!r}")
        if not isinstance(self.parameters, Mapping) or not all(map(_is_parameter, self.parameters.items())):
            raise InvalidInput(f"parameters must map ASCII names to numbers, not {self.parameters!r}")


def _reward(steps: Any, row: int) -> float:
    """Cooperative builds pay their group, and often nothing else."""
    return float(steps.reward[row]) + float(steps.group_reward[row])


def _is_parameter(entry: tuple[Any, Any]) -> bool:
    name, value = entry
    return isinstance(name, str) and name.isascii() and isinstance(value, Real) and abs(float(value)) < 2.0**127
