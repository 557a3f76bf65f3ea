"""A build with many agents, as a `VectorEnv`."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.error import ClosedEnvironmentError, ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array

from gym_arcade.engine import checks
from gym_arcade.engine.autoreset import Infos, checked_mode
from gym_arcade.errors import InvalidInput
from gym_arcade.unity import settings
from gym_arcade.unity.mlagents.env import MLAgentsEnv
from gym_arcade.unity.mlagents.simulation import AgentSlot, Ending, Simulation
from gym_arcade.unity.mlagents.spaces import Action


class MLAgentsVectorEnv(VectorEnv):
    """Every agent of a build, in as many players as `num_envs` takes. Gymnasium's default of 1 means one player."""

    traits = MLAgentsEnv.traits
    closed = True  # until it is whole, since Gymnasium 1.2 closes even one that refused its keywords

    def __init__(
        self,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **keywords: Any,
    ) -> None:
        settings.refuse_unknown(keywords, Simulation)
        num_envs = checks.whole("num_envs", num_envs, 1, checks.MAX_ENVS)
        self._max_steps = checks.max_episode_steps(max_episode_steps)
        self.autoreset_mode = checked_mode(autoreset_mode)
        self.metadata = {**MLAgentsEnv.metadata, "autoreset_mode": self.autoreset_mode}
        self._simulations = _open_simulations(num_envs, keywords)
        self.closed = False
        first = self._simulations[0]
        self._agents, self.render_mode = len(first.slots), first.render_mode
        self.num_envs = self._agents * len(self._simulations)
        self.single_observation_space, self.single_action_space = first.sensors.space, first.actuators.space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._finals: dict[int, Any] = {}  # the last observations of episodes that await their restart
        self._ready = False

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, Infos]:
        """Restart every agent, or those in `options["reset_mask"]`. A player takes the seed of its first agent."""
        if self.closed:
            raise ClosedEnvironmentError("this environment is closed; make another")
        seeds = checks.seeds(seed, self.num_envs) or [None] * self.num_envs
        mask = checks.reset_mask(options, self.num_envs)
        if not mask.all() and not self._ready:
            raise ResetNeeded("call reset() on every agent first")
        # An agent whose episode has ended has already begun the next. Any other restarts only with its whole scene.
        afresh = [
            chosen and (seeds[i] is not None or i not in self._finals or not self._ready)
            for i, chosen in enumerate(mask)
        ]
        restarts = [(simulation, rows) for simulation, rows in self._rows() if any(afresh[i] for i in rows)]
        if not all(mask[rows].all() for _, rows in restarts):
            raise InvalidInput("a player's agents share one scene: reset those that have ended, unseeded, or all")
        with self._in_progress():
            for simulation, rows in restarts:
                simulation.reset(next((seeds[i] for i in rows if seeds[i] is not None), None))
                for slot in simulation.slots:
                    slot.ending = None
        self._finals = {i: final for i, final in self._finals.items() if not mask[i]}
        slots = self._slots()
        infos: Infos = {}
        for i in mask.nonzero()[0].tolist():
            self._add_info(infos, _info(slots[i]), i)
        return self._observations(slots), infos

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, Infos]:
        if not self._ready:
            raise ResetNeeded("call reset() before step()")
        clean = self._simulations[0].actuators.clean(actions, self.num_envs)
        if self._finals and self.autoreset_mode is AutoresetMode.DISABLED:
            raise ResetNeeded(
                f"agent {min(self._finals)} has ended and autoreset is disabled; "
                'call reset(options={"reset_mask": terminated | truncated}) first'
            )
        with self._in_progress():
            for simulation, rows in self._rows():
                # An action chosen for a finished episode is ignored, but a scene that others play in cannot wait.
                if not all(i in self._finals for i in rows):
                    self._step_simulation(
                        simulation, [simulation.actuators.rest if i in self._finals else clean[i] for i in rows]
                    )
        return self._report()

    def render(self) -> None:
        """Each player draws its own window."""

    def close_extras(self, **kwargs: Any) -> None:
        self._ready = False
        for simulation in self._simulations:
            simulation.close()

    def _step_simulation(self, simulation: Simulation, actions: list[Action]) -> None:
        simulation.step(actions)
        playing = [slot for slot in simulation.slots if slot.playing]
        if not playing or any(slot.steps >= self._max_steps for slot in playing):
            for slot in playing:
                if not slot.ending:
                    slot.end(slot.observation, 0.0, interrupted=True)
            simulation.reset()

    def _report(self) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, Infos]:
        """An ending is held until its slot's next episode has an observation, so that any autoreset mode has one."""
        rewards, (terminated, truncated) = np.zeros(self.num_envs), np.zeros((2, self.num_envs), bool)
        slots, restarted, self._finals = self._slots(), self._finals, {}
        infos: Infos = {}
        for i, slot in enumerate(slots):
            info, ending = _info(slot), _take_ending(slot)
            if ending and i not in restarted:
                rewards[i], terminated[i], truncated[i] = ending.reward, not ending.interrupted, ending.interrupted
                if self.autoreset_mode is AutoresetMode.SAME_STEP:
                    info |= {"final_obs": deepcopy(ending.observation), "final_info": {"acting": False}}
                else:
                    self._finals[i] = ending.observation
            elif i not in restarted:
                rewards[i] = slot.take_reward()
            self._add_info(infos, info, i)
        return self._observations(slots), rewards, terminated, truncated, infos

    def _observations(self, slots: list[AgentSlot]) -> Any:
        rows = [self._finals.get(i, slot.observation) for i, slot in enumerate(slots)]
        batch: Any = create_empty_array(self.single_observation_space, self.num_envs)
        return concatenate(self.single_observation_space, rows, batch)

    def _slots(self) -> list[AgentSlot]:
        return [slot for simulation in self._simulations for slot in simulation.slots]

    def _rows(self) -> list[tuple[Simulation, range]]:
        return [
            (simulation, range(k * self._agents, (k + 1) * self._agents))
            for k, simulation in enumerate(self._simulations)
        ]

    @contextmanager
    def _in_progress(self) -> Iterator[None]:
        """After a failure or an interruption, only a full reset will do."""
        self._ready = False
        yield
        self._ready = True


def _open_simulations(num_envs: int, keywords: dict[str, Any]) -> list[Simulation]:
    simulations = [Simulation(**keywords)]
    try:
        agents = len(simulations[0].slots)
        if num_envs > 1 and (num_envs % agents or num_envs > agents * settings.MAX_PLAYERS):
            raise InvalidInput(
                f"this build has {agents} agents, so num_envs must be a multiple of {agents}, "
                f"for at most {settings.MAX_PLAYERS} players, not {num_envs}"
            )
        while len(simulations) * agents < num_envs:
            simulations.append(replace(simulations[0], agents=agents))
    except BaseException:
        for simulation in simulations:
            simulation.close()
        raise
    return simulations


def _info(slot: AgentSlot) -> Infos:
    return {**slot.info, "acting": slot.acting}


def _take_ending(slot: AgentSlot) -> Ending | None:
    if not slot.acting:
        return None
    ending, slot.ending = slot.ending, None
    return ending
