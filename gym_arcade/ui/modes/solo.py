"""A person playing any game but Flappy Bird."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gymnasium
from gymnasium.spaces import Discrete

from gym_arcade.agents.making import make_single
from gym_arcade.errors import InvalidInput
from gym_arcade.traits import traits_of
from gym_arcade.ui.messages import Banner, Content, Controls, Hint, Key
from gym_arcade.ui.modes.agent_cards import action_names
from gym_arcade.ui.modes.episodes import Episodes, drawing_keywords
from gym_arcade.ui.modes.mode import Mode

DIGITS = "1234567890"


@contextmanager
def open_solo(env_id: str, env_kwargs: dict[str, Any], seed: int) -> Iterator[Mode]:
    with make_single(env_id, **env_kwargs | drawing_keywords(env_id, env_kwargs)) as env:
        yield Solo(env, Pad(env, env_id), seed)


class Pad:
    """Which keys make each action. With no key down, a game that has no idle action waits."""

    def __init__(self, env: Any, env_id: str) -> None:
        space, traits = env.action_space, traits_of(env)
        if not isinstance(space, Discrete) or not (traits.keys or space.n <= len(DIGITS)):
            raise InvalidInput(f"a keyboard cannot give the actions of {env_id}, {space}; try watch")
        chords = traits.keys or [(digit,) for digit in DIGITS[: space.n]]
        self.chords = {action: {*chord} for action, chord in enumerate(chords, int(space.start))}
        self.hints = [Hint((key,), button) for key, button in traits.buttons] or [
            Hint(chord, name) for chord, name in zip(chords, action_names(env), strict=True) if chord
        ]

    def action(self, keys: list[str]) -> int | None:
        """The action that uses the most of these keys, and of equals, the one with the latest."""
        ranks = {
            action: (len(chord), max(map(keys.index, chord), default=0))
            for action, chord in self.chords.items()
            if chord <= {*keys}
        }
        return max(ranks, key=ranks.__getitem__, default=None)


class Solo(Mode):
    hints = (Hint(("r",), "reset"),)
    steers_with_arrows = True

    def __init__(self, env: gymnasium.Env, pad: Pad, seed: int) -> None:
        self.episodes, self.pad = Episodes(env, seed), pad
        self.ticks_per_second = self.episodes.ticks_per_second
        self._held: list[str] = []
        self._tapped: list[str] = []  # since the last tick, so that a short tap still counts

    def handle(self, key: Key) -> None:
        self._held = [name for name in self._held if name != key.name]
        if key == Key("r", True):
            self.episodes.restart()
            self._tapped = []
        elif key.down and any(key.name in chord for chord in self.pad.chords.values()):
            self._held.append(key.name)
            self._tapped.append(key.name)

    def tick(self) -> bool:
        keys = [name for name in self._held if name not in self._tapped] + self._tapped
        self._tapped, action = [], self.pad.action(keys)
        if action is None or self.episodes.over or not (keys or self.episodes.steps):
            return False
        self.episodes.step(action)
        return True

    def content(self) -> Content:
        episodes = self.episodes
        controls = Controls("Controls", self.pad.hints, frozenset(self._held))
        banner = None if episodes.steps else Banner("Ready", "It starts with your first move")
        return episodes.content(controls, banner, "R plays again")
