"""The emulator environments beside stock stable-retro with Gymnasium's wrappers, on the same episodes."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

import gymnasium
import numpy as np
from gymnasium.wrappers import FrameStackObservation, GrayscaleObservation, MaxAndSkipObservation

from gym_arcade.bench.figures import ROUNDS, Figure
from gym_arcade.errors import ArcadeError
from gym_arcade.retro.consoles import stable_retro
from gym_arcade.retro.env.boss_fights import ARENA, BossArenaVectorEnv
from gym_arcade.retro.env.single import RetroGameEnv
from gym_arcade.retro.integration import SHIPPED
from gym_arcade.retro.process.session import RANDOM_STATE
from gym_arcade.retro.workbench import Workbench

AIRSTRIKER = "Airstriker-Genesis-v0"
FRAME_SKIP = 4


def beside_stock(game: str = ARENA, steps: int = 1000) -> tuple[float, float]:
    """Our steps a second and stock's, which must be paid and ended alike. This process's emulator must be free."""
    random_states: list[int | None] = []

    def reset_ours() -> None:
        random_states.append(ours.reset(seed=len(random_states))[1].get(RANDOM_STATE))

    def reset_stock() -> None:
        stock.reset()
        if (random_state := random_states.pop(0)) is not None:
            stock.get_wrapper_attr("data").set_value(RANDOM_STATE, random_state)

    with closing(RetroGameEnv(game=game, frame_skip=FRAME_SKIP)) as ours:
        actions = np.random.default_rng(0).integers(len(ours.action_names), size=steps).tolist()
        ours.reset()  # Loads the compiled code.
        our_speed, our_outcomes = _play(ours, reset_ours, actions)
    with closing(_stock_env(game)) as stock:
        stock_speed, stock_outcomes = _play(stock, reset_stock, actions)
    if our_outcomes != stock_outcomes:
        raise ArcadeError(f"{game} was paid or ended otherwise than in stock stable-retro; please report this")
    return our_speed, stock_speed


def _stock_env(game: str) -> gymnasium.Env[Any, Any]:
    stable_retro.data.Integrations.add_custom_path(str(SHIPPED))
    env = stable_retro.make(
        game,
        inttype=stable_retro.data.Integrations.ALL,
        use_restricted_actions=stable_retro.Actions.DISCRETE,
        render_mode=None,
    )
    return FrameStackObservation(GrayscaleObservation(MaxAndSkipObservation(env, FRAME_SKIP)), 2)


def _play(env: gymnasium.Env[Any, Any], reset: Callable[[], None], actions: list[int]) -> tuple[float, list[Any]]:
    outcomes, start = [], time.perf_counter()
    reset()
    for action in actions:
        _, reward, terminated, _, _ = env.step(action)
        outcomes.append((reward, terminated))
        if terminated:
            reset()
    return len(actions) / (time.perf_counter() - start), outcomes


def with_workers(workers: int, steps: int = 3000) -> float:
    """BossArena's steps a second, summed over a vector environment's processes."""
    with closing(BossArenaVectorEnv(workers, frame_skip=FRAME_SKIP)) as envs:
        batches = np.random.default_rng(0).integers(len(envs.action_names), size=(steps, workers))
        envs.reset(seed=0)
        start = time.perf_counter()
        for actions in batches:
            envs.step(actions)
        return batches.size / (time.perf_counter() - start)


def search_pass(passes: int = 50) -> float:
    """The seconds that one clue takes over all of a Game Boy Advance's working memory."""
    with Workbench(ARENA) as bench:
        search, start = bench.search(), time.perf_counter()
        for _ in range(passes):
            search.narrow("unchanged")
        return (time.perf_counter() - start) / passes


def figures(seconds: float) -> Iterator[Figure]:
    for game in (ARENA, AIRSTRIKER):
        ours, stock = beside_stock(game, math.ceil(1000 * seconds))
        yield Figure(f"{game}, stock", stock, "steps/s")
        yield Figure(game, ours, "steps/s", "stock", ours / stock)
    rounds = [[with_workers(workers, math.ceil(1000 * seconds)) for workers in (1, 2)] for _ in range(ROUNDS)]
    one, two = np.median(rounds, axis=0).tolist()
    yield Figure("BossArena-v0, one worker", one, "steps/s")
    yield Figure("BossArena-v0, two workers", two, "steps/s", "one worker", two / one)
    yield Figure("a pass of RAM search", search_pass() * 1000, "ms")
