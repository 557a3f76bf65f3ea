"""One episode after another in an environment, whoever chooses the actions."""

from typing import Any

import gymnasium
import numpy as np

from gym_arcade.agents.making import make_single, traits_for
from gym_arcade.engine.views import GameEnv
from gym_arcade.traits import frame_rate, traits_of, updated_score
from gym_arcade.ui.messages import Banner, Card, Content, Figure, Figures
from gym_arcade.ui.modes.agent_cards import observation_card
from gym_arcade.ui.theme import GREEN, RED, YELLOW


def drawing_keywords(env_id: str, keywords: dict[str, Any]) -> dict[str, Any]:
    """What makes an environment draw. One that cannot may not take `render_mode`, and a built-in game needs none."""
    traits = traits_for(env_id, keywords)
    if traits.costs_process:
        return {"render_mode": "human" if traits.own_window else "rgb_array"}
    with make_single(env_id, **keywords) as env:
        needed = "rgb_array" in env.metadata.get("render_modes", ()) and not isinstance(env.unwrapped, GameEnv)
    return {"render_mode": "rgb_array"} if needed else {}


class Episodes:
    def __init__(self, env: gymnasium.Env, seed: int, score_key: str | None = None) -> None:
        self.env, self._seed, self._traits = env, seed, traits_of(env)
        self.ticks_per_second = frame_rate(env)
        self._score_key = score_key or self._traits.score_key
        self._count, self._best = 0, -np.inf
        self.restart()

    def restart(self) -> None:
        self.observation, self._info = self.env.reset(seed=self._seed + self._count)
        self._count += 1
        self.score, self.steps, self.over = updated_score(0.0, self._score_key, 0, self._info), 0, False

    def step(self, action: Any) -> None:
        self.observation, reward, terminated, truncated, info = self.env.step(action)
        self.score, self._info = updated_score(self.score, self._score_key, reward, info), self._info | info
        self.steps += 1
        self.over = terminated or truncated
        if self.over:
            self._best = max(self._best, self.score)

    def content(self, card: Card, banner: Banner | None = None, when_over: str = "") -> Content:
        """With cards for the score and the observation, and then this one."""
        picture, score, traits = self._picture(), _rounded(self.score), self._traits
        if self.over:
            outcome = "Won" if self._info.get(traits.win_key or "") else "Lost"
            banner = Banner(outcome if traits.win_key else f"Score {score}", when_over)
        elif picture is None:
            banner = Banner("No picture here", "See the game's own window" if traits.own_window else "It draws none")
        others = [
            Figure(label, str(self._info.get(key, "-")), RED if place % 2 else GREEN)
            for place, (label, key) in enumerate(traits.gauges)
        ] or [Figure("best", _rounded(self._best) if self._best > -np.inf else "-")]
        scores = Figures(f"Episode {self._count:,}", [Figure("score", score, YELLOW), *others])
        return Content(picture, [scores, observation_card(self.env, self.observation), card], banner)

    def _picture(self) -> np.ndarray | None:
        if isinstance(inner := self.env.unwrapped, GameEnv):
            return inner.game.draw_for_window(inner.states, 0)
        return np.asarray(self.env.render()) if self.env.render_mode == "rgb_array" else None


def _rounded(score: float) -> str:
    return f"{score:,.2f}".rstrip("0").rstrip(".") if abs(score) < 100 else f"{score:,.0f}"
