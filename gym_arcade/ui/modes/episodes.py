"""One game after another in an environment, whoever chooses the actions."""

from typing import Any

import gymnasium
import numpy as np

from gym_arcade.engine.views import GameEnv
from gym_arcade.ui.messages import Banner, Card, Content, Figure, Figures
from gym_arcade.ui.theme import GREEN, RED, YELLOW


def render_mode(env_kwargs: dict[str, Any]) -> str:
    """A Unity player sends no picture of its scene, and shows that in a window of its own."""
    return "human" if "file_name" in env_kwargs else "rgb_array"


class Episodes:
    def __init__(self, env: gymnasium.Env, seed: int) -> None:
        self.env, self._seed = env, seed
        self.ticks_per_second = env.metadata.get("render_fps") or 30
        self._games, self._best = 0, -np.inf
        self.restart()

    def restart(self) -> None:
        self.observation, self._info = self.env.reset(seed=self._seed + self._games)
        self._games += 1
        self._return, self.steps, self.over = 0.0, 0, False

    def step(self, action: Any) -> None:
        self.observation, reward, terminated, truncated, self._info = self.env.step(action)
        self._return += float(reward)
        self.steps += 1
        self.over = terminated or truncated
        if self.over:
            self._best = max(self._best, self.score)

    @property
    def score(self) -> float:
        return float(self._info.get("score", self._return))

    def content(self, cards: list[Card], banner: Banner | None = None, when_over: str = "") -> Content:
        picture = self._picture()
        if self.over:
            outcome = "Won" if self._info.get("won") else "Lost"
            banner = Banner(outcome if "won" in self._info else f"Score {self.score:,.0f}", when_over)
        elif picture is None:
            banner = Banner("No picture here", "This game draws a window of its own, or none")
        return Content(picture, [self._scores(), *cards], banner)

    def _picture(self) -> np.ndarray | None:
        inner, shown = self.env.unwrapped, self.env.metadata.get("render_modes", ())
        if isinstance(inner, GameEnv):
            return inner.game.draw_for_window(inner.states, 0)
        return np.asarray(self.env.render()) if self.env.render_mode == "rgb_array" and "rgb_array" in shown else None

    def _scores(self) -> Figures:
        figures = [Figure("score", f"{self.score:,.0f}", YELLOW)]
        if "boss_hp" in self._info:
            figures += [
                Figure("hero", str(self._info["player_hp"]), GREEN),
                Figure("boss", str(self._info["boss_hp"]), RED),
            ]
        else:
            figures += [Figure("best", f"{max(self._best, self.score):,.0f}")]
        return Figures(f"Game {self._games:,}", figures)
