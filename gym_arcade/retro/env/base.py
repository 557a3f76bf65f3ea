"""What the single and the vector environment share: their keywords, spaces, traits and emulators."""

from dataclasses import fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from gymnasium.error import ClosedEnvironmentError
from gymnasium.spaces import Box

from gym_arcade.engine import checks
from gym_arcade.engine.snapshots import Origin, Snapshot, unpack
from gym_arcade.engine.window import Playable, Window
from gym_arcade.errors import InvalidInput
from gym_arcade.retro.consoles import console_of, usual_keys
from gym_arcade.retro.integration import find_integration
from gym_arcade.retro.integration.loading import load_game
from gym_arcade.retro.integration.reading import NameOrPath
from gym_arcade.retro.process.session import EnvConfig, Info, SessionState
from gym_arcade.traits import Traits, rate_metadata
from gym_arcade.wrappers import FrameStacker

SHARED_KEYWORDS = ("state", *(field.name for field in fields(EnvConfig) if field.kw_only))


def retro_game(game: NameOrPath | None = None, state: NameOrPath | None = None, **keywords: Any) -> EnvConfig:
    checks.keywords(keywords, ("game", *SHARED_KEYWORDS))
    if game is None:
        raise InvalidInput('say which game: game="Airstriker-Genesis-v0", or the folder of an integration')
    return EnvConfig(load_game(find_integration(game), state), **keywords)


class Moment(NamedTuple):
    """One game's row of a snapshot."""

    session: SessionState
    observation: np.ndarray
    generator: Any
    """The state of its bit generator."""
    steps: int
    ended: bool

    def generator_in(self, generator: np.random.Generator) -> np.random.Generator:
        """Reuses `generator` if it can, since making one takes as long as the rest of a restore."""
        if (kind := self.generator["bit_generator"]) != type(generator.bit_generator).__name__:
            generator = np.random.Generator(getattr(np.random, kind)())
        generator.bit_generator.state = self.generator
        return generator


class EmulatorBase(Playable):
    """A subclass for one game overrides `traits`, `configure`, which takes the keywords, and `_info`."""

    metadata: dict[str, Any] = {"render_modes": checks.RENDER_MODES, "render_fps": 30}  # noqa: RUF012
    traits = Traits(costs_process=True, copies=4, cap=100_000)
    configure: Any = staticmethod(retro_game)
    _sessions: list[Any]
    """A `Session` for each emulator, or the worker that runs it. Empty once closed."""

    def _info(self, variables: Info) -> Info:
        return variables

    def _set_up(self, config: EnvConfig, count: int = 1) -> None:
        """Call this once the first session runs."""
        size, actions, frame_rate = self._sessions[0].describe()
        self._config = config
        self._stacker = FrameStacker(Box(0, 255, size, np.uint8), config.frame_stack, count)
        self.frame_stack, self.frame_skip, self.action_buttons = config.frame_stack, config.frame_skip, actions
        if not self.traits.action_names:
            key_of, used = usual_keys(console_of(config.game.rom)), set().union(*actions)
            self.traits = replace(
                self.traits,
                game=config.game.name,
                action_names=tuple("+".join(held) or "nothing" for held in actions),
                keys=tuple(tuple(key_of.get(button, button) for button in held) for held in actions),
                buttons=tuple((key, button) for button, key in key_of.items() if button in used),
            )
        self.action_names = self.traits.action_names
        self.metadata = self.metadata | rate_metadata(frame_rate / self.frame_skip)
        self._window = Window(config.game.name, frame_rate / self.frame_skip)

    @cached_property
    def _origin(self) -> Origin:
        return self._config.origin() | {"layout": (Moment._fields, SessionState._fields)}

    def _pack(self, moments: list[Moment]) -> Snapshot:
        return Snapshot(self._origin, [np.fromiter(moments, object, len(moments))])

    def _unpack(self, state: Snapshot, indices: Any = None) -> tuple[np.ndarray, Any]:
        """A snapshot's moments, and an index of the games that they are for."""
        (moments,), rows = unpack(state, self._origin, indices, len(self._open_sessions()))
        if self._config.record:
            raise InvalidInput("a .bk2 recording cannot jump to a snapshot; restore in an environment with no record=")
        return moments, rows

    def _open_sessions(self) -> list[Any]:
        if not self._sessions:
            raise ClosedEnvironmentError("this environment is closed; make a new one")
        return self._sessions

    def close_extras(self, **kwargs: Any) -> None:
        while self._sessions:
            self._sessions.pop().close()
        if hasattr(self, "_window"):
            self._window.close()
