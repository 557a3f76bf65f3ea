"""The full-size picture of a game. It depends on the game's state alone, so a seed always gives the same frames."""

import numpy as np
from PIL import Image, ImageDraw

from gym_arcade.engine.raster import blit
from gym_arcade.engine.records import fields_of
from gym_arcade.flappy import art, lidar
from gym_arcade.flappy.palette import RAY, Look
from gym_arcade.flappy.rules import BIRD_HEIGHT, BIRD_WIDTH, PIPE_HEIGHT, Bird, Flight

WING_BEAT = (-1, 0, 1, 0)
DIGIT_PITCH = 25


class Scene:
    """Draws games that share one set of rules."""

    def __init__(self, rules: np.ndarray, look: Look) -> None:
        self._rules, self._look = rules, look
        self._width, self._height, self._ground, self._bird_x = (
            int(rules[name][0]) for name in ("width", "height", "ground", "bird_x")
        )

    def draw(self, game: Flight, rays: bool = False) -> np.ndarray:
        canvas = self.draw_course(game)
        if rays:
            canvas = self.with_rays(canvas, game)
        self.draw_bird(canvas, game, game.bird, self._look.bird)
        self.draw_score(canvas, game.status.score)
        return canvas

    def draw_course(self, game: Flight) -> np.ndarray:
        """A new canvas with everything but the bird and the score."""
        canvas = np.empty((self._height, self._width, 3), np.uint8)
        sky = canvas[: self._ground]
        sky[:] = art.backdrop(self._look.background, self._width, self._ground)
        for x, gap_top in np.asarray(game.pipes).tolist():
            blit(sky, art.pipe(self._look.pipe, True), int(x), gap_top - PIPE_HEIGHT)
            blit(sky, art.pipe(self._look.pipe, False), int(x), gap_top + int(game.parameters.pipe_gap))
        shift = int(game.distance) % art.GROUND_PERIOD
        canvas[self._ground :] = art.ground(self._width, self._height - self._ground)[:, shift : shift + self._width]
        return canvas

    def draw_bird(self, canvas: np.ndarray, game: Flight, bird: Bird, colour: str, behind: float = 0) -> None:
        """A bird that has crashed is left `behind` by that many pixels while others fly on."""
        wing = WING_BEAT[int(game.distance) // 12 % len(WING_BEAT)]
        sprite = art.bird(colour, min(int(bird.rotation), lidar.MAX_TILT), wing, bool(game.status.terminated))
        left, top = self._bird_x + (BIRD_WIDTH - art.BIRD_CANVAS) // 2, bird.y + (BIRD_HEIGHT - art.BIRD_CANVAS) // 2
        blit(canvas, sprite, left - int(behind), int(top))

    def draw_score(self, canvas: np.ndarray, score: int) -> None:
        text = str(score)
        for place, character in enumerate(text):
            blit(canvas, art.digit(character), (self._width + DIGIT_PITCH * (2 * place - len(text)) - 5) // 2, 28)

    def with_rays(self, canvas: np.ndarray, game: Flight) -> np.ndarray:
        """A copy of the canvas with the lidar's rays on it."""
        lengths, rules = np.empty(lidar.RAYS), fields_of(self._rules)
        lidar.observe(game, self._rules[0], lengths)
        shares, first = lengths if rules.normalize else lengths / lidar.RANGE, lidar.first_direction(game)
        x, y = self._bird_x + BIRD_WIDTH, game.bird.y + BIRD_HEIGHT / 2
        image = Image.fromarray(canvas)
        pen = ImageDraw.Draw(image, "RGBA")
        for share, reach_x, reach_y in zip(shares, lidar.REACH_X[first:], lidar.REACH_Y[first:], strict=False):
            pen.line((x, y, x + share * reach_x, y + share * reach_y), (*RAY, 70))
        return np.array(image)
