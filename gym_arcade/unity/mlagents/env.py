"""A build with one agent, as an `Env`."""

from typing import Any

import gymnasium
from gymnasium.error import ClosedEnvironmentError, ResetNeeded
from gymnasium.utils import EzPickle

from gym_arcade.engine import checks
from gym_arcade.engine.autoreset import Infos
from gym_arcade.errors import InvalidInput
from gym_arcade.unity import settings
from gym_arcade.unity.mlagents.scene import Scene


class MLAgentsEnv(gymnasium.Env, EzPickle):
    """Its keywords are the fields of `Scene`."""

    metadata = {"render_modes": ["human"], "render_fps": 10}  # noqa: RUF012

    def __init__(self, **keywords: Any) -> None:
        settings.refuse_unknown(keywords, Scene)
        EzPickle.__init__(self, **keywords)
        self._scene = scene = Scene(**keywords)
        if len(scene.seats) != 1:
            scene.close()
            raise InvalidInput(f"this build has {len(scene.seats)} agents; open it with gymnasium.make_vec")
        self.observation_space, self.action_space = scene.sensors.space, scene.actuators.space
        self.render_mode = scene.render_mode
        self._playing = self._closed = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Infos]:
        if self._closed:
            raise ClosedEnvironmentError("this environment is closed; make another")
        seed = None if seed is None else checks.seed(seed)
        super().reset(seed=seed)
        self._playing = False
        self._scene.reset(seed)
        (seat,) = self._scene.seats
        self._playing, seat.ending = True, None
        return seat.observation, seat.info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Infos]:
        if not self._playing:
            raise ResetNeeded("the episode is over, or has not begun; call reset() before step()")
        actions = self._scene.actuators.clean(action)
        self._playing = False
        self._scene.step(actions)
        (seat,) = self._scene.seats
        if ending := seat.ending:
            info = self._scene.actuators.allowed(None, 0)
            return ending.observation, ending.reward, not ending.interrupted, ending.interrupted, info
        self._playing = True
        return seat.observation, seat.take_reward(), False, False, seat.info

    def render(self) -> None:
        """The player draws its own window."""

    def close(self) -> None:
        self._playing, self._closed = False, True
        self._scene.close()
