"""The three Flappy Bird ids: their keywords, and the two views of each."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from gym_arcade.engine import checks
from gym_arcade.engine.game import Game, Kernels
from gym_arcade.engine.records import fields_of
from gym_arcade.engine.views import GameEnv, GameVectorEnv
from gym_arcade.flappy import lidar, pixels, six_features, twelve_features
from gym_arcade.flappy.courses import GAP, NO_LIMIT, SCREEN, checked_limit, course_rules
from gym_arcade.flappy.palette import Look
from gym_arcade.flappy.rules import Flight, advance, start
from gym_arcade.flappy.sounds import sound_of
from gym_arcade.traits import Traits


class Flappy(Game):
    state_type = Flight
    action_names = ("glide", "flap")
    ticks_per_second = 30
    look = Look()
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

    def __init__(
        self,
        screen_size: tuple[int, int] = SCREEN,
        audio_on: bool = False,
        normalize_obs: bool = True,
        use_lidar: bool = True,
        pipe_gap: int = GAP,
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
        gap = checks.whole("pipe_gap", pipe_gap, 0, checks.MAX_SCREEN_SIDE)
        if use_lidar:
            kernels = Kernels(start, advance, lidar.observe, lidar.charge_for_closeness)
            self.traits = replace(self.traits, rays=partial(lidar.fan, reach=1.0 if normalize else lidar.RANGE))
        else:
            kernels = Kernels(start, advance, twelve_features.observe)
            self.traits = replace(self.traits, labels=twelve_features.NAMES)
        high = 1.0 if normalize else np.inf
        super().__init__(
            kernels,
            course_rules("standard", score_limit, screen, gap, normalize=normalize, course_by_episode=False),
            Box(0.0 if use_lidar else -high, high, (lidar.RAYS if use_lidar else twelve_features.SIZE,), np.float64),
            frame_stack,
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
        self, course: str = "standard", score_limit: int | None = 1000, frame_stack: int = 1, frame_skip: int = 1
    ) -> None:
        kernels = Kernels(start, advance, six_features.observe)
        super().__init__(kernels, course_rules(course, score_limit), six_features.SPACE, frame_stack, frame_skip)


class Pixels(Flappy):
    def __init__(
        self,
        course: str = "standard",
        score_limit: int | None = 1000,
        screen_size: tuple[int, int] = (84, 84),
        grayscale: bool = True,
        frame_stack: int = 4,
        frame_skip: int = 1,
    ) -> None:
        channels, (height, width) = 1 if checks.flag("grayscale", grayscale) else 3, checks.screen_size(screen_size)
        super().__init__(
            Kernels(start, advance, pixels.observe),
            course_rules(course, score_limit, frame_channels=channels, frame_height=height, frame_width=width),
            Box(0, 255, (channels, height, width), np.uint8),
            frame_stack,
            frame_skip,
        )


class _ScoreLimit:
    game: Game

    @property
    def score_limit(self) -> int | None:
        """The score at which an episode is truncated. A new one holds from the next step."""
        limit = int(self.game.rules["score_limit"][0])
        return None if limit == NO_LIMIT else limit

    @score_limit.setter
    def score_limit(self, limit: int | None) -> None:
        self.game.rules["score_limit"] = checked_limit(limit)


class FlappyBirdEnv(_ScoreLimit, GameEnv):
    game_type = Classic


class FlappyBirdVectorEnv(_ScoreLimit, GameVectorEnv):
    game_type = Classic


class FlappyBirdFeaturesEnv(_ScoreLimit, GameEnv):
    game_type = Features


class FlappyBirdFeaturesVectorEnv(_ScoreLimit, GameVectorEnv):
    game_type = Features


class FlappyBirdPixelsEnv(_ScoreLimit, GameEnv):
    game_type = Pixels


class FlappyBirdPixelsVectorEnv(_ScoreLimit, GameVectorEnv):
    game_type = Pixels
