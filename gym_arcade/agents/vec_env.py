"""Gymnasium vector environments as Stable-Baselines3 wants them."""

import os
import time
from collections.abc import Callable, Sequence
from itertools import compress, repeat
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import iterate
from stable_baselines3.common.monitor import ResultsWriter
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from gym_arcade.agents.making import require_others_untouched, with_separate_restarts
from gym_arcade.engine.autoreset import AutoresetVectorEnv
from gym_arcade.engine.views import GameVectorEnv
from gym_arcade.errors import InvalidInput
from gym_arcade.wrappers.frame_stack import autoreset_mode_of
from gym_arcade.wrappers.rewind import Rewind

TIME_OUT = "TimeLimit.truncated"


class SB3VecEnv(VecEnv):
    """Any Gymnasium vector environment as a `VecEnv`, with the episode statistics that `Monitor` would add.

    SB3 wants an ended game restarted within the same step. If the environment's autoreset mode does not do that,
    the adapter does, through `reset_mask`.
    """

    def __init__(self, vector_env: VectorEnv, monitor_dir: str | os.PathLike[str] | None = None) -> None:
        if not isinstance(vector_env, VectorEnv):
            raise InvalidInput(f"SB3VecEnv takes a vector environment from gymnasium.make_vec, not {vector_env}")
        self.vector_env = vector_env = with_separate_restarts(vector_env)
        super().__init__(vector_env.num_envs, vector_env.single_observation_space, vector_env.single_action_space)
        self.metadata = dict(vector_env.metadata)
        self._restarts_itself = autoreset_mode_of(vector_env) is AutoresetMode.SAME_STEP
        games = vector_env.env if type(vector_env) is Rewind else vector_env
        self._own: Callable[[Any], Any] = np.asarray if isinstance(games, AutoresetVectorEnv) else _copied
        self._built_in = isinstance(games, GameVectorEnv) and self._restarts_itself
        self._returns, self._began, self._steps = np.zeros(self.num_envs), np.zeros(self.num_envs, np.int64), 0
        self._born = time.time()
        header = {"t_start": self._born, "env_id": str(vector_env.spec and vector_env.spec.id)}
        self._monitor = None if monitor_dir is None else ResultsWriter(str(Path(monitor_dir, "0")), header)  # type: ignore[arg-type]

    def reset(self) -> Any:
        observations, infos = self.vector_env.reset(seed=_shortest(self._seeds), options=self._joined_options())
        self._reset_seeds()
        self._reset_options()
        self._returns[:], self._began[:] = 0, self._steps
        self.reset_infos = _split(infos, self.num_envs, {})
        return self._own(observations)

    def _joined_options(self) -> dict[str, Any] | None:
        """SB3 has options for each game, and Gymnasium one set for all, in which ours take a list of values."""
        first = self._options[0]
        if all(options == first for options in self._options):
            return first or None
        if not isinstance(self.vector_env.unwrapped, AutoresetVectorEnv) or any(
            {*o} != {*first} for o in self._options
        ):
            raise InvalidInput("reset options can differ only in their values, and only between built-in games")
        return {name: [options[name] for options in self._options] for name in first}

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        return self._step(self._actions, sparse=False)

    def step_sparsely(self, actions: np.ndarray) -> VecEnvStepReturn:
        """`step`, but a built-in game's infos, which cost more than it does, are a dictionary of the ended envs'."""
        return self._step(actions, self._built_in)

    def _step(self, actions: np.ndarray, sparse: bool) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, batch_infos = self.vector_env.step(actions)
        observations, dones = self._own(observations), np.logical_or(terminated, truncated)
        self._returns += rewards
        self._steps += 1
        infos: Any = {} if sparse else _split(batch_infos, self.num_envs, {TIME_OUT: False})
        if np.count_nonzero(dones):
            ended = dones.nonzero()[0]
            if self._restarts_itself:
                self._unpack_finals(ended, infos, batch_infos)
            else:
                observations = self._restart(ended, dones, infos, observations)
            self._close_episodes(ended, np.asarray(terminated)[ended], infos)
        return observations, np.array(rewards, np.float32), dones, infos

    def _unpack_finals(self, ended: np.ndarray, infos: list[dict], batch_infos: dict) -> None:
        final_infos = _split(batch_infos.get("final_info", {}), len(ended), {}, ended)
        columns = (
            ended.tolist(),
            final_infos,
            batch_infos["final_obs"][ended],
            _split(batch_infos, len(ended), {}, ended),
        )
        for i, final_info, final_obs, reset_info in zip(*columns, strict=True):
            final_info["terminal_observation"] = final_obs
            self.reset_infos[i], infos[i] = reset_info, final_info

    def _restart(self, ended: np.ndarray, dones: np.ndarray, infos: list[dict], finals: Any) -> Any:
        rows = list(iterate(self.vector_env.observation_space, finals))
        observations, reset_infos = self.vector_env.reset(options={"reset_mask": dones.copy()})
        require_others_untouched(self.vector_env, dones, finals, observations)
        for i, reset_info in zip(ended.tolist(), _split(reset_infos, len(ended), {}, ended), strict=True):
            infos[i]["terminal_observation"], self.reset_infos[i] = rows[i], reset_info
        return self._own(observations)

    def _close_episodes(self, ended: np.ndarray, terminated: np.ndarray, infos: list[dict]) -> None:
        elapsed = round(time.time() - self._born, 6)
        columns = ended, terminated, self._returns[ended], self._steps - self._began[ended]
        for i, died, total, length in zip(*(column.tolist() for column in columns), strict=True):
            infos[i][TIME_OUT] = not died
            if not infos[i].get("rewound"):  # Such an episode began in the middle of another.
                infos[i]["episode"] = {"r": total, "l": length, "t": elapsed}
                if self._monitor:
                    self._monitor.write_row(infos[i]["episode"])
        self._returns[ended], self._began[ended] = 0, self._steps

    def get_images(self) -> Sequence[Any]:
        return self.vector_env.render() or [None] * self.num_envs

    def close(self) -> None:
        self.vector_env.close()
        if self._monitor:
            self._monitor.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """A vector wrapper's attribute answers for every game, and otherwise each game answers for itself."""
        layer: Any = self.vector_env
        name = f"single_{attr_name}" if attr_name in ("observation_space", "action_space") else attr_name
        while not hasattr(layer, name) and hasattr(layer, "env"):
            layer = layer.env
        if hasattr(layer, "call") and name == attr_name and all(layer.call("has_wrapper_attr", name)):
            return self._pick(layer.call("get_wrapper_attr", name), indices)  # Asking blindly kills an async worker.
        return self._pick([getattr(layer, name)] * self.num_envs, indices)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        games: Any = self.vector_env.unwrapped
        chosen = {*self._pick(range(self.num_envs), indices)}
        if isinstance(games, AsyncVectorEnv) and len(chosen) < self.num_envs:
            games.set_attr(attr_name, [value if i in chosen else old for i, old in enumerate(self.get_attr(attr_name))])
        else:
            self.env_method("set_wrapper_attr", attr_name, value, indices=indices)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        games: Any = self.vector_env.unwrapped
        chosen = self._pick(range(self.num_envs), indices)
        if isinstance(games, SyncVectorEnv):
            return [games.envs[i].get_wrapper_attr(method_name)(*args, **kwargs) for i in chosen]
        if hasattr(games, "call_on"):
            return list(games.call_on(chosen, method_name, *args, **kwargs))
        if not hasattr(games, "call") or sorted(chosen) != list(range(self.num_envs)):
            raise InvalidInput(f'{games} cannot call {method_name} on these games; use vectorization_mode="sync"')
        return self._pick(games.call(method_name, *args, **kwargs), indices)

    def env_is_wrapped(self, wrapper_class: type[gymnasium.Wrapper], indices: VecEnvIndices = None) -> list[bool]:
        """True for `Monitor`, whose work the adapter does."""
        return self._pick([wrapper_class.__name__ == "Monitor"] * self.num_envs, indices)

    def _pick(self, values: Sequence[Any], indices: VecEnvIndices) -> list[Any]:
        return [values[i] for i in self._get_indices(indices)]


