"""A build with one agent as an `Env`, and one with many as a `VectorEnv`."""

from collections.abc import Sequence
from dataclasses import replace
from inspect import signature
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ClosedEnvironmentError, ResetNeeded
from gymnasium.utils import EzPickle
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import concatenate

from gym_arcade.engine import checks
from gym_arcade.engine.autoreset import AutoresetVectorEnv, Infos, Step, checked_mode
from gym_arcade.errors import InvalidInput
from gym_arcade.traits import Traits
from gym_arcade.unity.mlagents.simulation import AgentSlot, Simulation
from gym_arcade.unity.mlagents.spaces import Action
from gym_arcade.unity.player import MAX_PLAYERS


class MLAgentsEnv(gymnasium.Env, EzPickle):
    """Its keywords are the fields of `Simulation`."""

    metadata = {"render_modes": ["human"], "render_fps": 10}  # noqa: RUF012
    # One copy of the vector environment is one player, with all its agents.
    traits = Traits(cap=100_000, costs_process=True, copies=1, own_window=True)

    def __init__(self, **keywords: Any) -> None:
        checks.keywords(keywords, signature(Simulation).parameters)
        EzPickle.__init__(self, **keywords)
        self._simulation = simulation = Simulation(**keywords)
        if simulation.count != 1:
            simulation.close()
            raise InvalidInput(f"this build has {simulation.count} agents; open it with gymnasium.make_vec")
        self.observation_space, self.action_space = simulation.sensors.space, simulation.actuators.space
        self.render_mode = simulation.render_mode
        self._playing = self._closed = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Infos]:
        if self._closed:
            raise ClosedEnvironmentError("this environment is closed; make another")
        checks.options(options or {}, ())
        seed = None if seed is None else checks.seed(seed)
        super().reset(seed=seed)
        self._playing = False
        self._simulation.reset(seed)
        (slot,) = self._simulation.slots
        self._playing = True
        return slot.observation, slot.info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Infos]:
        if not self._playing:
            raise ResetNeeded("the episode is over, or has not begun; call reset() before step()")
        actions = self._simulation.actuators.clean(action)
        self._playing = False
        self._simulation.step(actions)
        (slot,) = self._simulation.slots
        if slot.ending:
            return *slot.ending, self._simulation.actuators.allowed()
        self._playing = True
        return slot.observation, slot.take_reward(), False, False, slot.info

    def render(self) -> None:
        """The player draws its own window."""

    def close(self) -> None:
        self._playing, self._closed = False, True
        self._simulation.close()


class MLAgentsVectorEnv(AutoresetVectorEnv):
    """Every agent of a build, in as many players as `num_envs` takes. Gymnasium's default of 1 means one player."""

    metadata, traits = MLAgentsEnv.metadata, MLAgentsEnv.traits
    closed = True  # until it has a player, since Gymnasium 1.2 closes even one that refused its keywords

    def __init__(
        self,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **keywords: Any,
    ) -> None:
        checks.keywords(keywords, signature(Simulation).parameters)
        num_envs, mode = checks.whole("num_envs", num_envs, 1, checks.MAX_ENVS), checked_mode(autoreset_mode)
        self._max_steps = checks.max_episode_steps(max_episode_steps)
        first = Simulation(**keywords)
        self._simulations, self.closed, agents = [first], False, first.count
        try:
            if num_envs > 1 and (num_envs % agents or num_envs > agents * MAX_PLAYERS):
                raise InvalidInput(
                    f"this build has {agents} agents, so num_envs must be a multiple of {agents}, "
                    f"for at most {MAX_PLAYERS} players, not {num_envs}"
                )
            super().__init__(max(num_envs, agents), first.sensors.space, first.actuators.space, mode)
            while len(self._simulations) * agents < num_envs:
                self._simulations.append(replace(first, agents=agents))
        except BaseException:
            self.close()
            raise
        self._actuators, self.render_mode = first.actuators, first.render_mode
        self._rows = dict(zip(self._simulations, np.arange(self.num_envs).reshape(-1, agents).tolist(), strict=True))
        self._finals: dict[int, Any] = {}  # the last observations of episodes that await their restart

    def _checked_actions(self, actions: Any) -> list[Action]:
        return self._actuators.clean(actions, self.num_envs)

    def _step_games(self, actions: list[Action], restart: np.ndarray) -> Step:
        self._started = False  # After a failure or an interruption, only a full reset will do.
        for simulation, rows in self._rows.items():
            # An action chosen for a finished episode is ignored, but a scene that others play in cannot wait.
            if not restart[rows].all():
                simulation.step([self._actuators.zero if restart[i] else actions[i] for i in rows])
                simulation.restart_if_over(self._max_steps)
        self._started, self._finals = True, {}
        rewards, (terminated, truncated) = np.zeros(self.num_envs), np.zeros((2, self.num_envs), bool)
        for i, slot in enumerate(self._slots()):
            # An ending is held until the next episode has an observation, so that any autoreset mode has one to show.
            ending, slot.ending = (slot.ending, None) if slot.acting else (None, slot.ending)
            if ending and not restart[i]:
                self._finals[i], rewards[i], terminated[i], truncated[i] = ending
            elif not restart[i]:
                rewards[i] = slot.take_reward()
        self._observe_games(observations := self._new_observations())
        # These go into `final_info`, where an agent has nothing left to choose.
        final = self._finals and self.autoreset_mode is AutoresetMode.SAME_STEP
        infos = {"acting": np.zeros(self.num_envs, bool)} if final else self._infos()
        return observations, rewards, terminated, truncated, infos

    def _restart_games(self, mask: np.ndarray, seeds: Sequence[int | None] | None, observations: Any) -> Infos:
        if self.closed:
            raise ClosedEnvironmentError("this environment is closed; make another")
        seeds = seeds or [None] * self.num_envs
        # An agent whose episode has ended has already begun the next. Any other restarts only with its whole scene.
        begun = np.array([self._started and i in self._finals and seed is None for i, seed in enumerate(seeds)])
        restarts = {simulation: rows for simulation, rows in self._rows.items() if (mask & ~begun)[rows].any()}
        if not all(mask[rows].all() for rows in restarts.values()):
            raise InvalidInput("a player's agents share one scene: reset those that have ended, unseeded, or all")
        self._started = False
        for simulation, rows in restarts.items():
            simulation.reset(next((seeds[i] for i in rows if seeds[i] is not None), None))
        self._started, self._finals = True, {i: final for i, final in self._finals.items() if not mask[i]}
        self._observe_games(observations)
        return self._infos()

    def _observe_games(self, observations: Any) -> None:
        rows = [self._finals.get(i, slot.observation) for i, slot in enumerate(self._slots())]
        concatenate(self.single_observation_space, rows, observations)

    def _slots(self) -> list[AgentSlot]:
        return [slot for simulation in self._simulations for slot in simulation.slots]

    def _infos(self) -> Infos:
        infos = [slot.info | {"acting": slot.acting} for slot in self._slots()]
        return {key: np.array([info[key] for info in infos]) for key in infos[0]}

    def render(self) -> None:
        """Each player draws its own window."""

    def close_extras(self, **kwargs: Any) -> None:
        self._started = False
        for simulation in self._simulations:
            simulation.close()
