"""The built-in games, through `gymnasium.make` and `make_vec`, beside their yardsticks."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import gymnasium
from gymnasium import wrappers
from gymnasium.envs.registration import find_highest_version

from gym_arcade.agents.making import spec_of, traits_for
from gym_arcade.bench.figures import Case, Figure, make, race, rendering
from gym_arcade.errors import MissingExtra
from gym_arcade.registration import ENVIRONMENTS, NAMESPACE

PEER = "flappy_bird_gymnasium"
RARE_FLAPS = (0.92, 0.08)


def built_in_ids() -> Iterator[str]:
    """The newest version of each of our ids that needs no emulator or player, and so no extra."""
    for name in ENVIRONMENTS:
        spec = spec_of(name)
        with suppress(MissingExtra):
            if spec.version == find_highest_version(NAMESPACE, spec.name) and not traits_for(name, {}).costs_process:
                yield name


def flappy(seconds: float) -> Iterator[Figure]:
    """Beside flappy-bird-gymnasium, where that is installed."""
    drawing = partial(rendering, use_lidar=False)
    pixels = _cases("pixels", "FlappyBirdPixels-v0", 64, True) + _cases("pixels", "FlappyBirdPixels-v0", 256, True)[1:]
    races: list[tuple[Any, list[Case]]] = [
        (partial(_peer, use_lidar=False), _cases("12 features", "FlappyBird-v0", 4096, use_lidar=False)),
        (None, _cases("6 features", "FlappyBirdFeatures-v0", 4096)),
        (_peer, _cases("lidar", "FlappyBird-v0", 256, threads=True)),
        (lambda: _greyed(_peer(use_lidar=False, render_mode="rgb_array")), pixels),
        (partial(drawing, _peer), [Case("rgb_array", partial(drawing, make, "FlappyBird-v0"))]),
    ]
    for peer, cases in races:
        if peer and find_spec(PEER):
            name = f"{cases[0].name}, peer"
            cases = [Case(name, peer), *(case._replace(yardstick=case.yardstick or name) for case in cases)]
        yield from race(cases, seconds, RARE_FLAPS)


def banana(seconds: float) -> Iterator[Figure]:
    """No peer runs without Unity, so the yardstick is CartPole."""
    cases = _cases("Banana", "Banana-v0", 256, threads=True) + _cases("Banana pixels", "BananaPixels-v1", 64, True)
    cartpole = Case("CartPole-v1", partial(gymnasium.make, "CartPole-v1"))
    return race([cartpole, *(case._replace(yardstick=case.yardstick or cartpole.name) for case in cases)], seconds)


def _cases(name: str, env_id: str, games: int, threads: bool = False, **keywords: Any) -> list[Case]:
    batch, maker = f"{name} × {games:,}", partial(make, env_id, **keywords)
    cases = [Case(name, maker), Case(batch, partial(maker, games))]
    return [*cases, Case(f"{batch}, 2 threads", partial(maker, games, num_threads=2), batch)] if threads else cases


def _peer(**keywords: Any) -> gymnasium.Env:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # It takes over the bare id, and Gymnasium's first checks fault its lidar.
        import_module(PEER)
        env = gymnasium.make("FlappyBird-v0", **keywords)
        env.reset()
        env.step(0)
    return env


def _greyed(env: gymnasium.Env) -> gymnasium.Env:
    small = wrappers.ResizeObservation(wrappers.AddRenderObservation(env), (84, 84))
    return wrappers.FrameStackObservation(wrappers.GrayscaleObservation(small), 4)
