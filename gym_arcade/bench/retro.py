"""The emulator environments beside stock stable-retro with Gymnasium's wrappers, on the same episodes."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from timeit import timeit
from typing import Any

import gymnasium
import numpy as np
from gymnasium.wrappers import FrameStackObservation, GrayscaleObservation, MaxAndSkipObservation

from gym_arcade.bench.figures import Case, Figure, race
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
    starts: list[dict[str, Any]] = []

    def reset_stock() -> None:
        stock.reset()
        if RANDOM_STATE in (start := starts.pop(0)):
            stock.get_wrapper_attr("data").set_value(RANDOM_STATE, start[RANDOM_STATE])

    with closing(RetroGameEnv(game=game, frame_skip=FRAME_SKIP)) as ours:
        actions = np.random.default_rng(0).integers(len(ours.action_names), size=steps).tolist()
        ours.reset()  # Loads the compiled code.
        our_speed, our_outcomes = _play(ours, lambda: starts.append(ours.reset(seed=len(starts))[1]), actions)
    with closing(_stock_env(game)) as stock:
        stock_speed, stock_outcomes = _play(stock, reset_stock, actions)
    if our_outcomes != stock_outcomes:
        raise ArcadeError(f"{game} was paid or ended otherwise than in stock stable-retro; please report this")
    return our_speed, stock_speed


def _stock_env(game: str) -> gymnasium.Env[Any, Any]:
    (integrations := stable_retro.data.Integrations).add_custom_path(str(SHIPPED))
    actions = stable_retro.Actions.DISCRETE
    env = stable_retro.make(game, inttype=integrations.ALL, use_restricted_actions=actions, render_mode=None)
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


def search_pass(passes: int = 50) -> float:
    """The seconds that one clue takes over all of a Game Boy Advance's working memory."""
    with Workbench(ARENA) as bench:
        return timeit(partial(bench.search().narrow, "unchanged"), number=passes) / passes


def figures(seconds: float) -> Iterator[Figure]:
    for game in (ARENA, AIRSTRIKER):
        ours, stock = beside_stock(game, math.ceil(1000 * seconds))
        yield Figure(f"{game}, stock", stock, "steps/s")
        yield Figure(game, ours, "steps/s", "stock", ours / stock)
    one = Case("BossArena-v0, one worker", partial(BossArenaVectorEnv, 1, frame_skip=FRAME_SKIP))
    two = Case("BossArena-v0, two workers", partial(BossArenaVectorEnv, 2, frame_skip=FRAME_SKIP), one.name)
    yield from race([one, two], 3 * seconds)
    yield Figure("a pass of RAM search", search_pass() * 1000, "ms")
