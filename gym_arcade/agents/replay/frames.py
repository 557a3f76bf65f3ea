"""A ring of single frames on the training device. Frames are numbered in order of arrival, for ever."""

import numpy as np
import torch as th

from gym_arcade.engine.jit import kernel


class FrameRing:
    def __init__(self, capacity: int, frame_size: int, dtype: np.dtype, device: th.device) -> None:
        self.capacity = capacity
        self.written = 0
        # numpy's zeros take no memory until they are written to.
        self.data = th.from_numpy(np.zeros((capacity, frame_size), dtype)).to(device)

    def append(self, frames: np.ndarray) -> None:
        while len(frames):  # Twice, where the ring wraps.
            start = self.written % self.capacity
            part, frames = frames[: self.capacity - start], frames[self.capacity - start :]
            if self.data.is_cpu:  # A third of torch's time.
                self.data.numpy()[start : start + len(part)] = part
            else:
                self.data.narrow(0, start, len(part)).copy_(th.from_numpy(part))
            self.written += len(part)

    def gather(self, slots: np.ndarray) -> th.Tensor:
        return self.data.index_select(0, th.from_numpy(slots).to(self.data.device))

    def since(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        """The frames from that number on, in two parts because the ring may wrap. On a CPU they are views."""
        start, count = number % self.capacity, self.written - number
        older = self.data[start : start + count]
        return older.cpu().numpy(), self.data[: count - len(older)].cpu().numpy()


@kernel
def same(a: np.ndarray, b: np.ndarray) -> bool:
    difference = np.uint8(0)
    for i in range(len(a)):  # No early exit, so that the loop is vectorised.
        difference = np.uint8(difference | (a[i] ^ b[i]))
    return bool(difference == 0)


@kernel
def copy(source: np.ndarray, destination: np.ndarray) -> None:
    for i in range(len(source)):  # Several times faster than numba's slice assignment.
        destination[i] = source[i]


@kernel
def are_stacks(obs: np.ndarray, next_obs: np.ndarray, terminated: np.ndarray, frame_bytes: int) -> bool:
    """Whether each next observation is its observation moved on by one frame. A terminal one is never learned from."""
    for env in range(len(obs)):
        if not terminated[env] and not same(obs[env, frame_bytes:], next_obs[env, :-frame_bytes]):
            return False
    return True


@kernel
def number_frames(
    obs: np.ndarray,
    next_obs: np.ndarray,
    expected: np.ndarray,
    continues: np.ndarray,
    numbers: np.ndarray,
    fresh: np.ndarray,
    written: int,
) -> int:
    """Find the frames of one vector step that are not stored yet, copy them to `fresh`, and return how many.

    Observations are rows of bytes. For each env, `numbers` is moved on to name the stack's frames and then the next
    one, `expected` to hold `next_obs`, and `continues` is cleared unless `obs` is where the last step left off.
    """
    depth, size = numbers.shape[1] - 1, fresh.shape[1]
    count = 0
    for env in range(len(obs)):
        continues[env] = continues[env] and same(obs[env], expected[env])
        for i in range(depth):
            if continues[env]:
                numbers[env, i] = numbers[env, i + 1]
                continue
            # An episode's first stack is mostly padding: one frame repeated, or zeros.
            frame = obs[env, i * size : (i + 1) * size]
            if i == 0 or not same(frame, fresh[count - 1]):
                copy(frame, fresh[count])
                count += 1
            numbers[env, i] = written + count - 1
        copy(next_obs[env, (depth - 1) * size :], fresh[count])
        numbers[env, depth] = written + count
        count += 1
        copy(next_obs[env], expected[env])
    return count
