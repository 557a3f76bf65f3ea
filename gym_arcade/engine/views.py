"""The two views of a built-in game: one `Env`, and a `VectorEnv` that agrees with it step for step."""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode

from gym_arcade.engine import checks
from gym_arcade.engine.autoreset import AutoresetVectorEnv, Infos, Step
from gym_arcade.engine.game import Game
from gym_arcade.engine.records import fields_of
from gym_arcade.engine.seeding import streams_from
from gym_arcade.engine.snapshots import Snapshot, Snapshotter
from gym_arcade.engine.stepping import stepper_for
from gym_arcade.engine.streams import stream_from
from gym_arcade.engine.threads import Threads
from gym_arcade.engine.window import Playable, Window
from gym_arcade.traits import rate_metadata

MAX_THREADS = 256


class _GameHolder(Playable):
    """What both views hold: the game, the states of its copies in play, and the window."""

    game_type: ClassVar[type[Game]]
    metadata: dict[str, Any]
    render_mode: str | None
    traits = Game.traits

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "game_type" in vars(cls):
            for parameter in cls.game_type.parameters:
                setattr(cls, parameter.name, parameter)
            if "traits" not in vars(cls):
                cls.traits = replace(cls.game_type.traits, action_names=getattr(cls.game_type, "action_names", ()))

    def _load_game(self, render_mode: str | None, keywords: dict[str, Any]) -> None:
        named = inspect.signature(self.game_type).parameters.values()
        defaults = {each.name: each.default for each in named if each.kind is not each.VAR_KEYWORD}
        self._parameters = {each.name: each for each in self.game_type.parameters}
        checks.keywords(keywords, defaults | self._parameters)
        self.game = game = self.game_type(**keywords)
        self._keywords = defaults | keywords | {name: each.get(self, 0) for name, each in self._parameters.items()}
        self.traits = replace(vars(game).get("traits", self.traits), action_names=game.action_names)
        self.frame_stack = game.frame_stack
        self.render_mode = checks.render_mode(render_mode)
        rate = game.ticks_per_second / game.frame_skip
        self.metadata = {"render_modes": list(checks.RENDER_MODES), **rate_metadata(rate)}
        self._stepper = stepper_for(game.kernels)
        self._window = Window("gym_arcade", rate)

    def _allocate(self, count: int) -> None:
        space, depth = self.game.observation_space, self.frame_stack
        self.states = self.game.state_type.zeros(count)
        self._history = np.zeros((count, depth, space.low.size // depth if depth > 1 else 0), space.dtype)
        name = f"{self.game_type.__module__}.{self.game_type.__qualname__}"
        self._snapshotter = Snapshotter(name, self._keywords, self.states, self._history)

    def _change(self, values: dict[str, Any], rows: Any = ...) -> None:
        self.game.change(values, rows, len(self.states) if isinstance(self, GameVectorEnv) else 0)

    def _take_options(self, options: dict[str, Any], mask: np.ndarray) -> None:
        if self.game.takes_options and (values := checks.options(options, self._parameters)):
            self._change(values, ... if mask.all() else mask)

    def _show(self) -> None:
        self._window.show(self.game.draw_for_window(self.states, 0))
        if (sound := self.game.sound(fields_of(self.states))) is not None:
            self._window.play(sound)


class GameEnv(_GameHolder, gymnasium.Env):
    """One game. Its keywords are those of `game_type`."""

    metadata = {"render_modes": checks.RENDER_MODES}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **keywords: Any) -> None:
        self._load_game(render_mode, keywords)
        self._allocate(1)
        self.observation_space = space = self.game.observation_space
        self.action_space = Discrete(len(self.game.action_names))
        self._shape, self._dtype, self._action_count = space.shape, space.dtype, len(self.game.action_names)
        self._only_game = np.ones(1, bool)
        self._seeded_from: np.random.Generator | None = None
        self._playing = False

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, Infos]:
        """`options` sets parameters, for this episode and those after it."""
        seed = None if seed is None else checks.seed(seed)
        if options:
            self._take_options(options, self._only_game)
        super().reset(seed=seed)
        # The generator is new after a seed, and also when a user has assigned `np_random`.
        if self.np_random is not self._seeded_from:
            self._seeded_from = self.np_random
            self.states["stream"] = stream_from(self.np_random)
        return self._look(True), {"score": 0}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, Infos]:
        if not self._playing:
            raise ResetNeeded("the episode is over, or has not begun; call reset() before step()")
        # Plain integers skip the call, which would be a tenth of the step.
        if type(action) is not int or not 0 <= action < self._action_count:
            action = checks.action(action, self._action_count)
        game, observation = self.game, np.empty(self._shape, self._dtype)
        reward, terminated, truncated, score = self._stepper.step_one(
            self.states, game.rules, self._history, game.frame_skip, action, observation
        )
        self._playing = not terminated
        if self.render_mode == "human":
            self._show()
        return observation, reward, terminated, truncated, {"score": score}

    def clone_state(self) -> Snapshot:
        """The game as it stands, with its random stream and its stacked frames."""
        if self._seeded_from is None:
            raise ResetNeeded("call reset() before clone_state()")
        return self._snapshotter.clone()

    def restore_state(self, state: Snapshot) -> np.ndarray:
        """Go back to a snapshot, and return its observation. The same actions then give the same steps."""
        self._snapshotter.restore(state)
        self._seeded_from = self.np_random
        return self._look(False)

    def _look(self, restart: bool) -> np.ndarray:
        observation = np.empty(self._shape, self._dtype)
        self._playing = not self._stepper.look_batch(
            self.states, self.game.rules, self._history, self._only_game, restart, observation
        )
        if self.render_mode == "human":
            self._show()
        return observation

    def render(self) -> Any:
        if self._seeded_from is None:
            raise ResetNeeded("call reset() before render()")
        return self.game.draw(self.states, 0) if self.render_mode == "rgb_array" else None

    def close(self) -> None:
        self._window.close()


