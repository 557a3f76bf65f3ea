"""Uniform replay that stores each frame once."""

import math
from collections import namedtuple
from typing import Any, NamedTuple

import numpy as np
import torch as th
from gymnasium import spaces
from stable_baselines3.common.buffers import BaseBuffer, ReplayBuffer
from stable_baselines3.common.type_aliases import ReplayBufferSamples
from stable_baselines3.common.vec_env import VecNormalize

from gym_arcade.agents.arrays import Arrays, as_array, from_array, require_like
from gym_arcade.agents.device import require_memory
from gym_arcade.agents.replay.frames import FrameRing, are_stacks, number_frames
from gym_arcade.agents.replay.spaces import require_categories, require_supported
from gym_arcade.agents.replay.transitions import follow, record_step, require_sound, transition_dtype
from gym_arcade.engine import checks
from gym_arcade.errors import InvalidInput

SMALL_FRAME_BYTES = 1024
SUM_TREE_BYTES = 32  # For each transition, at most.

# SB3's samples, then how much each counts for each head, and where it lies in the buffer.
WeightedSamples = namedtuple("WeightedSamples", [*ReplayBufferSamples._fields, "weights", "indices"])  # type: ignore[misc]


class Batch(NamedTuple):
    observations: th.Tensor  # All the observations, then all the next observations, on the buffer's device.
    actions: np.ndarray
    returns: np.ndarray
    terminated: np.ndarray
    discounts: np.ndarray
    masks: np.ndarray  # Which heads learn from each transition.
    weights: np.ndarray
    indices: np.ndarray


