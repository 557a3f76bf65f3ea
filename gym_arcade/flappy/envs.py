"""The three Flappy Bird ids: their keywords, and the two views of each."""

from dataclasses import replace
from functools import cached_property, partial
from inspect import signature
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from gym_arcade.engine import checks
from gym_arcade.engine.game import Game, Kernels
from gym_arcade.engine.records import fields_of
from gym_arcade.engine.views import GameEnv, GameVectorEnv
from gym_arcade.flappy import lidar, pixels, six_features, twelve_features
from gym_arcade.flappy.attributes import FlightAttributes
from gym_arcade.flappy.courses import SCREEN, course_rules
from gym_arcade.flappy.palette import Look
from gym_arcade.flappy.parameters import PARAMETERS, PIPE_GAP, SCORE_LIMIT
from gym_arcade.flappy.rules import Flight, advance, start
from gym_arcade.flappy.sounds import sound_of
from gym_arcade.traits import Traits


class Flappy(Game):
    state_type = Flight
    action_names = ("glide", "flap")
    ticks_per_second = 30
    look = Look()
    parameters = PARAMETERS
    traits = Traits(
        game="Flappy Bird",
        score_key="score",
        score_unit="pipes",
        score_limit="score_limit",
        cap=1000,
        copies=1024,
        keys=((), ("space",)),
        exploration=(0.92, 0.08),
        upright=True,
    )

    @cached_property
    def scene(self) -> Any:
        # Pillow is slow to import, and most games are never drawn.
        from gym_arcade.flappy.scene import Scene

        return Scene(self.rules, self.look)

    def draw(self, states: np.ndarray, index: int) -> np.ndarray:
        return self.scene.draw(fields_of(states, index))


class Classic(Flappy):
    """flappy-bird-gymnasium's game and keywords. Here `screen_size` is the playing field's (width, height)."""

    parameters = SCORE_LIMIT, replace(PIPE_GAP, lowest=0, highest=checks.MAX_SCREEN_SIDE)
    takes_options = False  # the original ignores them

    def __init__(
        self,
        screen_size: tuple[int, int] = SCREEN,
        audio_on: bool = False,
        normalize_obs: bool = True,
        use_lidar: bool = True,
        pipe_gap: int = PIPE_GAP.default,
        bird_color: str = "yellow",
        pipe_color: str = "green",
        background: str | None = "day",
        score_limit: int | None = None,
        debug: bool = False,
        frame_stack: int = 1,
    ) -> None:
        self.look = Look(bird_color, pipe_color, background)
        self.audio_on, self.debug = checks.flag("audio_on", audio_on), checks.flag("debug", debug)
        self.use_lidar, normalize = checks.flag("use_lidar", use_lidar), checks.flag("normalize_obs", normalize_obs)
        screen = checks.screen_size(screen_size, smallest=64)
        rules = course_rules("standard", screen, normalize=normalize, course_by_episode=False)
        for parameter in PARAMETERS:  # Most are fixed here.
            parameter.field(rules)[:] = parameter.stored(parameter.default)
        if use_lidar:
            kernels = Kernels(start, advance, lidar.observe, lidar.charge_for_closeness)
            self.traits = replace(self.traits, rays=partial(lidar.fan, reach=1.0 if normalize else lidar.RANGE))
        else:
            kernels = Kernels(start, advance, twelve_features.observe)
            self.traits = replace(self.traits, labels=twelve_features.NAMES)
        high = 1.0 if normalize else np.inf
        super().__init__(
            kernels,
            rules,
            Box(0.0 if use_lidar else -high, high, (lidar.RAYS if use_lidar else twelve_features.SIZE,), np.float64),
            frame_stack,
            pipe_gap=pipe_gap,
            score_limit=score_limit,
        )

    def draw(self, states: np.ndarray, index: int) -> np.ndarray:
        return self.scene.draw(fields_of(states, index), rays=self.debug and self.use_lidar)

    def draw_for_window(self, states: np.ndarray, index: int) -> np.ndarray:
        return self.scene.draw(fields_of(states, index), rays=self.use_lidar)

    def sound(self, state: Flight) -> np.ndarray | None:
        return sound_of(state) if self.audio_on else None


class Features(Flappy):
    traits = replace(Flappy.traits, labels=six_features.NAMES)

    def __init__(
        self,
        course: str = "standard",
        score_limit: int | None = 1000,
        frame_stack: int = 1,
        frame_skip: int = 1,
        **parameters: Any,
    ) -> None:
        kernels = Kernels(start, advance, six_features.observe)
        super().__init__(
            kernels,
            course_rules(course),
            six_features.SPACE,
            frame_stack,
            frame_skip,
            score_limit=score_limit,
            **parameters,
        )


class Pixels(Flappy):
    def __init__(
        self,
        course: str = "standard",
        score_limit: int | None = 1000,
        screen_size: tuple[int, int] = (84, 84),
        grayscale: bool = True,
        frame_stack: int = 4,
        frame_skip: int = 1,
        **parameters: Any,
    ) -> None:
        channels, (height, width) = 1 if checks.flag("grayscale", grayscale) else 3, checks.screen_size(screen_size)
        super().__init__(
            Kernels(start, advance, pixels.observe),
            course_rules(course, frame_channels=channels, frame_height=height, frame_width=width),
            Box(0, 255, (channels, height, width), np.uint8),
            frame_stack,
            frame_skip,
            score_limit=score_limit,
            **parameters,
        )


class FlappyBirdEnv(FlightAttributes, GameEnv):
    """`FlappyBird-v0`: flappy-bird-gymnasium's class, with its keywords in its order.

    Action 0 glides and 1 flaps. It observes 180 lidar rays, or 12 features with `use_lidar=False`. A tick pays -1 for
    a crash, which terminates, -0.5 above the screen or near an obstacle that lidar sees, 1 for a pipe, and else 0.1.
    A subclass can read `bird`, `pipes` and `score`.
    """

    game_type = Classic

    def __init__(self, *args: Any, **keywords: Any) -> None:
        names = [*signature(Classic).parameters]
        names.insert(names.index("background"), "render_mode")
        super().__init__(**dict(zip(names[: len(args)], args, strict=True)), **keywords)


class FlappyBirdVectorEnv(FlightAttributes, GameVectorEnv):
    game_type = Classic


class FlappyBirdFeaturesEnv(FlightAttributes, GameEnv):
    """`FlappyBirdFeatures-v0`. Action 0 glides and 1 flaps. A crash terminates, and `score_limit` truncates.

    It observes speed, height, velocity, the next pipe's distance, and the top and bottom of its gap.
    Keywords: `course`, `frame_stack` and `frame_skip`. These are also attributes and reset options: `score_limit`,
    `pipe_gap`, `pipe_spacing`, `pipe_speed`, `gravity`, `flap_velocity` and `rewards`.
    """

    game_type = Features


class FlappyBirdFeaturesVectorEnv(FlightAttributes, GameVectorEnv):
    game_type = Features


class FlappyBirdPixelsEnv(FlightAttributes, GameEnv):
    """`FlappyBirdPixels-v0`: the game of `FlappyBirdFeaturesEnv` in pictures. It adds `screen_size` and `grayscale`."""

    game_type = Pixels


class FlappyBirdPixelsVectorEnv(FlightAttributes, GameVectorEnv):
    game_type = Pixels