def _shortest(seeds: list[int | None]) -> Any:
    """One seed where that says the same, since not every vector environment takes a list."""
    first = seeds[0]
    return first if seeds == [None if first is None else first + i for i in range(len(seeds))] else seeds


def _copied(observations: Any) -> Any:
    """Ours return new arrays. One that reuses its array would have SB3 store each next observation as this one."""
    if isinstance(observations, dict):
        return {key: _copied(value) for key, value in observations.items()}
    return tuple(map(_copied, observations)) if isinstance(observations, tuple) else np.array(observations)


def _split(infos: dict[str, Any], count: int, start: dict[str, Any], which: Any = slice(None)) -> list[dict[str, Any]]:
    """Gymnasium's dictionary of arrays as SB3's list of dictionaries, each built on `start`, for `count` games."""
    rows = list(map(dict.copy, repeat(start, count)))
    for key, column in infos.items():
        if key in ("final_obs", "final_info") or (key.startswith("_") and key[1:] in infos):
            continue
        if isinstance(column, dict):
            values: Any = _split(column, count, {}, which)
        else:
            column = np.asarray(column)[which]
            values = column.tolist() if column.ndim == 1 else column
        pairs: Any = zip(rows, values, strict=True)
        if "_" + key in infos and np.count_nonzero(present := infos["_" + key][which]) < count:
            pairs = compress(pairs, present)
        for row, value in pairs:
            row[key] = value
    return rows
