"""The temporal-difference loss and its gradient, compiled: on arrays this small, torch's time is all overhead."""

import numpy as np

from gym_arcade.engine.jit import kernel


@kernel
def td_loss(
    values: np.ndarray,
    next_values: np.ndarray,
    next_choosers: np.ndarray,
    actions: np.ndarray,
    returns: np.ndarray,
    terminated: np.ndarray,
    discounts: np.ndarray,
    masks: np.ndarray,
    weights: np.ndarray,
    huber: bool,
) -> tuple[float, np.ndarray, np.ndarray]:
    """The loss, its gradient with respect to `values`, and each transition's mean |TD error| over its heads.

    Values are shaped (batch, head, action). `next_choosers` pick the next action and `next_values` price it.
    The loss is averaged over the batch and summed over the heads.
    """
    size, n_heads, n_actions = values.shape
    loss = 0.0
    gradient = np.zeros(values.shape, np.float32)
    td_errors = np.zeros(size)
    for i in range(size):
        learners = 0
        for head in range(n_heads):
            if not masks[i, head]:
                continue
            target = returns[i]
            if not terminated[i]:
                best = 0
                for action in range(1, n_actions):
                    if next_choosers[i, head, action] > next_choosers[i, head, best]:
                        best = action
                target += discounts[i] * next_values[i, head, best]
            error = values[i, head, actions[i]] - target
            if not huber:
                cost, slope = error * error, 2.0 * error
            elif abs(error) < 1:
                cost, slope = 0.5 * error * error, error
            else:
                cost, slope = abs(error) - 0.5, np.sign(error)
            loss += weights[i] * cost / size
            gradient[i, head, actions[i]] = weights[i] * slope / size
            td_errors[i] += abs(error)
            learners += 1
        td_errors[i] /= max(learners, 1)
    return loss, gradient, td_errors
