"""`Rewind`: practice at the moments that end episodes, however rare they have become."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper

from gym_arcade.engine import checks
from gym_arcade.engine.autoreset import Infos, Step
from gym_arcade.engine.jit import loop_kernel
from gym_arcade.engine.records import Record
from gym_arcade.engine.snapshots import Snapshot, copy_rows
from gym_arcade.engine.streams import Stream, stream_from, uniform
from gym_arcade.engine.views import GameVectorEnv
from gym_arcade.errors import InvalidInput
from gym_arcade.traits import traits_of
from gym_arcade.wrappers.frame_stack import autoreset_mode_of

MAX_TRIES = 10
# Two would do to go back. But a beginner fails at once, and rewinding it there keeps PPO from ever getting started.
MIN_SNAPSHOTS = 3
OBSERVATIONS = "_observations"


class Track(Record):
    """What `Rewind` knows of one game."""

    began: int  # the step at which its episode began
    snapshots: int  # taken since its last true start
    tries: int  # rewinds since it last got past where it had failed
    went_back: bool  # since the newer snapshot, which therefore shows a future that it has left


class Rewind(VectorWrapper):
    """Restart a failed game, with `probability`, from between `steps` and twice `steps` before it failed.

    It is for training only: `infos["rewound"]` marks the episodes that did not begin at a true start. A game gets a
    true start after a truncation, a win, a failure soon after one, or ten tries that got no further.
    A good agent seldom gets one, and forgets how to begin, unless `score_limit` truncates its episodes.
    """

    training_only = True
    env: Any

    def __init__(
        self, envs: VectorEnv, steps: int = 32, probability: float = 0.95, score_limit: int | None = None
    ) -> None:
        if not isinstance(envs, VectorEnv) or not hasattr(envs, "clone_state"):
            raise InvalidInput(
                f"Rewind needs a vector environment with clone_state, not {envs}; "
                "put it straight around the make_vec of a built-in game or an emulator"
            )
        super().__init__(envs)
        self.steps = checks.whole("steps", steps, 1, 2**31)
        self.probability = 0.0 if probability == 0 else checks.positive("probability", probability, 1)
        self._same_step = autoreset_mode_of(envs) is AutoresetMode.SAME_STEP
        self._built_in = getattr(self.env.restore_state, "__func__", None) is GameVectorEnv.restore_state
        if score_limit is not None:
            if not (name := traits_of(envs).score_limit):
                raise InvalidInput(f"{envs.unwrapped} has no score limit; leave out Rewind's score_limit")
            setattr(envs.unwrapped, name, checks.whole("score_limit", score_limit))
        self._win_key, count = traits_of(envs).win_key, envs.num_envs
        self._tracks, self._stream, self._now = Track.zeros(count), Stream.zeros(1), 0
        self._stream[0] = stream_from(np.random.default_rng())
        self._everyone, self._rewound, self._rows = np.ones(count, bool), np.zeros(count, bool), np.empty(count, int)
        self._nobody = bytes(count)
        self._waiting: Any = None  # masks of the games that await a restart, and of those of them that failed
        self._older: Any = None  # the batch's snapshot and its infos, as is `_newer`
        self._newer: Any = None

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, Infos]:
        """Rewinds only when it stands in for an autoreset: with a `reset_mask`, and no seed or other option."""
        mask = checks.reset_mask(options, self.num_envs)
        observations, infos = self.env.reset(seed=seed, options=options and dict(options))
        if seeds := [one for one in checks.seeds(seed, self.num_envs) or () if one is not None]:
            self._stream[0] = stream_from(np.random.default_rng(seeds[0]).spawn(1)[0])
            self._now = 0 if mask.all() else self._now
        failed = np.zeros(self.num_envs, bool)
        if self._waiting:
            if not seeds and [*(options or ())] == ["reset_mask"]:
                failed = self._waiting[1] & mask
            self._waiting = [games & ~mask for games in self._waiting]
        observations = self._restart(mask, failed, observations, infos)
        return observations, infos | {"rewound": self._rewound & mask, "_rewound": mask}

    def step(self, actions: Any) -> Step:
        observations, rewards, terminated, truncated, infos = self.env.step(actions)
        self._now += 1
        endings = None
        # Comparing bytes takes a fifth of the time of `any`.
        if terminated.tobytes() != self._nobody or truncated.tobytes() != self._nobody:
            endings = self._endings(terminated, truncated, infos)
        restarts, self._waiting = (endings, None) if self._same_step else (self._waiting, endings)
        if restarts:
            observations = self._restart(restarts[0], restarts[1], observations, infos)
        if self._now % self.steps == 0:
            self._take_snapshot(observations, infos)
        if endings or restarts:
            infos["rewound"], infos["_rewound"] = self._rewound.copy(), self._everyone.copy()
        return observations, rewards, terminated, truncated, infos

    def _endings(self, terminated: np.ndarray, truncated: np.ndarray, infos: Infos) -> list[np.ndarray]:
        ended, failed = terminated | truncated, terminated > truncated
        if self._same_step:
            infos = infos.setdefault("final_info", {})
            infos["rewound"], infos["_rewound"] = self._rewound & ended, ended
        if self._win_key in infos:
            failed &= np.logical_not(infos[self._win_key])
        return [ended, failed]

    def _restart(self, restarted: np.ndarray, failed: np.ndarray, observations: Any, infos: Infos) -> Any:
        """Of the games that have just had a true start, put some back."""
        settings = self._now, self.steps, self.probability
        if count := _choose(self._tracks, self._stream, *settings, restarted, failed, self._rewound, self._rows):
            rows, (state, columns) = self._rows[:count], self._older
            if self._built_in:  # `restore_state` would observe the whole batch again, which takes half a step
                copy_rows(self.env._snapshotter.live, state, rows)
                observations[rows] = columns[OBSERVATIONS].take(rows, 0)
            else:
                observations = self.env.restore_state(state[rows], indices=rows.copy())
            _copy_columns(infos, columns, rows)
        return observations

    def _take_snapshot(self, observations: Any, infos: Infos) -> None:
        if not isinstance(state := self.env.clone_state(), Snapshot | np.ndarray):
            raise InvalidInput(f"Rewind needs clone_state to give an array with a row for each game, not {type(state)}")
        if len(rows := self._tracks["went_back"].nonzero()[0]):
            copy_rows(self._newer[0], self._older[0], rows)
            _copy_columns(self._newer[1], self._older[1], rows)
        keys = [key for key in infos if isinstance(infos[key], np.ndarray) and not key.startswith(("_", "final_"))]
        columns = {key: infos[key].copy() for key in keys}
        if self._built_in:
            columns[OBSERVATIONS] = observations.copy()
        self._older, self._newer = self._newer, (state, columns)
        _count_snapshot(self._tracks)


def _copy_columns(target: Infos, source: Infos, rows: np.ndarray) -> None:
    for key, column in source.items():
        if key in target:
            target[key][rows] = column.take(rows, 0)


@loop_kernel
def _count_snapshot(tracks: np.ndarray) -> None:
    for i in range(len(tracks)):
        tracks[i].snapshots += 1
        tracks[i].went_back = False


@loop_kernel
def _choose(
    tracks: np.ndarray,
    streams: np.ndarray,
    now: int,
    steps: int,
    probability: float,
    restarted: np.ndarray,
    failed: np.ndarray,
    rewound: np.ndarray,
    rows: np.ndarray,
) -> int:
    """Lists the games that go back in `rows`, and counts them."""
    count = 0
    for i in range(len(tracks)):
        if restarted[i]:
            track = tracks[i]
            if now - track.began > 2 * steps:
                track.tries = 0
            can = failed[i] and track.snapshots >= MIN_SNAPSHOTS and track.tries < MAX_TRIES
            rewound[i] = track.went_back = can and uniform(streams[0], 0.0, 1.0) < probability
            track.began = now
            if rewound[i]:
                rows[count] = i
                count += 1
                track.tries += 1
            else:
                track.snapshots = track.tries = 0
    return count
