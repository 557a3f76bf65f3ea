"""Making environments from any id, ours or not."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec, load_env_creator
from gymnasium.vector import AutoresetMode, VectorEnv

from gym_arcade.agents.modules import import_users
from gym_arcade.agents.wrapping import Wrappers
from gym_arcade.engine import checks
from gym_arcade.errors import ArcadeError, InvalidInput
from gym_arcade.registration import qualified
from gym_arcade.traits import Traits, declared_by, traits_of
from gym_arcade.wrappers.frame_stack import autoreset_mode_of

MAX_SIDE_BY_SIDE = 2**14
BARE = Wrappers()


def spec_of(env_id: str) -> EnvSpec:
    """The registration of an id, which may start with a module to import, as in "my_games:Pong-v0"."""
    module, _, name = qualified(env_id).rpartition(":")
    with _as_invalid_input(env_id):
        if module:
            import_users(module)
        return gymnasium.spec(name)


def traits_for(env_id: str, keywords: dict[str, Any], wrappers: Wrappers = BARE) -> Traits:
    """An id's traits. Unless its class declares them, one is made and asked, since it may be a game in a wrapper."""
    if not wrappers and (traits := _declared_at(spec_of(env_id), "entry_point")):
        return traits
    with closing(make_vector(env_id, 1, AutoresetMode.NEXT_STEP, wrappers, **keywords)) as envs:
        return traits_of(envs)


def native_traits(env_id: str) -> Traits | None:
    """Those of an id's own vector environment. One that declares any takes every autoreset mode."""
    return _declared_at(spec_of(env_id), "vector_entry_point")


def make_vector(env_id: str, count: int, mode: AutoresetMode, wrappers: Wrappers = BARE, /, **keywords: Any) -> Any:
    """The native vector environment if it can serve, or else copies side by side."""
    spec, count = spec_of(env_id), checks.whole("the number of environments", count, 1, checks.MAX_ENVS)
    mode = AutoresetMode.NEXT_STEP if wrappers.outside_vector else mode
    with _as_invalid_input(env_id):
        if native_traits(env_id) and not wrappers.single:
            envs = gymnasium.make_vec(spec, count, autoreset_mode=mode, **keywords)
        else:
            checks.whole(f"the number of environments of {env_id}", count, 1, MAX_SIDE_BY_SIDE)
            wrap: Any = wrappers.around_copy
            envs = gymnasium.make_vec(spec, count, "sync", {"autoreset_mode": mode}, [wrap], **keywords)
    return _wrapped(envs, wrappers.around_batch)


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


def make_single(env_id: str, wrappers: Wrappers = BARE, /, **keywords: Any) -> gymnasium.Env:
    with _as_invalid_input(env_id):
        env = gymnasium.make(spec_of(env_id), **keywords)  # by name, an old run's id would be called out of date
    return _wrapped(env, wrappers.around_single)


def _wrapped(env: Any, wrap: Callable[[Any], Any]) -> Any:
    try:
        return wrap(env)
    except BaseException:
        env.close()
        raise


def _declared_at(spec: EnvSpec, field: str) -> Traits | None:
    entry_point = None if spec.additional_wrappers else getattr(spec, field)
    with _as_invalid_input(spec.id):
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
