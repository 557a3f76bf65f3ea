"""Gymnasium's vector protocol, with its three autoreset modes, for any batch of games."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Discrete, Space
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space, create_empty_array, iterate

from gym_arcade.engine import checks
from gym_arcade.engine.batches import FreshArrays, batched
from gym_arcade.engine.members import Member
from gym_arcade.engine.snapshots import checked_indices
from gym_arcade.errors import InvalidInput

Infos = dict[str, Any]
Step = tuple[Any, np.ndarray, np.ndarray, np.ndarray, Infos]

# A mode is given as itself, as its value ("SameStep") or as its name ("SAME_STEP", "same_step").
_MODES = {key: mode for mode in AutoresetMode for key in (mode, mode.value, mode.name, mode.name.lower())}


def checked_mode(mode: AutoresetMode | str) -> AutoresetMode:
    if mode not in list(_MODES):
        raise InvalidInput(f"autoreset_mode must be one of {', '.join(AutoresetMode.__members__)}, not {mode!r}")
    return _MODES[mode]


class AutoresetVectorEnv(VectorEnv, ABC):
    """Subclasses step and restart games. Their infos are new arrays with one row for each game.

    `actions` is a space, or a number of discrete actions. For a space, a subclass overrides `_checked_actions`.
    """

    member_type = Member
    """What `call` takes for one game. Subclass it to give a game more methods."""
    _new_observations: Callable[[], Any]

    def __init__(
        self, num_envs: int, observation_space: Space, actions: Space | int, autoreset_mode: AutoresetMode | str
    ) -> None:
        self.num_envs = checks.whole("num_envs", num_envs, 1, checks.MAX_ENVS)
        if isinstance(observation_space, Box):
            self.observation_space = batched(observation_space, self.num_envs)
            self._new_observations = FreshArrays(self.observation_space.shape, observation_space.dtype).new
        else:
            self.observation_space = batch_space(observation_space, self.num_envs)
            self._new_observations = partial(create_empty_array, observation_space, self.num_envs)
        self.autoreset_mode = checked_mode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self.single_observation_space = observation_space
        self.single_action_space = actions if isinstance(actions, Space) else Discrete(actions)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._action_count = 0 if isinstance(actions, Space) else actions
        self._everyone = np.ones(self.num_envs, bool)
        self._ended = np.zeros(self.num_envs, bool)
        self._started = False
        self._added_attributes: dict[int, dict[str, Any]] = defaultdict(dict)

    @abstractmethod
    def _step_games(self, actions: Any, restart: np.ndarray) -> Step:
        """Step each game, but begin a new episode, with no reward and no ending, where `restart` is set."""

    @abstractmethod
    def _restart_games(self, mask: np.ndarray, seeds: Sequence[int | None] | None, observations: Any) -> Infos:
        """Begin a new episode where `mask` is set, and write those games' rows of `observations`."""

    @abstractmethod
    def _observe_games(self, observations: Any) -> None:
        """Write what each game last showed."""

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Infos]:
        """Restart every game, or those in `options["reset_mask"]`. One seed gives game i the seed `seed + i`."""
        seeds, mask = checks.seeds(seed, self.num_envs), checks.reset_mask(options, self.num_envs)
        observations = self._new_observations()
        if not mask.all():
            self._require_start()
            self._observe_games(observations)
        if options:
            self._take_options(options, mask)
        infos = self._restart_games(mask, seeds, observations)
        self._ended[mask] = False
        self._started = True
        return observations, _only(infos, mask)

    def step(self, actions: Any) -> Step:
        if not self._started:  # saves a call
            self._require_start()
        actions = self._checked_actions(actions)
        if self.autoreset_mode is AutoresetMode.DISABLED and self._ended.any():
            raise ResetNeeded(
                f"game {self._ended.argmax()} has ended and autoreset is disabled; "
                'call reset(options={"reset_mask": terminated | truncated}) first'
            )
        observations, rewards, terminated, truncated, infos = self._step_games(actions, self._ended)
        ended, finals = terminated | truncated, {}
        if self.autoreset_mode is not AutoresetMode.SAME_STEP:
            self._ended = ended
        else:
            self._ended.fill(False)  # a snapshot may have been of an ended game
            if np.count_nonzero(ended):
                finals = _finals(self.observation_space, observations, infos, ended)
                infos = self._restart_games(ended, None, observations)
        for key in tuple(infos):
            infos["_" + key] = self._everyone.copy()
        infos.update(finals)
        return observations, rewards, terminated, truncated, infos

    def call(self, name: str, /, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Each game's result from this method, or its value of this attribute."""
        return self.call_on(None, name, *args, **kwargs)

    def call_on(self, indices: Any, name: str, /, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """`call` for these games, or with None for all."""
        found = (getattr(member, name) for member in self._members(indices))
        return tuple(each(*args, **kwargs) if callable(each) else each for each in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """To one value, or to one for each game from a list or tuple."""
        values = values if isinstance(values, list | tuple) else [values] * self.num_envs
        for member, value in zip(self._members(), checks.one_each(name, values, self.num_envs), strict=True):
            setattr(member, name, value)

    def _members(self, indices: Any = None) -> list[Member]:
        rows = range(self.num_envs) if indices is None else checked_indices(indices, self.num_envs).tolist()
        return [self.member_type(self, row, self._added_attributes[row]) for row in rows]

    def _take_options(self, options: dict[str, Any], mask: np.ndarray) -> None:
        """Act on a reset's options, just before these games restart."""
        checks.options(options, ())

    def _render_game(self, index: int) -> Any:
        pictures = self.render()
        return pictures and pictures[index]

    def _checked_actions(self, actions: Any) -> Any:
        return checks.actions(actions, self._action_count, self._ended)

    def _require_start(self) -> None:
        if not self._started:
            raise ResetNeeded("call reset() on every game first")


def _only(infos: Infos, mask: np.ndarray) -> Infos:
    """The infos of some games, laid out as Gymnasium does: zeros elsewhere, and a mask beside each key."""
    only = {key: values * mask if values.ndim == 1 else (values.T * mask).T for key, values in infos.items()}
    return only | {"_" + key: mask.copy() for key in infos}


def _finals(space: Space, observations: Any, infos: Infos, ended: np.ndarray) -> Infos:
    final_obs = np.empty(len(ended), object)
    if isinstance(observations, np.ndarray):
        for index in ended.nonzero()[0].tolist():
            final_obs[index] = observations[index].copy()
    else:
        for index, row in enumerate(iterate(space, observations)):
            final_obs[index] = deepcopy(row) if ended[index] else None
    return {
        "final_obs": final_obs,
        "_final_obs": ended.copy(),
        "final_info": _only(infos, ended),
        "_final_info": ended.copy(),
    }
