"""Any Stable-Baselines3 algorithm as a `Learner`: built from settings and saved as arrays, never as a pickle."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, ClassVar

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.preprocessing import is_image_space, is_image_space_channels_first
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecTransposeImage

from gym_arcade.agents.arrays import Arrays, all_finite, as_array, from_array, prefixed, require_like, section
from gym_arcade.agents.extractors import Standardized
from gym_arcade.agents.learner import Learner, Report, Spaces, Task
from gym_arcade.agents.memory import PLAYING_BYTES, TRAINING_BYTES, limited_weights, require_memory
from gym_arcade.agents.settings import NetworkSettings
from gym_arcade.agents.vec_env import make_vec_env
from gym_arcade.engine import checks
from gym_arcade.engine.machine import usable_cores
from gym_arcade.errors import ArcadeError, InvalidInput

DIVERGED = "the network has diverged; look for NaN in observations and rewards, or lower learning_rate"
BYTES_PER_VALUE = 12  # A float, its gradient, and the same value for the next observation.


class SB3Learner(Learner):
    algorithm: ClassVar[Any]
    image_policy: ClassVar[str] = "CnnPolicy"

    def __init__(self, settings: Any, spaces: Spaces, last_step: int) -> None:
        self.settings, self.spaces, self._last_step = settings, spaces, last_step
        self.sees_images = is_image_space(spaces.observation)

    @property
    def steps(self) -> int:  # type: ignore[override]
        return self.model.num_timesteps

    @abstractmethod
    def arguments(self) -> dict[str, Any]:
        """The algorithm's own keywords."""

    @classmethod
    def for_training(cls, settings: NetworkSettings, task: Task) -> "SB3Learner":
        envs = make_vec_env(task.env_id, settings.n_envs, **task.env_kwargs)
        envs.leg = task.leg
        learner = cls(settings, Spaces(envs.observation_space, envs.action_space), task.steps)
        try:
            with learner.working():
                learner.model = learner._construct(envs, seed=task.seed, device=settings.device)
                learner._require_room()
        except BaseException:
            envs.close()
            raise
        return learner

    @classmethod
    def for_playing(cls, settings: NetworkSettings, spaces: Spaces) -> "SB3Learner":
        learner = cls(settings, spaces, 1)
        # These are the steps of SB3's own `load`.
        model = learner.model = learner._construct(None, _init_setup_model=False)
        observation: Any = spaces.observation
        if learner.sees_images and not is_image_space_channels_first(observation):
            observation = VecTransposeImage.transpose_space(observation)
        model.observation_space, model.action_space, model.n_envs = observation, spaces.action, 1
        with learner.working(), torch.random.fork_rng(devices=[]), limited_weights(settings.net_arch, PLAYING_BYTES):
            model._setup_model()
        return learner

    def _construct(self, envs: Any, **keywords: Any) -> Any:
        settings = self.settings
        rate = settings.learning_rate
        if settings.final_learning_rate is not None:
            rate = LinearSchedule(rate, settings.final_learning_rate, 1.0)
        shared = {"learning_rate": rate, "gamma": settings.gamma, "batch_size": settings.batch_size}
        policy = self.image_policy if self.sees_images else "MlpPolicy"
        arguments = self.arguments()
        if settings.standardize and not self.sees_images:
            arguments["policy_kwargs"]["features_extractor_class"] = Standardized
        try:
            with limited_weights(settings.net_arch, TRAINING_BYTES if envs else PLAYING_BYTES):
                model = self.algorithm(policy, envs, **shared, **arguments, **keywords)
        except InvalidInput:
            raise
        except (AssertionError, RuntimeError, ValueError, MemoryError) as error:  # how SB3 and torch refuse things
            raise InvalidInput(f"{settings.kind} cannot run with these settings: {error}".split("\n")[0]) from error
        model.set_logger(Logger(None, []))  # SB3's default leaves an empty temporary folder
        return model

    def _require_room(self) -> None:
        """Count the values that one observation makes on its way through the network."""
        sizes = [2 * math.prod(self.model.observation_space.shape), getattr(self.settings, "n_quantiles", 0) ** 2]
        with ExitStack() as hooks:
            for layer in self.model.policy.modules():
                if not list(layer.children()):
                    hooks.enter_context(layer.register_forward_hook(lambda *call: sizes.append(call[2].numel())))
            self.act(np.zeros((1, *self.model.observation_space.shape), self.model.observation_space.dtype))
        for name, rows in (("n_envs", self.settings.n_envs), ("batch_size", self._batch_size())):
            require_memory(f"{name}={rows:,}", rows * sum(sizes) * BYTES_PER_VALUE, self.model.device, "lower it")

    def _batch_size(self) -> int:
        return self.settings.batch_size

    def train(self, report: Report) -> None:
        steps = self._last_step - self.steps
        try:
            self.model.learn(steps, _Reporter(report), log_interval=None, reset_num_timesteps=not self.steps)
        except ValueError as error:
            # How torch refuses to make a distribution out of NaN.
            if "to satisfy the constraint" in str(error):
                raise ArcadeError(DIVERGED) from error
            raise

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[np.ndarray, Any]:
        return self.model.predict(observation, state, episode_start, deterministic)

    def weights(self) -> Arrays:
        weights = _arrays(self.model.policy.state_dict())
        if not all(map(all_finite, weights.values())):  # They must not replace a sound checkpoint.
            raise ArcadeError(DIVERGED)
        return weights

    def load_weights(self, weights: Arrays) -> None:
        require_like(_arrays(self.model.policy.state_dict()), weights)
        self.model.policy.load_state_dict(_tensors(weights))

    def training_state(self, with_replay: bool) -> Arrays:
        state = {"steps": as_array(self.model.num_timesteps), "torch_random": torch.get_rng_state().numpy()}
        for index, moments in self.model.policy.optimizer.state_dict()["state"].items():
            state |= prefixed(f"optimizer.{index}", _arrays(moments))
        return state

    def load_training_state(self, state: Arrays) -> None:
        optimizer, saved = self.model.policy.optimizer, section("optimizer", state)
        names = ["square_avg"] if isinstance(optimizer, torch.optim.RMSprop) else ["exp_avg", "exp_avg_sq"]
        moments = {}
        for index, weights in enumerate(optimizer.param_groups[0]["params"]):
            if stored := section(str(index), saved):
                like = np.empty(weights.shape, np.float32)
                require_like({"step": np.empty((), np.float32)} | dict.fromkeys(names, like), stored)
                if min(stored["step"], stored[names[-1]].min()) < 0:
                    raise ValueError("the optimizer holds a negative count or square")
                moments[index] = _tensors(stored)
        optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
        self.model.num_timesteps = checks.whole("steps", from_array(state["steps"]), 0)
        torch.set_rng_state(torch.tensor(state["torch_random"]))

    @contextmanager
    def working(self) -> Iterator[None]:
        before = torch.get_num_threads()
        torch.set_num_threads(min(self.settings.threads, usable_cores()))
        try:
            yield
        finally:
            torch.set_num_threads(before)

    def close(self) -> None:
        if self.model.env is not None:
            self.model.env.close()


class _Reporter(BaseCallback):
    def __init__(self, report: Report) -> None:
        super().__init__()
        self._report = report

    def _on_step(self) -> bool:
        ended = [self.locals["infos"][index] for index in self.locals["dones"].nonzero()[0].tolist()]
        return self._report(self.num_timesteps, [info.get("score", info["episode"]["r"]) for info in ended])


def _arrays(tensors: dict[str, torch.Tensor]) -> Arrays:
    return {name: tensor.detach().cpu().contiguous().numpy().copy() for name, tensor in tensors.items()}


def _tensors(arrays: Arrays) -> dict[str, torch.Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}