class FrameReplayBuffer(ReplayBuffer):
    """A ring of vector steps, for discrete actions. `frame_stack` frames lie along an observation's first axis."""

    def __init__(
        self,
        buffer_size: int,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        device: th.device | str = "auto",
        n_envs: int = 1,
        optimize_memory_usage: bool = False,  # SB3 passes it. Nothing is stored twice either way.
        *,
        frame_stack: int = 1,
        n_steps: int = 1,
        gamma: float = 0.99,
        n_heads: int = 1,
        mask_probability: float = 1.0,
    ) -> None:
        require_supported(observation_space, action_space)
        rows = max(buffer_size // n_envs, 1)
        # ReplayBuffer's own constructor would allocate whole stacks, twice.
        BaseBuffer.__init__(self, rows, observation_space, action_space, device, n_envs)
        if frame_stack < 1 or self.obs_shape[0] % frame_stack:
            raise InvalidInput(
                f"observations of shape {self.obs_shape} are not {frame_stack} frames along the first axis; "
                "pass the right frame_stack, or frame_stack=1 to store them whole"
            )
        self.frame_stack, self.n_steps, self.gamma = frame_stack, n_steps, float(gamma)
        self.mask_probability = mask_probability
        self.optimize_memory_usage, self.handle_timeout_termination = False, True
        self.rng = np.random.default_rng(np.random.randint(2**31))  # noqa: NPY002 (SB3 seeds the global generator)

        self._dtype = np.dtype(np.uint8 if observation_space.dtype == np.uint8 else np.float32)
        frame_size = math.prod(self.obs_shape) // frame_stack
        frame_bytes = frame_size * self._dtype.itemsize
        size, record = rows * n_envs, transition_dtype(frame_stack)
        # An episode needs up to two frames more than it has steps. Small frames get room for the worst case.
        spare = size * min(frame_stack, 2) if frame_bytes <= SMALL_FRAME_BYTES else size // 10
        capacity = max(size + spare + (frame_stack + 1) * n_envs, (frame_stack + 1) ** 2 * n_envs)
        self.nbytes = capacity * frame_bytes + size * (record.itemsize + n_heads + SUM_TREE_BYTES) + rows * 8
        cure = "lower buffer_size, or declare frame_stack if the observations are stacks"
        require_memory(f"a replay buffer of {size:,} transitions", self.nbytes, self.device, cure)

        self.frames = FrameRing(capacity, frame_size, self._dtype, self.device)
        self.transitions = np.zeros((rows, n_envs), record)
        self.masks = np.zeros((rows, n_envs, n_heads), bool)
        self._oldest_frames = np.zeros(rows, np.int64)
        self._kept = 0  # The rows before `pos` that can be sampled.
        self._continues = np.zeros(n_envs, bool)
        self._numbers = np.zeros((n_envs, frame_stack + 1), np.int64)
        self._expected = np.zeros((n_envs, frame_stack * frame_bytes), np.uint8)
        self._fresh = np.zeros((n_envs * (frame_stack + 1), frame_bytes), np.uint8)

    def size(self) -> int:
        """The vector steps held, as SB3 counts."""
        return self._kept

    def reset(self) -> None:
        while self._kept:
            self._drop_oldest()
        self.mark_seam()

    def mark_seam(self) -> None:
        """Say that the envs restarted: the next step does not follow from the last."""
        self._continues[:] = False

    def add(
        self,
        obs: np.ndarray,
        next_obs: np.ndarray,
        action: np.ndarray,
        reward: np.ndarray,
        done: np.ndarray,
        infos: list[dict[str, Any]],
    ) -> None:
        terminated = np.array(done, bool, ndmin=1)
        for env in terminated.nonzero()[0].tolist():
            terminated[env] = not infos[env].get("TimeLimit.truncated", False)
        obs, next_obs = self._as_bytes(obs), self._as_bytes(next_obs)
        if self.frame_stack > 1 and not are_stacks(obs, next_obs, terminated, self._fresh.shape[1]):
            raise InvalidInput(
                f"the observations are not stacks of {self.frame_stack} frames, oldest first along the first axis; "
                "pass the right frame_stack, or frame_stack=1 to store them whole. An image must also have no more "
                "channels than rows or columns, or SB3 takes another axis for them"
            )
        continues, numbers, frames = self._continues, self._numbers, self.frames
        count = number_frames(obs, next_obs, self._expected, continues, numbers, self._fresh, frames.written)
        overwritten = frames.written + count - frames.capacity
        while self._kept == self.buffer_size or (self._kept and self._oldest_frames[self._oldest_row] < overwritten):
            self._drop_oldest()
        frames.append(self._fresh[:count].view(self._dtype))

        row = self.pos
        actions, rewards = np.asarray(action, np.int64).ravel(), np.asarray(reward, np.float32).ravel()
        self._oldest_frames[row] = record_step(
            self.transitions[row - 1], self.transitions[row], continues, numbers, actions, rewards, terminated
        )
        self.masks[row] = self.mask_probability == 1 or self.rng.random(self.masks.shape[1:]) < self.mask_probability
        np.logical_not(done, out=continues)
        self.pos, self._kept = (row + 1) % self.buffer_size, self._kept + 1
        self.full = self.full or self.pos == 0

    def draw(self, batch_size: int, env: VecNormalize | None = None) -> Batch:
        """A random batch, normalised by `env`."""
        return self.batch_at(*self._pick(batch_size), env)

    def batch_at(self, indices: np.ndarray, weights: np.ndarray, env: VecNormalize | None = None) -> Batch:
        """The transitions at these indices, each of which is row * n_envs + env."""
        scale, clip = 1.0, math.inf
        if env is not None and env.norm_reward:
            scale, clip = 1 / math.sqrt(env.ret_rms.var + env.epsilon), float(env.clip_reward)
        slots, actions, returns, terminated, discounts = follow(
            self.transitions.ravel(), indices, self.n_envs, self.n_steps, self.gamma, scale, clip, self.frames.capacity
        )
        observations = self.frames.gather(slots).view(-1, *self.obs_shape)
        if env is not None and env.norm_obs:
            observations = th.as_tensor(env.normalize_obs(observations.cpu().numpy()), device=self.device)
        masks = self.masks.reshape(-1, self.masks.shape[2]).take(indices, 0)
        return Batch(observations, actions, returns, terminated, discounts, masks, weights, indices)

    def sample(self, batch_size: int, env: VecNormalize | None = None) -> Any:
        """A random batch in SB3's form, or as `WeightedSamples` if there are several heads."""
        indices, weights = self._pick(batch_size)
        samples = self._get_samples(indices, env)
        return self._weighted(samples, indices, weights) if self.masks.shape[2] > 1 else samples

    def state(self) -> Arrays:
        """Everything stored, as views where the device allows."""
        first_frame = int(self._oldest_frames[self._oldest_row]) if self._kept else self.frames.written
        older, newer = self.frames.since(first_frame)
        counters = {"pos": self.pos, "full": self.full, "kept": self._kept, "first_frame": first_frame}
        return {
            "counters": as_array({**counters, "layout": self._layout(), "rng": self.rng.bit_generator.state}),
            "older_frames": older,
            "newer_frames": newer,
            **self._filled_rows(),
        }

    def load_state(self, state: Arrays) -> None:
        counters = from_array(state["counters"])
        for name, value in self._layout().items():
            if counters["layout"][name] != value:
                raise InvalidInput(
                    f"the replay was saved with {name}={counters['layout'][name]}, not {value}; use the saved setting"
                )
        self.pos = checks.whole("pos", counters["pos"], 0, self.buffer_size - 1)
        self.full = checks.flag("full", counters["full"])
        rows = self._filled_rows()
        self._kept = checks.whole("kept", counters["kept"], 0, len(rows["masks"]))
        self.rng.bit_generator.state = counters["rng"]
        self.frames.written = checks.whole("first_frame", counters["first_frame"], 0)
        for part in ("older_frames", "newer_frames"):
            require_like({part: np.empty((len(state[part]), self.frames.data.shape[1]), self._dtype)}, state)
            require_categories(state[part], self.observation_space)
            self.frames.append(np.require(state[part], requirements="W"))
        require_like(rows, state)
        for name, array in rows.items():
            array[:] = state[name]
        require_sound(self.transitions[: len(rows["masks"])], int(self.action_space.n))  # type: ignore[attr-defined]
        self.mark_seam()

    def _filled_rows(self) -> Arrays:
        filled = self.buffer_size if self.full else self.pos
        transitions = self.transitions[:filled].view(np.uint8)
        return {"transitions": transitions, "masks": self.masks[:filled], "oldest_frames": self._oldest_frames[:filled]}

    @property
    def _oldest_row(self) -> int:
        return (self.pos - self._kept) % self.buffer_size

    def _drop_oldest(self) -> None:
        self._kept -= 1

    def _pick(self, batch_size: int) -> tuple[np.ndarray, np.ndarray]:
        if not self._kept:
            raise InvalidInput("the replay buffer is empty; add a transition before sampling")
        return self._choose(batch_size)

    def _choose(self, batch_size: int) -> tuple[np.ndarray, np.ndarray]:
        """Random indices, and their importance weights."""
        offsets = (self.rng.random(batch_size) * (self._kept * self.n_envs)).astype(np.int64)
        return (offsets + self._oldest_row * self.n_envs) % self.transitions.size, np.ones(batch_size)

    def _as_bytes(self, obs: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(obs, self._dtype).reshape(self.n_envs, -1).view(np.uint8)

    def _get_samples(self, batch_inds: np.ndarray, env: VecNormalize | None = None) -> ReplayBufferSamples:
        indices = np.asarray(batch_inds, np.int64)
        if indices.min() < 0 or indices.max() >= self.transitions.size:
            raise IndexError(f"the replay's indices run from 0 to {self.transitions.size - 1}")
        batch = self.batch_at(indices, np.ones(len(indices)), env)
        discrete = isinstance(self.observation_space, spaces.Discrete | spaces.MultiDiscrete)
        obs, next_obs = (batch.observations.long() if discrete else batch.observations).chunk(2)
        columns = (batch.actions, batch.terminated.astype(np.float32), batch.returns, batch.discounts)
        actions, dones, rewards, discounts = (self.to_torch(column[:, None]) for column in columns)
        # Without discounts an SB3 algorithm applies its own gamma, which is right for one step.
        return ReplayBufferSamples(obs, actions, next_obs, dones, rewards, discounts if self.n_steps > 1 else None)

    def _weighted(self, samples: ReplayBufferSamples, indices: np.ndarray, weights: np.ndarray) -> WeightedSamples:
        masks = self.masks.reshape(-1, self.masks.shape[2])[indices]
        return WeightedSamples(*samples, self.to_torch(masks * weights.astype(np.float32)[:, None]), indices)  # type: ignore[call-arg]

    def _no_array(self) -> Any:
        raise AttributeError(
            "this replay keeps frames, not SB3's arrays; for those, pass replay_buffer_class=ReplayBuffer"
        )

    observations = next_observations = actions = rewards = dones = timeouts = property(_no_array)

    def _layout(self) -> dict[str, Any]:
        return {
            "n_envs": self.n_envs,
            "buffer_size": self.transitions.size,
            "frame_stack": self.frame_stack,
            "n_heads": self.masks.shape[2],
            "observations": f"{self._dtype}{list(self.obs_shape)}",
        }
