"""The stack depth that an environment declares. The replay buffer checks it against every transition."""

from numbers import Integral

from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper, VecFrameStack, VecNormalize, VecTransposeImage

from gym_arcade.errors import InvalidInput


def declared_frame_stack(env: VecEnv) -> int:
    transposed = False
    while isinstance(env, VecEnvWrapper):
        transposed = transposed or isinstance(env, VecTransposeImage)
        if isinstance(env, VecFrameStack):
            stack = env.stacked_obs
            first_axis = len(stack.stacked_shape) == 1 or stack.channels_first != transposed  # type: ignore[arg-type]
            return stack.n_stack if first_axis else 1
        env = env.venv
    # Asking a worker process for an attribute that it lacks would end it.
    depth = env.get_attr("frame_stack", 0)[0] if env.has_attr("frame_stack") else 1
    return int(depth) if isinstance(depth, Integral) and int(depth) > 1 else 1


def require_outermost(normalizer: VecNormalize | None, env: VecEnv) -> None:
    """Replay holds the normaliser's raw observations, so they must be laid out as the network's."""
    if normalizer is not None and normalizer.observation_space.shape != env.observation_space.shape:
        raise InvalidInput("a wrapper reshapes VecNormalize's observations; apply VecNormalize after that wrapper")
