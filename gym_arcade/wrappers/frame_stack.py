"""Frame stacking in the shapes that Stable-Baselines3 takes as they are.

Stacks are oldest first, and an episode's first frame stands in for those before it.
"""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Space
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper

from gym_arcade.engine import checks
from gym_arcade.engine.batches import FreshArrays, batched
from gym_arcade.engine.snapshots import Snapshot, unpack
from gym_arcade.errors import InvalidInput

COLOUR_CHANNELS = (1, 3, 4)


class FrameStack(gymnasium.Wrapper, gymnasium.utils.RecordConstructorArgs):
    """Observe the last `n` observations: images as (n × channels, height, width), anything else as a flat vector.

    An image is a uint8 array with two axes, or any array with three. Unless `channels_last` says, the shorter end of
    a three-axis image is its channels.
    """

    def __init__(self, env: gymnasium.Env, n: int, channels_last: bool | None = None) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, n=n, channels_last=channels_last)
        super().__init__(env)
        self._stacks = FrameStacker(env.observation_space, n, channels_last=channels_last)
        self.observation_space, self.frame_stack = self._stacks.space, self._stacks.depth
        self._origin, self._ended = _origin_of(self._stacks), False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        frame, info = self.env.reset(seed=seed, options=options)
        self._stacks.fill(0, frame)
        self._ended = False
        return self._stacks.read(0), info

    def step(self, action: Any) -> tuple[np.ndarray, Any, bool, bool, dict]:
        frame, reward, terminated, truncated, info = self.env.step(action)
        self._stacks.push(frame)
        self._ended = terminated or truncated
        return self._stacks.read(0), reward, terminated, truncated, info

    def clone_state(self) -> Snapshot:
        """The wrapped environment's snapshot, with the stack."""
        inner = _with_snapshots(self.env).clone_state()
        return Snapshot(self._origin, [self._stacks.read(), np.array([self._ended]), inner])

    def restore_state(self, state: Snapshot) -> np.ndarray:
        (stacks, (ended,), inner), _ = unpack(state, self._origin, None, 1)
        _with_snapshots(self.env).restore_state(inner)
        self._stacks.write(0, stacks)
        self._ended = ended
        return self._stacks.read(0)


class VectorFrameStack(VectorWrapper):
    """`FrameStack` for a vector environment, in any autoreset mode. `final_obs` is stacked too."""

    def __init__(self, envs: VectorEnv, n: int, channels_last: bool | None = None) -> None:
        super().__init__(envs)
        self._stacks = FrameStacker(envs.single_observation_space, n, envs.num_envs, channels_last)
        self.single_observation_space, self.frame_stack = self._stacks.space, self._stacks.depth
        self.observation_space = self._stacks.batch_space
        self._mode = autoreset_mode_of(envs)
        self._origin, self._ended = _origin_of(self._stacks), np.zeros(envs.num_envs, bool)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        mask = (options or {}).get("reset_mask", slice(None))
        # Gymnasium's own vector environments take the mask out of the options, so they get a copy.
        frames, infos = self.env.reset(seed=seed, options=options and dict(options))
        self._stacks.fill(mask, frames[mask])
        self._ended[mask] = False
        return self._stacks.read(), infos

    def step(self, actions: Any) -> tuple[np.ndarray, Any, Any, Any, dict]:
        frames, rewards, terminated, truncated, infos = self.env.step(actions)
        ended = np.logical_or(terminated, truncated)
        self._stacks.push(frames)
        if self._mode is AutoresetMode.SAME_STEP:
            restarted = ended
            if np.count_nonzero(ended):
                infos = infos | {"final_obs": self._stack_finals(infos["final_obs"], ended)}
        else:
            restarted, self._ended = self._ended, ended
        if np.count_nonzero(restarted):
            self._stacks.fill(restarted, frames[restarted])
        return self._stacks.read(), rewards, terminated, truncated, infos

    def clone_state(self, indices: Any = None) -> Snapshot:
        """The wrapped environment's snapshot, with the stacks."""
        inner = _with_snapshots(self.env).clone_state()
        state = Snapshot(self._origin, [self._stacks.read(), self._ended.copy(), inner])
        return state if indices is None else state[indices]

    def restore_state(self, state: Snapshot, indices: Any = None) -> np.ndarray:
        (stacks, ended, inner), rows = unpack(state, self._origin, indices, self.num_envs)
        if self._mode is AutoresetMode.SAME_STEP and ended.any():
            raise InvalidInput(
                "under SAME_STEP autoreset a stacked game is never at its end; restore an earlier snapshot"
            )
        _with_snapshots(self.env).restore_state(inner, indices=indices)
        self._stacks.write(rows, stacks)
        self._ended[rows] = ended
        return self._stacks.read()

    def _stack_finals(self, final_frames: np.ndarray, ended: np.ndarray) -> np.ndarray:
        stacks = np.empty(self.num_envs, object)
        for index in ended.nonzero()[0].tolist():
            self._stacks.replace_newest(index, final_frames[index])
            stacks[index] = self._stacks.read(index)
        return stacks


