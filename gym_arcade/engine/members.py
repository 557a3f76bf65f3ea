"""One game of a batch, as `get_attr`, `set_attr` and `call` reach it."""

from abc import ABC, abstractmethod
from copy import deepcopy
from itertools import islice
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector.utils import iterate

from gym_arcade.errors import InvalidInput


class PerGame(ABC):
    """An environment's attribute that has a value for each game. On a batch it reads the first."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, env: Any, owner: type) -> Any:
        return self if env is None else self.get(env, 0)

    @abstractmethod
    def get(self, env: Any, index: int) -> Any: ...

    def set(self, env: Any, rows: Any, value: Any) -> None:
        raise InvalidInput(f"{self.name} can be read, but not set")


class Member:
    """Stands in for the single environment that a `SyncVectorEnv` would hold. What it lacks, its batch answers."""

    __slots__ = ("__dict__", "_batch", "_index")

    get_wrapper_attr = gymnasium.Env.get_wrapper_attr
    has_wrapper_attr = gymnasium.Env.has_wrapper_attr
    set_wrapper_attr = gymnasium.Env.set_wrapper_attr

    def __init__(self, batch: Any, index: int, attributes: dict[str, Any]) -> None:
        """`attributes` keeps those that users add."""
        for name, value in (("_batch", batch), ("_index", index), ("__dict__", attributes)):
            object.__setattr__(self, name, value)

    def __getattr__(self, name: str) -> Any:
        if isinstance(attribute := getattr(type(self._batch), name, None), PerGame):
            return attribute.get(self._batch, self._index)
        if name in ("step", "close"):
            raise AttributeError(f"the games of a batch {name} together; call {name}() on the vector environment")
        return getattr(self._batch, f"single_{name}" if name in ("observation_space", "action_space") else name)

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(attribute := getattr(type(self._batch), name, None), PerGame):
            attribute.set(self._batch, [self._index], value)
        elif name not in vars(self) and hasattr(self, name):
            raise InvalidInput(f"{name} is fixed for the whole batch; make a new one, with keywords that set it")
        else:
            vars(self)[name] = value

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        count = self._batch.num_envs
        options = (options or {}) | {"reset_mask": np.arange(count) == self._index}
        observations, infos = self._batch.reset(seed=None if seed is None else [seed] * count, options=options)
        return self._own(observations), {key: infos[key][self._index] for key in infos if f"_{key}" in infos}

    def render(self) -> Any:
        return self._batch._render_game(self._index)

    def clone_state(self) -> Any:
        return self._batch.clone_state(self._index)

    def restore_state(self, state: Any) -> Any:
        return self._own(self._batch.restore_state(state, self._index))

    def _own(self, observations: Any) -> Any:
        return deepcopy(next(islice(iterate(self._batch.observation_space, observations), self._index, None)))
