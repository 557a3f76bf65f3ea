"""A build with one agent, as an `Env`."""

from typing import Any

import gymnasium
from gymnasium.error import ClosedEnvironmentError, ResetNeeded
from gymnasium.utils import EzPickle

from gym_arcade.engine import checks
from gym_arcade.engine.autoreset import Infos
from gym_arcade.errors import InvalidInput
from gym_arcade.traits import Traits
from gym_arcade.unity.keywords import refuse_unknown
from gym_arcade.unity.mlagents.simulation import Simulation


class MLAgentsEnv(gymnasium.Env, EzPickle):
    """Its keywords are the fields of `Simulation`."""

    metadata = {"render_modes": ["human"], "render_fps": 10}  # noqa: RUF012
    # One copy of the vector environment is one player, with all its agents.
    traits = Traits(cap=100_000, costs_process=True, copies=1)

    def __init__(self, **keywords: Any) -> None:
        refuse_unknown(keywords, Simulation)
        EzPickle.__init__(self, **keywords)
        self._simulation = simulation = Simulation(**keywords)
        if len(simulation.slots) != 1:
            simulation.close()
            raise InvalidInput(f"this build has {len(simulation.slots)} agents; open it with gymnasium.make_vec")
        self.observation_space, self.action_space = simulation.sensors.space, simulation.actuators.space
        self.render_mode = simulation.render_mode
        self._playing = self._closed = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Infos]:
        if self._closed:
            raise ClosedEnvironmentError("this environment is closed; make another")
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
            return *slot.ending, self._simulation.actuators.allowed(None, 0)
        self._playing = True
        return slot.observation, slot.take_reward(), False, False, slot.info

    def render(self) -> None:
        """The player draws its own window."""

    def close(self) -> None:
        self._playing, self._closed = False, True
        self._simulation.close()
