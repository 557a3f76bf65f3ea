"""Several of Udacity's players, stepped in turn. Left to itself, Gymnasium would launch any number of them."""

from typing import Any

from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import TimeLimit

from gym_arcade.engine import checks
from gym_arcade.engine.autoreset import checked_mode
from gym_arcade.unity.banana import BananaUnityEnv
from gym_arcade.unity.settings import MAX_PLAYERS


def make_vector(
    num_envs: int = 1,
    max_episode_steps: int | None = None,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    **keywords: Any,
) -> SyncVectorEnv:
    count = checks.whole("num_envs", num_envs, 1, MAX_PLAYERS)
    limit, mode = checks.max_episode_steps(max_episode_steps), checked_mode(autoreset_mode)
    return SyncVectorEnv([lambda: TimeLimit(BananaUnityEnv(**keywords), limit)] * count, autoreset_mode=mode)
