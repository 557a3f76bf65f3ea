"""`UnityEnvironment`: translates the course's calls into those of one Gymnasium environment."""

import logging
import os
import re
from functools import cache
from typing import Any

import gymnasium
import numpy as np

from gym_arcade.banana_task import TRAITS
from gym_arcade.engine import checks
from gym_arcade.engine.window import Window, has_display
from gym_arcade.errors import ArcadeError, InvalidInput, MissingExtra
from gym_arcade.registration import qualified
from gym_arcade.unityagents.brain import AllBrainInfo, BrainInfo, BrainParameters
from gym_arcade.unityagents.curriculum import Curriculum
from gym_arcade.unityagents.exception import UnityActionException, UnityEnvironmentException, UnityTimeOutException

BRAIN = "BananaBrain"
ACTIONS = len(TRAITS.action_names)
COURSE_BUILDS = re.compile("banana|reacher|tennis|crawler|soccer")

logger = logging.getLogger("unityagents")


class UnityEnvironment:
    """The course's Banana task, simulated: `file_name` need not exist, and only its words count.

    "Visual" anywhere in `file_name`, in any case, picks the camera over the 37 numbers, and `visual` overrides that.
    `simulator=False` launches the real build at `file_name`, which then has `timeout` seconds for each answer.
    Environments never share a port, so `worker_id` and `base_port` only add up to `port`.
    """

    academy_name = "Academy"
    number_brains = number_external_brains = 1
    logfile_path = os.devnull  # The simulator has no log, and a real player's errors quote its own.

    def __init__(
        self,
        file_name: str | os.PathLike[str] | None = None,
        worker_id: int = 0,
        base_port: int = 5005,
        curriculum: None = None,
        seed: int | None = 0,
        docker_training: bool = False,
        no_graphics: bool = False,
        *,
        visual: bool | None = None,
        simulator: bool = True,
        timeout: float = 30.0,
    ) -> None:
        self.port, self.curriculum = base_port + worker_id, Curriculum(curriculum)
        self.brain_names, self.external_brain_names = [BRAIN], [BRAIN]
        self.global_done: bool | None = None
        self._graphics = not (no_graphics or docker_training)
        self._window: Window | None = None
        self._closed = False
        name = str(file_name).lower()
        # The last word counts, since the folders above a build may be called anything.
        if (build := ["banana", *COURSE_BUILDS.findall(name)][-1]) != "banana":
            raise UnityEnvironmentException(
                f"{file_name} is the course's {build.title()}, and gym_arcade has only Banana and VisualBanana"
            )
        try:
            self._seed = None if seed is None else checks.whole("seed", seed, -(2**31), np.inf) % 2**64
            self._simulator = checks.flag("simulator", simulator)
            visual = checks.choice("visual", visual, (None, True, False))
            if simulator:
                self._env = _simulate("visual" in name if visual is None else visual)
            elif docker_training:
                raise InvalidInput("docker_training is not supported; run your program under xvfb-run instead")
            else:
                self._env = _make("BananaUnity-v0", file_name=file_name, no_graphics=bool(no_graphics), timeout=timeout)
        except ArcadeError as error:
            raise _translated(error) from None
        self.brains = {BRAIN: (brain := _describe(self._env.observation_space.shape))}
        self._visual = bool(brain.camera_resolutions)
        if visual not in (None, self._visual):
            self.close()
            raise UnityEnvironmentException(f"the build at {file_name} does not fit visual={visual}; leave that out")

    def reset(self, train_mode: bool = True, config: dict | None = None, lesson: int | None = None) -> AllBrainInfo:
        """Begin an episode. `train_mode=False` shows it in real time, where that is possible."""
        self._require_open()
        if config:
            raise UnityEnvironmentException(f"Banana has no reset parameters; leave out config={config!r}")
        self._close_window()
        if not self._simulator:
            self._env.render_mode = None if train_mode else "human"
        elif not train_mode and self._graphics and _can_show():
            self._window = Window("Banana", self._env.metadata["render_fps"])
        try:
            observation, _ = self._env.reset(seed=self._seed)
        except ArcadeError as error:
            raise _translated(error) from None
        self._seed, self.global_done = None, False
        if self._window:
            self._window.show(self._env.render())
        return self._report(observation, 0.0, False, 0, np.zeros((0, 0)), "")

    def step(self, vector_action: Any = None, memory: Any = None, text_action: Any = None) -> AllBrainInfo:
        """Act: 0 forward, 1 backward, 2 left, 3 right. `memory` and `text_action` come back in the report."""
        self._require_open()
        if self.global_done is not False:
            raise UnityActionException("the episode is over, or has not begun; call reset() before step()")
        try:
            action = checks.action(_single(vector_action, 0), ACTIONS)
        except InvalidInput as error:
            raise UnityActionException(str(error)) from None
        memories = np.zeros((0, 0)) if memory is None else _memories(memory)
        text = "" if text_action is None else str(_single(text_action, ""))
        try:
            observation, reward, terminated, truncated, _ = self._env.step(action)
            self.global_done = done = terminated or truncated
            if self._window:
                self._window.show(self._env.render())
            if done:
                self._close_window()  # Between a notebook's cells, nobody would answer its events.
                observation, _ = self._env.reset()  # The original's last observation shows the next world.
        except ArcadeError as error:
            self.global_done = True
            raise _translated(error) from None
        return self._report(observation, reward, done, action, memories, text)

    def close(self) -> None:
        """End this environment. Another can be made in the same process."""
        self._require_open()
        self._closed = True
        self._close_window()
        self._env.close()

    def __str__(self) -> str:
        kind = "gym_arcade's simulator" if self._simulator else "a Unity player"
        return f"{self.academy_name}, in {kind}\n{self.brains[BRAIN]}"

    def _report(
        self, observation: np.ndarray, reward: float, done: bool, action: int, memories: np.ndarray, text: str
    ) -> AllBrainInfo:
        if self._visual:
            pictures, vector = [_channels_last(observation)], np.zeros((1, 0))
        else:
            pictures, vector = [], observation[None].astype(float)
        actions = np.array(action, float, ndmin=2)
        return {BRAIN: BrainInfo(pictures, vector, [""], memories, [reward], [0], [done], actions, [text], [done])}

    def _require_open(self) -> None:
        if self._closed:
            raise UnityEnvironmentException("this environment is closed; make another UnityEnvironment")

    def _close_window(self) -> None:
        if self._window:
            self._window.close()
        self._window = None


