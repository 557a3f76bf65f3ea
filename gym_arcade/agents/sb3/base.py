"""Any Stable-Baselines3 algorithm as a `Learner`: built from settings and saved as arrays, never as a pickle."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise, repeat
from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.preprocessing import is_image_space, is_image_space_channels_first
from stable_baselines3.common.utils import LinearSchedule, update_learning_rate
from stable_baselines3.common.vec_env import VecTransposeImage

from gym_arcade.agents.arrays import Arrays, all_finite, as_array, from_array, prefixed, require_like, section
from gym_arcade.agents.device import choose_device, explaining_lack_of_memory, require_memory
from gym_arcade.agents.env_util import TrainingVecEnv
from gym_arcade.agents.extractors import Standardized
from gym_arcade.agents.fields import Amount, checked
from gym_arcade.agents.learner import Learner, Report, Spaces, Task
from gym_arcade.agents.making import make_vector
from gym_arcade.agents.settings import NetworkSettings, Part
from gym_arcade.engine import checks
from gym_arcade.engine.machine import usable_cores
from gym_arcade.errors import ArcadeError, InvalidInput

DIVERGED = "the network has diverged; look for NaN in observations and rewards, or lower learning_rate"
PLAYING_BYTES, TRAINING_BYTES = 4, 16  # for each weight: itself, and then its gradient and two moments
WARM_UP_UPDATES = 1000  # about as many as Adam's second moments remember
WIDE_LAYER = 512  # units, from which arithmetic outweighs the cost of calling a GPU


class SB3Learner(Learner):
    algorithm: ClassVar[Any]
    image_policy: ClassVar[str] = "CnnPolicy"

    @property
    def steps(self) -> int:  # type: ignore[override]
        return self.model.num_timesteps

    @property
    def sees_images(self) -> bool:
        return is_image_space(self.spaces.observation)

    @abstractmethod
    def adapt(self, arguments: dict[str, Any]) -> None:
        """Change the algorithm's keywords, which are the settings, where the two differ."""

    @abstractmethod
    def updates_per_step(self) -> float: ...

    def has_large_cnn(self) -> bool:
        return self.sees_images

    @classmethod
    def for_training(cls, settings: NetworkSettings, task: Task) -> "SB3Learner":
        vector = make_vector(task.env_id, settings.n_envs, AutoresetMode.SAME_STEP, task.wrappers, **task.env_kwargs)
        envs = TrainingVecEnv(vector)
        envs.leg = task.leg
        try:
            learner = cls(settings, Spaces(envs.observation_space, envs.action_space))
            learner.task, learner.env = task, envs
            learner._build(envs, seed=task.seed)
        except BaseException:
            envs.close()
            raise
        return learner

    @classmethod
    def for_playing(cls, settings: NetworkSettings, spaces: Spaces) -> "SB3Learner":
        learner = cls(settings, spaces)
        with torch.random.fork_rng(devices=[]):
            learner._build(None)
        return learner

    def _build(self, envs: Any, **keywords: Any) -> None:
        arguments = self._arguments()
        widths = [*self.settings.net_arch, *(arguments["policy_kwargs"].get("head_arch") or ())]
        large = self.has_large_cnn() or max(widths, default=0) >= WIDE_LAYER
        device = keywords["device"] = choose_device(self.settings.device, large)
        # Each algorithm has two networks: an actor and a critic, or one that learns and its target.
        weights = 2 * sum(inputs * outputs for inputs, outputs in pairwise(widths))
        size = weights * (TRAINING_BYTES if envs else PLAYING_BYTES)
        require_memory(f"a network of over {weights:,} weights", size, device, "use fewer or smaller layers")
        policy = self.image_policy if self.sees_images else "MlpPolicy"
        try:
            with self.working():
                self.model = self.algorithm(policy, envs, **arguments, **keywords, _init_setup_model=False)
                self._setup_model()
        except InvalidInput:
            raise
        except (AssertionError, RuntimeError, TypeError, ValueError) as error:  # how SB3 and torch refuse things
            reason = f"{self.settings.kind} cannot run with these settings: {error}"
            raise InvalidInput(reason.splitlines()[0]) from error
        self.model.set_logger(Logger(None, []))  # SB3's default leaves an empty temporary folder

    def _arguments(self) -> dict[str, Any]:
        """A setting that is marked for no other part goes to the algorithm, which refuses one that it does not know."""
        settings = self.settings
        arguments = {name: list(value) if isinstance(value, tuple) else value for name, value in vars(settings).items()}
        parts = {part: {name: arguments.pop(name) for name in sorted(settings.names_with(part))} for part in Part}
        policy = arguments["policy_kwargs"] = parts[Part.POLICY]
        if self.sees_images:
            policy["features_extractor_kwargs"] = parts[Part.CNN]
        elif settings.standardize:
            policy["features_extractor_class"] = Standardized
        if settings.final_learning_rate is not None:
            arguments["learning_rate"] = LinearSchedule(settings.learning_rate, settings.final_learning_rate, 1.0)
        self.adapt(arguments)
        return arguments | {"policy_kwargs": policy | getattr(settings, "policy_kwargs", {})}

    def _setup_model(self) -> None:
        model, observation = self.model, self.spaces.observation
        if model.env is None:  # These are the steps of SB3's own `load`.
            if is_image_space(observation) and not is_image_space_channels_first(observation):  # type: ignore[arg-type]
                observation = VecTransposeImage.transpose_space(observation)  # type: ignore[arg-type]
            model.observation_space, model.action_space, model.n_envs = observation, self.spaces.action, 1
        model._setup_model()

    def train(self, report: Report) -> None:
        steps, reporter = self.task.steps - self.steps, _Reporter(report, self.task.score_key)
        try:
            self.model.learn(steps, reporter, log_interval=None, reset_num_timesteps=not self.steps)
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

    def start_from(self, weights: Arrays) -> None:
        super().start_from(weights)
        self._warm_up_from(0.0)

    def training_state(self, with_replay: bool) -> Arrays:
        state = super().training_state(with_replay) | {"torch_random": torch.get_rng_state().numpy()}
        state["learning_rate"] = as_array(self.model.policy.optimizer.param_groups[0]["lr"])
        for index, moments in self.model.policy.optimizer.state_dict()["state"].items():
            state |= prefixed(f"optimizer.{index}", _arrays(moments))
        return state

    def load_training_state(self, state: Arrays) -> None:
        optimizer, saved = self.model.policy.optimizer, section("optimizer", state)
        names = ["square_avg"] if isinstance(optimizer, torch.optim.RMSprop) else ["exp_avg", "exp_avg_sq"]
        shapes = [weights.shape for weights in optimizer.param_groups[0]["params"]]
        if len(shapes[0]) > 1 and np.ndim(saved.get(f"0.{names[-1]}", 0)) == 1:  # The first release's DQN: one vector.
            shapes = [(sum(map(math.prod, shapes)),)]
        moments = {}
        for index, shape in enumerate(shapes):
            if stored := section(str(index), saved):
                like = np.empty(shape, np.float32)
                require_like({"step": np.empty((), np.float32)} | dict.fromkeys(names, like), stored)
                if min(stored["step"], stored[names[-1]].min()) < 0:
                    raise ValueError("the optimizer holds a negative count or square")
                moments[index] = _tensors(stored)
        group = optimizer.param_groups[0] | {"params": list(range(len(shapes)))}
        optimizer.load_state_dict({"state": moments, "param_groups": [group]})
        self.model.num_timesteps = checks.whole("steps", from_array(state["steps"]), 0)
        torch.set_rng_state(torch.tensor(state["torch_random"]))
        first, final = self.settings.learning_rate, self.settings.final_learning_rate
        if final is not None and final < first:  # More steps stretch the schedule, and so raise the rate.
            rate = from_array(state.get("learning_rate", as_array(final)))  # Older checkpoints lack it.
            self._warm_up_from(checked("learning_rate", rate, Amount))

    def _warm_up_from(self, rate: float) -> None:
        """Climb gradually to the schedule's rate, since a jump undoes what a trained network has learned."""
        schedule, start = self.model.lr_schedule, 1 - self.steps / self.task.steps
        slope = self.settings.learning_rate * self.task.steps * self.updates_per_step() / WARM_UP_UPDATES
        self.model.lr_schedule = lambda remaining: min(schedule(remaining), rate + slope * (start - remaining))
        update_learning_rate(self.model.policy.optimizer, rate)

    @contextmanager
    def working(self) -> Iterator[None]:
        before = torch.get_num_threads()
        torch.set_num_threads(min(self.settings.threads, usable_cores()))
        try:
            with explaining_lack_of_memory():
                yield
        finally:
            torch.set_num_threads(before)