def _origin_of(stacks: "FrameStacker") -> dict[str, Any]:
    return {"game": "FrameStack", "stack": (stacks.depth, stacks.space.shape, stacks.space.dtype)}


def _with_snapshots(env: Any) -> Any:
    """The outermost layer that has them."""
    while not hasattr(env, "clone_state"):
        if env is env.unwrapped:
            raise InvalidInput(f"{env} has no clone_state; use a built-in game or an emulator, in its own vector")
        env = env.env
    return env


def autoreset_mode_of(envs: VectorEnv) -> AutoresetMode:
    """The mode that a vector environment really runs in."""
    # Before Gymnasium 1.4, stock vector environments of one class share their metadata, and the last one made wins.
    declared = envs.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
    return AutoresetMode(getattr(envs.unwrapped, "autoreset_mode", declared))


class FrameStacker:
    """The last `n` frames of `count` environments, in a ring buffer. `space` describes one frame.

    A single environment is number 0: `fill(0, frame)` at a reset, `push(frame)` at a step, and `read(0)` to observe.
    """

    def __init__(self, space: Space, n: int, count: int = 1, channels_last: bool | None = None) -> None:
        if not isinstance(space, Box):
            raise InvalidInput(f"frame stacking needs a Box observation, not {space}; wrap it in FlattenObservation")
        self.depth, shape = checks.frame_stack(n), space.shape
        if channels_last is None and len(shape) == 3:
            channels_last = shape[2] < shape[0] or (shape[2] == shape[0] and shape[2] in COLOUR_CHANNELS)
        self._channels_last = len(shape) == 3 and channels_last
        if len(shape) == 3:
            self._frame_shape: tuple[int, ...] = (shape[2], *shape[:2]) if channels_last else shape
        else:
            self._frame_shape = (1, *shape) if len(shape) == 2 and space.dtype == np.uint8 else (space.low.size,)
        checks.observation_bytes(space.low.nbytes * self.depth)
        low, high = (np.concatenate([self._arranged(bound)[0]] * self.depth) for bound in (space.low, space.high))
        self.space = Box(low, high, dtype=low.dtype.type)
        self.batch_space = batched(self.space, count)
        self._ring = np.zeros((count, self.depth, *self._frame_shape), space.dtype)
        self._batches = FreshArrays(self._ring.shape, space.dtype)
        self._orders = [np.roll(np.arange(self.depth), -1 - newest) for newest in range(self.depth)]
        self._newest: int | None = None

    def fill(self, which: Any, frames: Any) -> None:
        """Begin these environments' stacks with their episodes' first frames."""
        self._newest = self._newest or 0
        self._ring[which] = self._arranged(frames)[:, None]

    def push(self, frames: Any) -> None:
        """Add a frame to every stack."""
        self.advance()
        self.replace_newest(slice(None), frames)

    def advance(self) -> None:
        """Drop every stack's oldest frame. `replace_newest` then fills the gap."""
        if self._newest is None:
            raise ResetNeeded("call reset() on the stacked environment before step()")
        self._newest = (self._newest + 1) % self.depth

    def replace_newest(self, which: int | slice, frames: Any) -> None:
        self._ring[which, self._newest] = self._arranged(frames)

    def read(self, which: int | None = None) -> np.ndarray:
        """A new array: one stack, or by default the whole batch."""
        order, shape = self._orders[self._newest or 0], self.space.shape
        if which is not None:
            return self._ring[which].take(order, axis=0).reshape(shape)
        # In its default mode, `take` works in a buffer of its own and then copies that.
        return self._ring.take(order, 1, self._batches.new(), "clip").reshape(-1, *shape)

    def write(self, which: Any, stacks: np.ndarray) -> None:
        """Put back what `read` gave: one stack, or one for each of these environments."""
        self._newest = self._newest or 0
        frames, older = stacks.reshape(-1, self.depth, *self._frame_shape), self.depth - 1 - self._newest
        self._ring[which, self._newest + 1 :] = frames[:, :older]
        self._ring[which, : self._newest + 1] = frames[:, older:]

    def _arranged(self, frames: Any) -> np.ndarray:
        """One frame or a batch, as a batch in the stack's layout."""
        frames = np.asarray(frames)
        return (np.moveaxis(frames, -1, -3) if self._channels_last else frames).reshape(-1, *self._frame_shape)