class GameVectorEnv(_GameHolder, AutoresetVectorEnv):
    """Many games, stepped by one compiled call. In `human` mode the window shows the first."""

    closed = True  # until it is whole, since Gymnasium 1.2 closes even one that refused its keywords

    def __init__(
        self,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        num_threads: int = 1,
        render_mode: str | None = None,
        **keywords: Any,
    ) -> None:
        self._load_game(render_mode, keywords)
        super().__init__(num_envs, self.game.observation_space, len(self.game.action_names), autoreset_mode)
        self._allocate(self.num_envs)
        self._max_steps = checks.max_episode_steps(max_episode_steps)
        self._threads = Threads(checks.whole("num_threads", num_threads, 1, MAX_THREADS), self.num_envs)
        self.closed = False

    def clone_state(self, indices: Any = None) -> Snapshot:
        """These games, or all, as they stand, with their random streams and their stacked frames."""
        self._require_start()
        return self._snapshotter.clone(indices)

    def restore_state(self, state: Snapshot, indices: Any = None) -> np.ndarray:
        """Put these games, or all, back to a snapshot of as many or of one. Returns every game's observation."""
        if indices is not None:
            self._require_start()
        rows, status = self._snapshotter.restore(state, indices), self.states["status"]
        self._ended[rows] = status["terminated"][rows] | status["truncated"][rows]
        self._ended[rows] |= status["steps"][rows] >= self._max_steps
        self._started = True
        self._observe_games(observations := self._new_observations())
        return observations

    def set_attr(self, name: str, values: Any) -> None:
        """To one value, or to one for each game. Those of a parameter may also come as an array."""
        if name in self._parameters:
            self._change({name: values})
        else:
            super().set_attr(name, values)

    def _step_games(self, actions: np.ndarray, restart: np.ndarray) -> Step:
        count, game = self.num_envs, self.game
        observations, rewards, scores = self._new_observations(), np.empty(count), np.empty(count, np.int64)
        terminated, truncated = np.empty(count, bool), np.empty(count, bool)
        inputs = self.states, game.rules, self._history, game.frame_skip, self._max_steps, actions, restart
        outputs = observations, rewards, terminated, truncated, scores
        if self._threads.count == 1:
            self._stepper.step_batch(0, count, *inputs, *outputs)
        else:
            self._threads.run(self._stepper.step_shared, *inputs, *outputs)
        if self.render_mode == "human":
            self._show()
        return observations, rewards, terminated, truncated, {"score": scores}

    def _restart_games(self, mask: np.ndarray, seeds: Sequence[int | None] | None, observations: np.ndarray) -> Infos:
        if seeds is not None or not self._started:
            self._seed(mask, seeds or [None] * self.num_envs)
        self._look(mask, True, observations)
        if self.render_mode == "human" and mask[0]:
            self._show()
        return {"score": self.states["status"]["score"].copy()}

    def _observe_games(self, observations: np.ndarray) -> None:
        self._look(self._everyone, False, observations)

    def _look(self, mask: np.ndarray, restart: bool, out: np.ndarray) -> None:
        self._stepper.look_batch(self.states, self.game.rules, self._history, mask, restart, out)

    def _seed(self, mask: np.ndarray, seeds: Sequence[int | None]) -> None:
        chosen = np.array(seeds, object)
        missing = np.equal(chosen, None)  # type: ignore[call-overload]
        if self._started:
            mask = mask & ~missing
        else:
            chosen[missing] = np.random.default_rng().integers(2**63, size=missing.sum())
        self.states["stream"][mask] = streams_from(chosen[mask].tolist())

    def render(self) -> tuple[np.ndarray, ...] | None:
        self._require_start()
        if self.render_mode != "rgb_array":
            return None
        first = self.game.draw(self.states, 0)
        checks.batch_bytes("a picture of every game", first.nbytes * self.num_envs)
        return first, *(self.game.draw(self.states, index) for index in range(1, self.num_envs))

    def _render_game(self, index: int) -> np.ndarray | None:
        self._require_start()
        return self.game.draw(self.states, index) if self.render_mode == "rgb_array" else None

    def close_extras(self, **kwargs: Any) -> None:
        self._threads.close()
        self._window.close()
