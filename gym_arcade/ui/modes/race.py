"""A person and an agent on one Flappy Bird course."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from gym_arcade.agents.making import make_single
from gym_arcade.engine.records import fields_of
from gym_arcade.flappy.palette import BIRDS
from gym_arcade.flappy.rules import BIRD_HEIGHT, advance, next_pipe
from gym_arcade.flappy.sounds import sound_of
from gym_arcade.runs import Agent
from gym_arcade.ui.messages import Banner, Content, Figure, Figures, Hint, Key
from gym_arcade.ui.modes.agent_cards import ActionValuesCard, observation_card
from gym_arcade.ui.modes.mode import Mode

OBSERVATION_RULES = {"normalize", "frame_channels", "frame_height", "frame_width"}


@contextmanager
def open_race(load: Callable[[], Agent], env_id: str | None, env_kwargs: dict[str, Any], seed: int) -> Iterator[Mode]:
    """The course is that of `env_id`, or else the agent's own."""
    agent = load()
    keywords = env_kwargs if env_id else agent.env_kwargs | env_kwargs
    with make_single(env_id or agent.env_id, **keywords) as made, agent.playing() as env:
        course: Any = made.unwrapped
        course.score_limit = keywords.get("score_limit")
        yield Race(course, agent, env, seed)


class Runner:
    """One bird in a game of its own. After a crash its course scrolls on, so that it can rejoin the race."""

    def __init__(self, states: np.ndarray, rules: np.ndarray) -> None:
        self.states, self._rules = states.copy(), rules[0]
        self.game = fields_of(self.states)
        self.score, self.invulnerable = 0, False
        self.crash: Any = None

    def tick(self, flap: bool) -> None:
        status = self.game.status
        status.reward, passed = 0.0, status.score
        advance(self.states[0], self._rules, int(flap))
        if self.invulnerable:
            status.terminated = False
        if self.crash is None:
            self.score += status.score - passed
            if status.terminated or status.truncated:
                self.crash = fields_of(self.states.copy())

    def revive(self) -> None:
        """Level with the next gap, in mid-flap."""
        gap_top = next_pipe(self.states[0], self._rules)["gap_top"]  # type: ignore[index]
        bird, parameters = self.game.bird, self.game.parameters
        bird.y, bird.velocity = gap_top + parameters.pipe_gap - BIRD_HEIGHT, parameters.flap_velocity
        self.game.status.terminated, self.crash = False, None


class Race(Mode):
    ticks_per_second = 30
    hints = (Hint(("space",), "flap"), Hint(("r",), "reset"), Hint(("g",), "invulnerable"), Hint(("m",), "mute"))

    def __init__(self, course: Any, agent: Agent, agents_env: Any, seed: int) -> None:
        self._course, self._env, self._learner, self._seed = course, agents_env, agent.learner, seed
        self._values, inner = ActionValuesCard(agent.learner, agents_env), agents_env.unwrapped
        # The agent keeps its own way of seeing, and flies the player's course.
        for name in set(course.game.rules.dtype.names) - OBSERVATION_RULES:
            inner.game.rules[name] = course.game.rules[name]
        # Its wrappers may change or repeat an action, so its bird is drawn from what reaches the game, tick by tick.
        self._rivals_flaps: list[bool] = []
        inner.step = partial(self._note_and_step, inner.step, inner.game.frame_skip)
        own = course.game.look.bird
        self._colours = own, "yellow" if own == "blue" else "blue"
        self._best = 0
        self._reset()
        # Compile now, and not in mid-flight.
        warm_up = Runner(self._env.unwrapped.states, course.game.rules)
        warm_up.tick(False)
        warm_up.revive()
        self._env.step(self._action)
        self._reset()

    def _note_and_step(self, step: Callable[[Any], Any], ticks: int, action: Any) -> Any:
        self._rivals_flaps += [action == 1] * ticks
        return step(action)

    def _reset(self) -> None:
        self._observe(self._env.reset(seed=self._seed)[0])
        self.player, self.rival = (Runner(self._env.unwrapped.states, self._course.game.rules) for _ in range(2))
        self._rivals_flaps, self._flap, self._started = [], False, False
        self._sound: np.ndarray | None = None

    def _observe(self, observation: np.ndarray) -> None:
        self._observation, self._action = observation, int(self._learner.act(observation[None])[0])

    def handle(self, key: Key) -> None:
        if key == Key("space", True):
            self._flap = self._started = True
        elif key == Key("r", True):
            self._seed += 1
            self._reset()
        elif key == Key("g", True):
            self.player.invulnerable = not self.player.invulnerable or self.player.crash is not None
            if self.player.crash is not None:
                self.player.revive()

    def tick(self) -> bool:
        player, rival = self.player, self.rival
        if not self._started or (player.crash is not None and rival.crash is not None):
            return False
        flying, flaps = player.crash is None, self._rivals_flaps
        if rival.crash is None and not flaps:
            self._observe(self._env.step(self._action)[0])
        rival.tick(bool(flaps and flaps.pop(0)))
        player.tick(self._flap)
        self._flap = False
        if flying and (sound := sound_of(player.game)) is not None:
            self._sound = sound
        self._best = max(self._best, player.score)
        return True

    def content(self) -> Content:
        player, rival, (own, other) = self.player, self.rival, self._colours
        figures = [Figure("you", f"{player.score:,}", BIRDS[own]), Figure("agent", f"{rival.score:,}", BIRDS[other])]
        scores = Figures("Score", [*figures, Figure("your best", f"{self._best:,}")])
        cards = [
            scores,
            observation_card(self._env, self._observation),
            self._values.card(self._observation, self._action),
        ]
        sound, self._sound = self._sound, None
        return Content(self._picture(), cards, self._banner(), sound)

    def _picture(self) -> np.ndarray:
        scene, course = self._course.game.scene, self.player.game
        canvas = scene.draw_course(course)
        for runner, colour in zip((self.rival, self.player), self._colours[::-1], strict=True):
            game = runner.game if runner.crash is None else runner.crash
            under = canvas.copy() if runner.invulnerable else None
            scene.draw_bird(canvas, game, game.bird, colour, behind=course.distance - game.distance)
            if under is not None:
                canvas -= canvas // 3
                canvas += under // 3
        scene.draw_score(canvas, self.player.score)
        return canvas

    def _banner(self) -> Banner | None:
        player, rival = self.player, self.rival
        if not self._started:
            return Banner("Space to start", f"You are the {self._colours[0]} bird")
        if player.crash is None:
            return Banner("Invulnerable", "G ends that") if player.invulnerable else None
        lead = np.sign(player.score - rival.score) if rival.crash is not None else None
        headline = {None: f"You scored {player.score:,}", 1: "You win", 0: "A draw", -1: "The agent wins"}[lead]
        return Banner(headline, "R races again, G revives you")
