"""What is kept of a transition besides its frames, and n-step returns over those records."""

import numpy as np

from gym_arcade.engine.jit import kernel


def transition_dtype(frame_stack: int) -> np.dtype:
    """One record, so that sampling a transition costs one cache miss. Checkpoints store its bytes."""
    return np.dtype(
        [
            ("frames", "<i8", (frame_stack + 1,)),  # The observation is all but the last; the next, all but the first.
            ("reward", "<f4"),
            ("action", "<i4"),
            ("terminated", "?"),
            ("continued", "?"),  # Whether the same env's next transition is stored and belongs to the same episode.
        ],
        align=True,
    )


def require_sound(transitions: np.ndarray, n_actions: int) -> None:
    """For stored records. The compiled loss takes an action as an index."""
    actions = transitions["action"]
    if ((actions < 0) | (actions >= n_actions)).any() or not np.isfinite(transitions["reward"]).all():
        raise ValueError("the replay holds an impossible action or reward")


@kernel
def record_step(
    previous: np.ndarray,
    row: np.ndarray,
    continues: np.ndarray,
    numbers: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    terminated: np.ndarray,
) -> int:
    """Write one vector step's records, and return the number of the oldest frame that they need."""
    for env in range(len(row)):
        previous[env].continued = continues[env]
        transition = row[env]
        for i in range(numbers.shape[1]):
            transition.frames[i] = numbers[env, i]
        transition.reward = rewards[env]
        transition.action = actions[env]
        transition.terminated = terminated[env]
        transition.continued = False
    return numbers[:, 0].min()


@kernel
def follow(
    transitions: np.ndarray,
    indices: np.ndarray,
    n_envs: int,
    n_steps: int,
    gamma: float,
    reward_scale: float,
    reward_clip: float,
    frame_capacity: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Follow each transition for `n_steps`, or to the end of what is stored of its episode.

    Returns the ring slots of all observations and then of all next observations, and the actions, discounted
    returns, terminations and discounts.
    """
    size, depth = len(indices), len(transitions[0].frames) - 1
    slots = np.empty((2, size, depth), np.int64)
    actions = np.empty(size, np.int64)
    returns = np.empty(size, np.float32)
    terminated = np.empty(size, np.bool_)
    discounts = np.empty(size, np.float32)
    for i in range(size):  # A loop of its own, so that the cache misses overlap.
        actions[i] = transitions[indices[i]].action
    for i in range(size):
        last = indices[i]
        total, discount = 0.0, 1.0
        for step in range(1, n_steps + 1):
            total += discount * min(max(transitions[last].reward * reward_scale, -reward_clip), reward_clip)
            discount *= gamma
            if step == n_steps or not transitions[last].continued:
                break
            last += n_envs
            if last >= len(transitions):
                last -= len(transitions)
        returns[i], discounts[i], terminated[i] = total, discount, transitions[last].terminated
        for frame in range(depth):
            slots[0, i, frame] = transitions[indices[i]].frames[frame] % frame_capacity
            slots[1, i, frame] = transitions[last].frames[frame + 1] % frame_capacity
    return slots.reshape(-1), actions, returns, terminated, discounts
