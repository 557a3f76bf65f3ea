"""A person playing any game but Flappy Bird."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gymnasium
from gymnasium.spaces import Discrete

from gym_arcade.agents.making import make_single
from gym_arcade.errors import InvalidInput
from gym_arcade.registration import game_of
from gym_arcade.ui.messages import Banner, Content, Controls, Hint, Key
from gym_arcade.ui.modes.agent_cards import action_names, observation_card
from gym_arcade.ui.modes.episodes import Episodes, render_mode
from gym_arcade.ui.modes.mode import Mode

ARROWS, DIGITS = ("up", "down", "left", "right"), "1234567890"


@contextmanager
def open_solo(env_id: str, env_kwargs: dict[str, Any], seed: int) -> Iterator[Mode]:
    with make_single(env_id, **env_kwargs | {"render_mode": render_mode(env_kwargs)}) as env:
        yield Solo(env, Pad(env, env_id, env_kwargs), seed)


class Pad:
    """Which keys make each action. With no key down, a game that has no idle action waits."""

    def __init__(self, env: Any, env_id: str, env_kwargs: dict[str, Any]) -> None:
        self.idle: int | None = None
        if hasattr(env.unwrapped, "action_buttons"):
            self._for_console(env.unwrapped, env_kwargs)
            return
        if not isinstance(env.action_space, Discrete) or env.action_space.n > len(DIGITS):
            raise InvalidInput(f"a keyboard cannot give the actions of {env_id}, {env.action_space}; try watch")
        keys = ARROWS if game_of(env_id) == "banana" else DIGITS
        self.hints = [Hint((key,), name) for key, name in zip(keys, action_names(env), strict=False)]
        self.chords = [frozenset(hint.keys) for hint in self.hints]

    def _for_console(self, env: Any, env_kwargs: dict[str, Any]) -> None:
        from gym_arcade.retro.consoles import console_of, usual_keys

        key_of = usual_keys(console_of(type(env).configure(**env_kwargs).game.rom))
        chords = [tuple(key_of.get(button, button) for button in buttons) for buttons in env.action_buttons]
        self.chords = [frozenset(chord) for chord in chords]
        if () in chords:
            self.idle = chords.index(())
            self.hints = [Hint((key,), button) for button, key in key_of.items() if any(key in c for c in chords)]
        else:
            self.idle = chords.index(("up",)) if ("up",) in chords else None  # in a boss fight, up alone does nothing
            self.hints = [Hint(*pair) for pair in zip(chords, env.action_names, strict=True)]

    def action(self, keys: list[str]) -> int | None:
        """The action that uses the most of these keys, and of equals, the one with the latest."""
        possible = [index for index, chord in enumerate(self.chords) if chord and chord <= {*keys}]
        ranks = {index: (len(self.chords[index]), max(map(keys.index, self.chords[index]))) for index in possible}
        return max(ranks, key=ranks.__getitem__, default=self.idle)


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
        elif key.down and any(key.name in chord for chord in self.pad.chords):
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
        banner = None if episodes.steps else Banner("Ready", "The game starts with your first move")
        return episodes.content(
            [controls, observation_card(episodes.env, episodes.observation)], banner, "R plays again"
        )