def _make(env_id: str, **keywords: Any) -> Any:
    """Without Gymnasium's wrappers, whose checks `UnityEnvironment` makes itself."""
    return gymnasium.make(qualified(env_id), **keywords).unwrapped


def _simulate(visual: bool) -> Any:
    task = "VisualBanana" if visual else "Banana"
    _say_once(f"This is gym_arcade's simulator of {task}, not Unity. To run the real build, pass simulator=False.")
    return _make("BananaPixels-v1" if visual else "Banana-v0", render_mode="rgb_array")


def _describe(shape: tuple[int, ...]) -> BrainParameters:
    cameras = [{"height": shape[1], "width": shape[2], "blackAndWhite": False}] if len(shape) == 3 else []
    return BrainParameters(BRAIN, 0 if cameras else shape[0], len(cameras), cameras, ACTIONS, [""] * ACTIONS)


def _can_show() -> bool:
    try:
        if has_display():
            return True
        reason = "there is no display"
    except (MissingExtra, RuntimeError) as error:  # pygame's own error is a RuntimeError
        reason = str(error)
    _say_once(f"Playing on without a window: {reason}")
    return False


@cache
def _say_once(message: str) -> None:
    logger.warning(message)


def _translated(error: ArcadeError) -> ArcadeError:
    """One of our errors as the class that course code catches."""
    if isinstance(error, MissingExtra):
        return error
    silent = "raise timeout\n" in str(error)  # the cure that is offered for every silent player
    return (UnityTimeOutException if silent else UnityEnvironmentException)(str(error))


def _for_brain(value: Any) -> Any:
    """Each argument of `step` may come in a dictionary, under the brain's name."""
    if not isinstance(value, dict):
        return value
    if unknown := value.keys() - {BRAIN}:
        raise UnityActionException(f"there is no brain {unknown.pop()!r}; the only one is {BRAIN!r}")
    return value.get(BRAIN)


def _single(value: Any, default: Any) -> Any:
    """The one agent's value, out of any lists, arrays and tensors around it."""
    value = _for_brain(value)
    # Unlike NumPy's conversion, `tolist` takes tensors that are on a GPU, have gradients or are bfloat16.
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, list | tuple):
        return default if value is None else value
    if len(value) != 1:
        raise UnityActionException(f"Banana has one agent, so give one action, not {len(value)}")
    return _single(value[0], default)


def _memories(memory: Any) -> np.ndarray:
    memory = _for_brain(memory)
    try:
        values = np.array([] if memory is None else memory, float).reshape(1, -1)
    except (TypeError, ValueError):
        raise UnityActionException(f"memory must be numbers, not {memory!r}") from None
    return values if values.size else np.zeros((0, 0))


def _channels_last(frame: np.ndarray) -> np.ndarray:
    """From (3, height, width) bytes to a batch of one picture, from 0 to 1."""
    batch = np.empty((1, *frame.shape[1:], 3))
    np.divide(frame, 255.0, out=batch[0].transpose(2, 0, 1))  # quicker than transposing the bytes
    return batch
