"""Compiled stepping: frame skip, frame stack and time limit, around any game's kernels."""

from functools import cache
from typing import Any

import numpy as np

from gym_arcade.engine.game import Kernels, clear
from gym_arcade.engine.jit import drop_stale_code, kernel, loop_kernel
from gym_arcade.engine.threads import shared


class Stepper:
    """The loops around one set of kernels.

    `history` is (games, depth, frame size): a ring of each game's latest frames. `rules` has one record, or one
    for each game.
    """

    def __init__(self, kernels: Kernels) -> None:
        self._kernels = kernels
        start, advance, observe, adjust_reward = kernels

        @loop_kernel
        def restart(state: Any, rules: Any) -> None:
            clear(state.status)
            start(state, rules)

        @loop_kernel
        def play(state: Any, rules: Any, action: int, frame_skip: int) -> None:
            status = state.status
            status.reward = 0.0
            status.steps += 1
            for _ in range(frame_skip):
                advance(state, rules, action)
                if status.terminated or status.truncated:
                    break

        @loop_kernel
        def look(state: Any, rules: Any, ring: np.ndarray, observation: np.ndarray, ends_step: bool) -> None:
            depth, steps = len(ring), state.status.steps
            frame = ring[steps % depth] if depth > 1 else observation
            observe(state, rules, frame)
            if ends_step:
                adjust_reward(state, rules, frame)
            if depth > 1:
                _unroll(ring, steps, observation)

        @loop_kernel
        def step_one(
            states: np.ndarray, rules: np.ndarray, history: np.ndarray, frame_skip: int, action: int, out: np.ndarray
        ) -> tuple[float, bool, bool, int]:
            play(states[0], rules[0], action, frame_skip)
            look(states[0], rules[0], history[0], out.reshape(out.size), True)
            status = states[0].status
            return float(status.reward), bool(status.terminated), bool(status.truncated), int(status.score)

        @loop_kernel
        def step_batch(
            first: int,
            stop: int,
            states: np.ndarray,
            rules: np.ndarray,
            history: np.ndarray,
            frame_skip: int,
            max_steps: int,
            actions: np.ndarray,
            restarts: np.ndarray,
            out: np.ndarray,
            rewards: np.ndarray,
            terminated: np.ndarray,
            truncated: np.ndarray,
            scores: np.ndarray,
        ) -> None:
            rows, differ = out.reshape(len(states), out.size // len(states)), len(rules) > 1
            for i in range(np.uint64(first), np.uint64(stop)):  # unsigned spares the tests for a negative index
                own = rules[i] if differ else rules[0]
                if restarts[i]:
                    restart(states[i], own)
                else:
                    play(states[i], own, int(actions[i]), frame_skip)
                look(states[i], own, history[i], rows[i], not restarts[i])
                status = states[i].status
                rewards[i], scores[i] = status.reward, status.score
                terminated[i], truncated[i] = status.terminated, status.truncated or status.steps >= max_steps

        @loop_kernel
        def look_batch(
            states: np.ndarray,
            rules: np.ndarray,
            history: np.ndarray,
            mask: np.ndarray,
            restart_first: bool,
            out: np.ndarray,
        ) -> bool:
            """Tells a single environment whether its episode has terminated."""
            rows, differ = out.reshape(len(states), out.size // len(states)), len(rules) > 1
            for i in range(len(states)):
                if mask[i]:
                    if restart_first:
                        restart(states[i], rules[i * differ])
                    look(states[i], rules[i * differ], history[i], rows[i], False)
            return bool(states[0].status.terminated)

        self.step_one, self.step_batch, self.look_batch = step_one, step_batch, look_batch
        self.step_shared = loop_kernel(shared(step_batch))

    def __reduce__(self) -> tuple[Any, ...]:
        return stepper_for, (self._kernels,)


_shared_stepper = cache(Stepper)


def stepper_for(kernels: Kernels) -> Stepper:
    """One that runs these kernels as they now stand."""
    stepper = _shared_stepper(kernels)
    drop_stale_code(stepper.step_one, stepper.step_batch, stepper.look_batch, stepper.step_shared)
    return stepper


@kernel
def _unroll(ring: np.ndarray, steps: int, observation: np.ndarray) -> None:
    """Lay the ring out oldest first. An episode's first frame stands in for those before it."""
    depth, size = ring.shape
    for place in range(depth):
        frame, target = ring[max(steps - (depth - 1 - place), 0) % depth], observation[place * size :]
        for i in range(size):
            target[i] = frame[i]
