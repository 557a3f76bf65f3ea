"""The built-in Banana ids: their keywords, and the two views of each."""

from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from gym_arcade.banana import camera, rays, styles
from gym_arcade.banana.rules import advance, start
from gym_arcade.banana.world import SLOTS, Rules, World
from gym_arcade.banana_task import SPACE, TRAITS, fan
from gym_arcade.engine import checks
from gym_arcade.engine.game import Game, Kernels
from gym_arcade.engine.parameters import Parameter
from gym_arcade.engine.views import GameEnv, GameVectorEnv
from gym_arcade.errors import InvalidInput


class Banana(Game):
    state_type = World
    action_names = TRAITS.action_names
    ticks_per_second = 10  # the engine's tick is one whole action
    traits = TRAITS
    parameters = (
        Parameter("yellow_bananas", 30, 0, SLOTS),
        Parameter("blue_bananas", 30, 0, SLOTS),
        Parameter("episode_steps", 300, 1, TRAITS.cap),
    )

    def check(self, values: dict[str, Any]) -> None:
        if (most := np.max(values["yellow_bananas"] + values["blue_bananas"], initial=0)) > SLOTS:
            raise InvalidInput(f"yellow_bananas and blue_bananas come to {most}; lower one until it is {SLOTS} at most")

    def draw(self, states: np.ndarray, index: int) -> np.ndarray:
        # Pillow is slow to import, and most games are never drawn.
        from gym_arcade.banana import scene

        return scene.draw(states, index)


class Rays(Banana):
    traits = replace(Banana.traits, rays=fan)

    def __init__(self, frame_stack: int = 1, **parameters: Any) -> None:
        super().__init__(Kernels(start, advance, rays.observe), Rules.zeros(1), SPACE, frame_stack, **parameters)


class Pixels(Banana):
    style = styles.V1

    def __init__(
        self, screen_size: tuple[int, int] = (84, 84), grayscale: bool = False, frame_stack: int = 1, **parameters: Any
    ) -> None:
        channels, (height, width) = 1 if checks.flag("grayscale", grayscale) else 3, checks.screen_size(screen_size)
        super().__init__(
            Kernels(start, advance, camera.observe),
            Rules.of(frame_channels=channels, frame_height=height, frame_width=width, style=self.style),
            Box(0, 255, (channels, height, width), np.uint8),
            frame_stack,
            **parameters,
        )


class PixelsV0(Pixels):
    style = styles.V0


class BananaEnv(GameEnv):
    """`Banana-v0`. Actions 0 to 3 go forward, backward, left and right. A yellow banana pays 1, and a blue one -1.

    It observes seven rays of five numbers, and its velocity. Nothing terminates, and `episode_steps` truncates.
    Keywords: `frame_stack`. These are also attributes and reset options: `yellow_bananas`, `blue_bananas` and
    `episode_steps`.
    """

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