class _Reporter(BaseCallback):
    """An episode with no statistics is one that `Rewind` began, and does not count."""

    unobtrusive = True

    def __init__(self, report: Report, score_key: str | None) -> None:
        super().__init__()
        self._report, self._key = report, score_key
        self._latest: Any = repeat(None)  # For each env, the last value that this episode gave for the key.

    def _on_step(self) -> bool:
        infos, ended = self.locals["infos"], self.locals["dones"].nonzero()[0].tolist()
        if self._key is None:
            scores = [infos[env]["episode"]["r"] for env in ended if "episode" in infos[env]]
        elif isinstance(infos, dict):  # Of a built-in game, which gives every key at every step.
            scores = [self._number(info.get(self._key)) for info in infos.values() if "episode" in info]
        else:
            self._latest = latest = list(map(dict.get, infos, repeat(self._key), self._latest))
            scores = [self._number(latest[env]) for env in ended if "episode" in infos[env]]
            for env in ended:
                latest[env] = None
        return self._report(self.num_timesteps, scores)

    def _number(self, score: Any) -> float:
        try:
            return float(score)
        except (TypeError, ValueError):
            raise InvalidInput(f"an episode gave no number as info[{self._key!r}]; name another score key") from None


def _arrays(tensors: dict[str, torch.Tensor]) -> Arrays:
    return {name: tensor.detach().cpu().contiguous().numpy().copy() for name, tensor in tensors.items()}


def _tensors(arrays: Arrays) -> dict[str, torch.Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}
