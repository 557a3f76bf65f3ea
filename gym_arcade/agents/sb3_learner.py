"""Any Stable-Baselines3 algorithm as a `Learner`: built from settings and saved as arrays, never as a pickle."""

import os
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.preprocessing import is_image_space, is_image_space_channels_first
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecTransposeImage

from gym_arcade.agents.arrays import Arrays, as_array, from_array, prefixed, section
from gym_arcade.agents.dqn.standardized import Standardized
from gym_arcade.agents.learner import Learner, Report, Spaces, Task
from gym_arcade.agents.settings import NetworkSettings
from gym_arcade.agents.vec_env import make_vec_env
from gym_arcade.errors import InvalidInput


class SB3Learner(Learner):
    algorithm: ClassVar[Any]
    image_policy: ClassVar[str] = "CnnPolicy"

    def __init__(self, settings: Any, spaces: Spaces, steps: int) -> None:
        self.settings, self.spaces, self.steps = settings, spaces, steps
        self.sees_images = is_image_space(spaces.observation)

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
        except BaseException:
            envs.close()
            raise
        learner.model.set_logger(Logger(None, []))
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
        with learner.working(), torch.random.fork_rng(devices=[]):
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
            return self.algorithm(policy, envs, **shared, **arguments, **keywords)
        except (AssertionError, RuntimeError) as error:  # how SB3 and torch refuse a space, size or device
            raise InvalidInput(f"{settings.kind} cannot run with these settings: {error}".split("\n")[0]) from error

    def train(self, report: Report) -> None:
        done = self.model.num_timesteps
        self.model.learn(self.steps - done, _Reporter(report), log_interval=None, reset_num_timesteps=not done)

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[np.ndarray, Any]:
        return self.model.predict(observation, state, episode_start, deterministic)

    def weights(self) -> Arrays:
        return _arrays(self.model.policy.state_dict())

    def load_weights(self, weights: Arrays) -> None:
        self.model.policy.load_state_dict(_tensors(weights))

    def training_state(self, with_replay: bool) -> Arrays:
        state = {"steps": as_array(self.model.num_timesteps), "torch_random": torch.get_rng_state().numpy()}
        for index, moments in self.model.policy.optimizer.state_dict()["state"].items():
            state |= prefixed(f"optimizer.{index}", _arrays(moments))
        return state

    def load_training_state(self, state: Arrays) -> None:
        optimizer, saved = self.model.policy.optimizer, section("optimizer", state)
        indices = {name.partition(".")[0] for name in saved}
        moments = {int(index): _tensors(section(index, saved)) for index in indices}
        optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
        self.model.num_timesteps = from_array(state["steps"])
        torch.set_rng_state(torch.tensor(state["torch_random"]))

    @contextmanager
    def working(self) -> Iterator[None]:
        before = torch.get_num_threads()
        torch.set_num_threads(min(self.settings.threads, os.cpu_count() or 1))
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
