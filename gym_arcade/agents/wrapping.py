"""A run's wrappers, which are stored as text such as "my_module:Shaped" or "FrameStack(4)"."""

import ast
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import attrgetter
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import SyncVectorEnv, VectorEnv, VectorWrapper

from gym_arcade import wrappers as ours
from gym_arcade.agents.modules import import_name, import_users
from gym_arcade.errors import InvalidInput
from gym_arcade.traits import traits_of

RETURN = "unwrapped_return"


def as_text(wrapper: Any) -> str:
    """From text, a class, a function, or a `functools.partial` of one. This imports nothing."""
    if callable(wrapper):
        bound = wrapper if isinstance(wrapper, partial) else partial(wrapper)
        if bound.args or not hasattr(bound.func, "__qualname__"):
            raise InvalidInput(f"a wrapper is a class, a function or a partial with keywords, not {wrapper!r:.80}")
        keywords = ", ".join(f"{name}={value!r}" for name, value in bound.keywords.items())
        name = bound.func.__name__ if bound.func in vars(ours).values() else import_name(bound.func)
        wrapper = f"{name}({keywords})"
    name, args, named = _parsed(str(wrapper))
    arguments = ", ".join([*map(repr, args), *(f"{key}={named[key]!r}" for key in sorted(named))])
    return f"{name}({arguments})" if arguments else name


def outside_name(text: str) -> str | None:
    """The name of a wrapper that is not ours."""
    name = _parsed(text)[0]
    return None if name in ours.__all__ else name


class Wrappers:
    """Single wrappers go on each copy, and then vector ones on the batch. Some serve only `training`."""

    def __init__(self, texts: Sequence[str] = (), training: bool = False) -> None:
        self.single: list[Any] = []
        self.vector: list[Any] = []
        self.outside_vector = False
        """Whether a vector wrapper is not ours, and so may know only Gymnasium's default autoreset."""
        self._any_outside = any(map(outside_name, texts))
        for text in texts:
            name, args, keywords = _parsed(text)
            wrapper = _found(name)
            is_vector = isinstance(wrapper, type) and issubclass(wrapper, VectorEnv)
            if self.vector and not is_vector:
                raise InvalidInput(f"{name} wraps a single environment; name it before the vector wrappers")
            if training or not getattr(wrapper, "training_only", False):
                if is_vector and outside_name(text):
                    self.outside_vector = True
                    self.vector.append(_keeping_return)
                (self.vector if is_vector else self.single).append(partial(_applied, text, wrapper, args, keywords))

    def __bool__(self) -> bool:
        return bool(self.single or self.vector or self._any_outside)

    def around_copy(self, env: gymnasium.Env) -> gymnasium.Env:
        return reduce(_wrap, self.single, _keeping_return(env) if self._any_outside else env)

    def around_batch(self, envs: VectorEnv) -> VectorEnv:
        envs = reduce(_wrap, self.vector, envs)
        return _keeping_return(envs) if self._any_outside else envs

    def around_single(self, env: gymnasium.Env) -> gymnasium.Env:
        env = self.around_copy(env)
        return _BatchOfOne(env, self.around_batch(SyncVectorEnv([lambda: env]))) if self.vector else env


def _wrap(env: Any, wrapper: Callable[[Any], Any]) -> Any:
    return wrapper(env)


def _keeping_return(env: Any) -> Any:
    """Another package's wrapper may change the rewards, which must not change a score that is the return."""
    if traits_of(env).score_key:
        return env
    return _VectorReturn(env) if isinstance(env, VectorEnv) else _Return(env)


def _parsed(text: str) -> tuple[str, list[Any], dict[str, Any]]:
    try:
        found: Any = re.fullmatch(r"\s*([\w.-]+(?::[\w.]+)?)\s*(\(.*\))?\s*", text, re.DOTALL)
        call: Any = ast.parse(f"f{found[2] or '()'}", mode="eval").body
        keywords = {str.strip(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
        if not isinstance(call.func, ast.Name):
            raise ValueError
        return found[1], [*map(ast.literal_eval, call.args)], keywords
    except (AttributeError, MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
        raise InvalidInput(
            f"cannot store the wrapper {text!r:.100}; name one at the top level of a module, with plain values "
            "for its arguments, as in my_module:Shaped(bonus=0.1)"
        ) from None


def _found(name: str) -> Any:
    """A bare name is ours or Gymnasium's, whose vector wrappers go by "vector.Name"."""
    if name in ours.__all__:
        return getattr(ours, name)
    module, _, inner = name.rpartition(":" if ":" in name else ".")
    if ":" not in name and module in ("", "vector"):
        module, inner = "gymnasium.wrappers", name
    try:
        return attrgetter(inner)(import_users(module))
    except (AttributeError, ImportError, TypeError, ValueError) as error:
        raise InvalidInput(f"there is no wrapper {name} ({error}); name yours as module:Class") from error


def _applied(text: str, wrapper: Any, args: list[Any], keywords: dict[str, Any], env: Any) -> Any:
    try:
        wrapped = wrapper(env, *args, **keywords)
    except (AssertionError, TypeError, ValueError) as error:
        raise InvalidInput(f"cannot wrap the environment in {text}: {error}") from error
    if hasattr(wrapped, "obs_rms"):
        raise InvalidInput(f"{text} learns statistics that the agent would not keep; use the setting standardize")
    return wrapped


class _Return(gymnasium.Wrapper):
    """Declares the return so far as the score."""

    def __init__(self, env: gymnasium.Env) -> None:
        super().__init__(env)
        self.traits, self._total = replace(traits_of(env), score_key=RETURN), 0.0

    def reset(self, **keywords: Any) -> Any:
        self._total = 0.0
        return super().reset(**keywords)

    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, info = super().step(action)
        self._total += float(reward)
        return observation, reward, terminated, truncated, info | {RETURN: self._total}


class _VectorReturn(VectorWrapper):
    """`_Return` for a batch."""

    def __init__(self, envs: VectorEnv) -> None:
        super().__init__(envs)
        self.traits, self._totals = replace(traits_of(envs), score_key=RETURN), np.zeros(envs.num_envs)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        self._totals[(options or {}).get("reset_mask", slice(None))] = 0
        return super().reset(seed=seed, options=options)

    def step(self, actions: Any) -> Any:
        observations, rewards, terminated, truncated, infos = super().step(actions)
        totals = self._totals + rewards
        self._totals = totals * ~(terminated | truncated)
        infos.get("final_info", {})[RETURN] = totals
        return observations, rewards, terminated, truncated, infos | {RETURN: totals}


class _BatchOfOne(gymnasium.Wrapper):
    """A single environment seen through vector wrappers, for playing. `envs` is a batch of `env` alone."""

    def __init__(self, env: gymnasium.Env, envs: VectorEnv) -> None:
        super().__init__(env)
        self._envs = envs
        self.observation_space, self.action_space = envs.single_observation_space, envs.single_action_space

    def reset(self, **keywords: Any) -> Any:
        observations, infos = self._envs.reset(**keywords)
        return observations[0], _first(infos)

    def step(self, action: Any) -> Any:
        *batches, infos = self._envs.step(np.asarray([action]))
        return *(batch[0] for batch in batches), _first(infos)


def _first(infos: dict[str, Any]) -> dict[str, Any]:
    return {key: _first(part) if isinstance(part, dict) else part[0] for key, part in infos.items() if key[0] != "_"}
