"""What DQN needs to know of an environment and its wrappers."""

from numbers import Integral
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper, VecFrameStack, VecNormalize, VecTransposeImage

from gym_arcade.agents.replay.spaces import require_supported
from gym_arcade.errors import InvalidInput

STACK_ATTRIBUTES = ("stack_size", "frame_stack")  # Gymnasium's wrapper's, and ours.


def require_usable(env: Any) -> None:
    if isinstance(env, gymnasium.vector.VectorEnv):
        raise InvalidInput("SB3 cannot step a Gymnasium VectorEnv; wrap it in gym_arcade.agents.SB3VecEnv")
    space = env.observation_space
    for part in space.values() if isinstance(space, gymnasium.spaces.Dict) else [space]:
        require_supported(part, env.action_space)


def require_outermost(normalizer: VecNormalize | None, env: VecEnv) -> None:
    """Replay holds the normaliser's raw observations, so they must be laid out as the network's."""
    if normalizer and normalizer.norm_obs and normalizer.observation_space.shape != env.observation_space.shape:
        raise InvalidInput("a wrapper reshapes VecNormalize's observations; apply VecNormalize after that wrapper")


def declared_frame_stack(env: VecEnv) -> int:
    """The depth that the environment declares. The replay buffer checks it against every transition."""
    transposed = False
    while isinstance(env, VecEnvWrapper):
        transposed = transposed or (isinstance(env, VecTransposeImage) and not env.skip)
        if isinstance(env, VecFrameStack):
            stack = env.stacked_obs
            on_first_axis = len(stack.stacked_shape) == 1 or stack.channels_first != transposed
            return stack.n_stack if on_first_axis else 1
        env = env.venv
    for name in STACK_ATTRIBUTES:
        # Asking a worker process for an attribute that it lacks would end it.
        depth = env.get_attr(name, [0])[0] if env.has_attr(name) else None
        if isinstance(depth, Integral):
            return max(int(depth), 1)
    return 1


def with_final_observations(
    obs: np.ndarray,
    new_obs: np.ndarray,
    dones: np.ndarray,
    infos: list[dict[str, Any]],
    normalizer: VecNormalize | None,
    frame_stack: int,
) -> np.ndarray:
    """`new_obs`, with each finished episode's last observation in place of the next one's first."""
    ended = [env for env in dones.nonzero()[0].tolist() if infos[env].get("terminal_observation") is not None]
    if not ended:
        return new_obs
    finals: Any = np.array([infos[env]["terminal_observation"] for env in ended])
    if normalizer and normalizer.norm_obs:
        finals = normalizer.unnormalize_obs(finals)
        # That round trip is not exact, but every frame except the newest is known.
        frame = obs.shape[1] // frame_stack
        finals[:, :-frame] = obs[ended, frame:]
    next_obs = new_obs.copy()
    next_obs[ended] = finals
    return next_obs
