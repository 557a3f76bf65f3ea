"""The built-in Banana ids: their keywords, and the two views of each."""

from dataclasses import replace

import numpy as np
from gymnasium.spaces import Box

from gym_arcade.banana import camera, rays, styles
from gym_arcade.banana.rules import advance, start
from gym_arcade.banana.world import Rules, World
from gym_arcade.banana_task import SPACE, TRAITS, fan
from gym_arcade.engine import checks
from gym_arcade.engine.game import Game, Kernels
from gym_arcade.engine.views import GameEnv, GameVectorEnv


class Banana(Game):
    state_type = World
    action_names = TRAITS.action_names
    ticks_per_second = 10  # the engine's tick is one whole action
    traits = TRAITS

    def draw(self, states: np.ndarray, index: int) -> np.ndarray:
        # Pillow is slow to import, and most games are never drawn.
        from gym_arcade.banana import scene

        return scene.draw(states, index)


class Rays(Banana):
    traits = replace(Banana.traits, rays=fan)

    def __init__(self, frame_stack: int = 1) -> None:
        super().__init__(Kernels(start, advance, rays.observe), Rules.zeros(1), SPACE, frame_stack)


class Pixels(Banana):
    style = styles.V1

    def __init__(self, screen_size: tuple[int, int] = (84, 84), grayscale: bool = False, frame_stack: int = 1) -> None:
        channels, (height, width) = 1 if checks.flag("grayscale", grayscale) else 3, checks.screen_size(screen_size)
        super().__init__(
            Kernels(start, advance, camera.observe),
            Rules.of(frame_channels=channels, frame_height=height, frame_width=width, style=self.style),
            Box(0, 255, (channels, height, width), np.uint8),
            frame_stack,
        )


class PixelsV0(Pixels):
    style = styles.V0


class BananaEnv(GameEnv):
    game_type = Rays


class BananaVectorEnv(GameVectorEnv):
    game_type = Rays


class BananaPixelsEnv(GameEnv):  # v0, whose stored specs name it
    game_type = PixelsV0


class BananaPixelsVectorEnv(GameVectorEnv):
    game_type = PixelsV0


class BananaPixelsV1Env(GameEnv):
    game_type = Pixels


class BananaPixelsV1VectorEnv(GameVectorEnv):
    game_type = Pixels
