"""Stable-Baselines3's `make_vec_env`, but with our native vector environments, and seeds that share no episode."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from gymnasium.vector import AutoresetMode
from stable_baselines3.common import env_util
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from gym_arcade.agents.making import MAX_SIDE_BY_SIDE, make_single, make_vector, native_traits
from gym_arcade.agents.seeds import seeds_for
from gym_arcade.agents.vec_env import SB3VecEnv
from gym_arcade.engine import checks


class _OwnSeeds(VecEnv):
    """SB3 gives copy i the seed `seed + i`, so seeds 1 and 2 would share all but one copy. Here they share none."""

    leg = 0

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        plan, count = seeds_for(getattr(self, "vector_env", None)), self.num_envs
        self._seeds = [None] * count if seed is None else list(plan.training(seed, count, self.leg))
        return self._seeds


class TrainingVecEnv(_OwnSeeds, SB3VecEnv):
    pass


def make_vec_env(
    env_id: str | Callable[..., Any],
    n_envs: int = 1,
    seed: int | None = None,
    start_index: int = 0,
    monitor_dir: str | None = None,
    wrapper_class: Callable[..., Any] | None = None,
    env_kwargs: dict[str, Any] | None = None,
    vec_env_cls: type[VecEnv] | None = None,
    vec_env_kwargs: dict[str, Any] | None = None,
    monitor_kwargs: dict[str, Any] | None = None,
    wrapper_kwargs: dict[str, Any] | None = None,
    **keywords: Any,
) -> VecEnv:
    """It takes SB3's arguments. Other keywords go to the environment, as `env_kwargs` do.

    Our ids step all their copies in one call, unless an argument needs each copy to be an object of its own.
    """
    keywords = (env_kwargs or {}) | keywords
    separate = start_index or wrapper_class or vec_env_cls or vec_env_kwargs or monitor_kwargs or wrapper_kwargs
    if isinstance(env_id, str):
        traits = native_traits(env_id)
        if traits and not traits.own_window:
            keywords.setdefault("render_mode", "rgb_array")  # as SB3 does
        if traits and not separate:
            mode = keywords.pop("autoreset_mode", AutoresetMode.SAME_STEP)
            envs = TrainingVecEnv(make_vector(env_id, n_envs, mode, **keywords), monitor_dir)
            envs.seed(seed)
            return envs
        if traits:  # A worker process imports us for this function, and so finds the id.
            env_id = partial(make_single, env_id)
    checks.whole("the number of environments", n_envs, 1, MAX_SIDE_BY_SIDE)
    seeded: Any = type("SeededVecEnv", (_OwnSeeds, vec_env_cls or DummyVecEnv), {})
    copies = env_id, n_envs, seed, start_index, monitor_dir, wrapper_class, keywords
    return env_util.make_vec_env(*copies, seeded, vec_env_kwargs, monitor_kwargs, wrapper_kwargs)
