"""Making environments from any id, ours or not."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec, load_env_creator
from gymnasium.vector import AutoresetMode, VectorEnv

from gym_arcade.engine import checks
from gym_arcade.errors import ArcadeError, InvalidInput
from gym_arcade.registration import qualified
from gym_arcade.traits import Traits, declared_by, traits_of
from gym_arcade.wrappers.frame_stack import autoreset_mode_of

MAX_SIDE_BY_SIDE = 2**14


def spec_of(env_id: str) -> EnvSpec:
    """The registration of an id, which may start with a module to import, as in "my_games:Pong-v0"."""
    module, _, name = qualified(env_id).rpartition(":")
    with _as_invalid_input(env_id):
        if module:
            import_module(module)
        return gymnasium.spec(name)


def traits_for(env_id: str, keywords: dict[str, Any]) -> Traits:
    """An id's traits. Unless its class declares them, one is made and asked, since it may be a game in a wrapper."""
    spec = spec_of(env_id)
    with _as_invalid_input(env_id):
        if not spec.additional_wrappers and (traits := _declared_at(spec.entry_point)):
            return traits
    with closing(make_single(env_id, **keywords)) as env:
        return traits_of(env)


def make_vector(env_id: str, num_envs: int, autoreset_mode: AutoresetMode, **keywords: Any) -> VectorEnv:
    """A native vector environment that declares traits takes any mode. Any other id runs as copies side by side."""
    spec, num_envs = spec_of(env_id), checks.whole("the number of environments", num_envs, 1, checks.MAX_ENVS)
    with _as_invalid_input(env_id):
        if not spec.additional_wrappers and _declared_at(spec.vector_entry_point):
            return gymnasium.make_vec(spec, num_envs, autoreset_mode=autoreset_mode, **keywords)
        checks.whole(f"the number of environments of {env_id}", num_envs, 1, MAX_SIDE_BY_SIDE)
        return gymnasium.make_vec(spec, num_envs, "sync", {"autoreset_mode": autoreset_mode}, **keywords)


def with_separate_restarts(envs: VectorEnv) -> VectorEnv:
    """An environment in which an ended game can restart while the others wait.

    Gymnasium's own native vectors, such as CartPole's, ignore `reset_mask`. A bare one is replaced by the same games
    running side by side.
    """
    spec, late = envs.spec, autoreset_mode_of(envs) is AutoresetMode.NEXT_STEP
    if not (spec and late and envs is envs.unwrapped and type(envs).__module__.startswith("gymnasium.envs.")):
        return envs
    envs.close()
    keywords = {name: value for name, value in spec.kwargs.items() if name not in ("num_envs", "vectorization_mode")}
    return make_vector(spec.id, envs.num_envs, AutoresetMode.SAME_STEP, **keywords)


def require_others_untouched(envs: VectorEnv, mask: np.ndarray, before: Any, after: Any) -> None:
    if isinstance(before, np.ndarray) and not np.array_equal(before[~mask], after[~mask], equal_nan=True):
        raise InvalidInput(
            f"{envs} changed games that reset_mask left out; make it with autoreset_mode=SAME_STEP, or with "
            'vectorization_mode="sync", and normalise observations with VecNormalize'
        )


def make_single(env_id: str, **keywords: Any) -> gymnasium.Env:
    with _as_invalid_input(env_id):
        return gymnasium.make(spec_of(env_id).id, **keywords)


def _declared_at(entry_point: Any) -> Traits | None:
    return declared_by(load_env_creator(entry_point) if isinstance(entry_point, str) else entry_point)


@contextmanager
def _as_invalid_input(env_id: str) -> Iterator[None]:
    try:
        yield
    except (gymnasium.error.Error, ModuleNotFoundError, TypeError) as error:
        # Gymnasium re-raises a TypeError with every keyword appended; the original says it better.
        cause = error.__context__ if isinstance(error.__context__, ArcadeError) else error
        if cause is error and isinstance(error, ArcadeError):
            raise
        raise InvalidInput(f"cannot make {env_id}: {cause}") from error
