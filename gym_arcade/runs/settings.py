"""Everything that decides a run, apart from its seed."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from gym_arcade.agents.fields import Amount, Checked, Count, Number, Role, Size, Text, checked
from gym_arcade.agents.making import traits_for
from gym_arcade.agents.modules import import_users
from gym_arcade.agents.settings import KINDS, AgentSettings
from gym_arcade.agents.wrapping import Wrappers, as_text
from gym_arcade.errors import InvalidInput, MissingExtra
from gym_arcade.files import absolute
from gym_arcade.registration import is_ours, qualified
from gym_arcade.runs.scripts import load_script
from gym_arcade.traits import Traits

# Arguments of the functions that make environments, which a run fills in itself.
RESERVED_KEYWORDS = {"id", "env_id", "n_envs", "num_envs", "autoreset_mode", "vectorization_mode", "vector_kwargs"}
# Keywords that make an environment run a program or a script, or write files.
FILE_KEYWORDS = ("file_name", "game", "record")
GROUPS = ("agent", "selection", "env_kwargs")
MAX_NESTING = 20


@dataclass(frozen=True)
class Selection(Checked):
    """How a run finds its best agent: by greedy evaluations, on seeds kept for this."""

    every: Count = 100_000
    """Steps between evaluations."""
    games: Size = 32
    """Episodes in each."""
    cap: Count | None = None
    """Their cap, if not the run's. Many short episodes show rare deaths sooner than a few long ones."""
    target: Annotated[Number | None, Role.LIMIT] = None
    """Stop when their mean reaches this."""


@dataclass(frozen=True)
class Settings(Checked):
    name: Text
    env: Text
    """An environment id, ours or not."""
    agent: AgentSettings
    steps: Annotated[Count, Role.LIMIT]
    """Stop after this many steps, over all copies of the game."""
    seconds: Annotated[Amount | None, Role.LIMIT] = None
    """Or after this much time in training and its evaluations. The result then depends on the machine's speed."""
    episodes: Annotated[Count | None, Role.LIMIT] = None
    """Or after this many episodes."""
    cap: Count | None = None
    """Where scored episodes are cut off: points in Flappy Bird, steps elsewhere. By default, the game's own."""
    env_kwargs: dict[str, Any] = field(default_factory=dict)
    selection: Selection = Selection()
    keep_replay: Annotated[bool, Role.LOCAL] = False
    """Keep the replay buffer after the run has finished."""
    score_key: Text | None = None
    """The key of info that holds an episode's score. By default, the game's own score, or else the return."""
    wrappers: tuple[Text, ...] = ()
    """Gymnasium wrappers, innermost first, such as my_module:Shaped "FrameStack(4)" "Rewind(steps=40)"."""
    init_from: Text | None = None
    """Start from the weights of this run's or baseline's best agent, which must have the same network."""
    script: Annotated[Text | None, Role.LOCAL] = None
    """The user's script, where the environment or the learner comes from one."""

    def __post_init__(self) -> None:
        if not isinstance(self.wrappers, list | tuple):
            raise InvalidInput(f"wrappers must be a list, not {self.wrappers!r:.80}")
        object.__setattr__(self, "wrappers", [*map(as_text, self.wrappers)])
        object.__setattr__(self, "init_from", _plain(self.init_from))
        super().__post_init__()
        if reserved := RESERVED_KEYWORDS & self.env_kwargs.keys():
            raise InvalidInput(f"a run sets the keyword {min(reserved)} itself; leave it out of env_kwargs")
        if _is_deeper(self.env_kwargs, MAX_NESTING):
            raise InvalidInput(f"env_kwargs may be nested {MAX_NESTING} deep at most")
        keywords = {name: _plain(value) for name, value in self.env_kwargs.items()}
        object.__setattr__(self, "env_kwargs", keywords)
        try:
            json.dumps(keywords)
        except TypeError as error:
            raise InvalidInput(f"a run stores env_kwargs as JSON ({error}); register an id that sets it") from None

    def traits(self) -> Traits:
        """The game's, with the score that these settings name, if they name one."""
        traits = traits_for(self.env, self.env_kwargs, Wrappers(self.wrappers))
        if self.score_key in (None, traits.score_key):
            return traits
        return replace(traits, score_key=self.score_key, score_unit=f"info[{self.score_key!r}]")

    def located(self) -> "Settings":
        """With absolute paths, so that the run opens from any folder. A game may be a name, which stays as it is."""
        files = {name: value for name in FILE_KEYWORDS if isinstance(value := self.env_kwargs.get(name), str)}
        paths = {
            name: str(absolute(value))
            for name, value in files.items()
            if value.strip() and not Path(value).is_absolute()
        }
        if "game" in paths and not os.path.isfile(Path(paths["game"], "data.json")):  # noqa: PTH113 (Path's can raise)
            del paths["game"]
        start = self.init_from
        if start and not Path(start).is_absolute() and os.path.isfile(Path(start, "run.json")):  # noqa: PTH113
            start = str(absolute(start))
        return replace(self, env_kwargs=self.env_kwargs | paths, init_from=start)

    def on(self, env: str, env_kwargs: dict[str, Any] | None = None) -> "Settings":
        """These settings for an environment and more keywords, without what was made for another environment."""
        keywords = env_kwargs or {}
        if qualified(env) == qualified(self.env):
            return replace(self, env_kwargs=self.env_kwargs | keywords)
        moved, traits = replace(self, env=env, env_kwargs=keywords), traits_for(env, keywords)
        same_game = traits.score_key and not traits.costs_process and _is_game(self.env, traits.game)
        if not (same_game and is_ours(env)):  # Rewind needs snapshots.
            moved = replace(moved, wrappers=tuple(each for each in self.wrappers if each.split("(")[0] != "Rewind"))
        if same_game:
            return moved
        selection = Selection(self.selection.every, min(self.selection.games, Selection.games))
        return replace(moved, agent=self.agent.moved_to(traits), cap=None, score_key=None, selection=selection)

    def changed(self, values: dict[str, Any]) -> "Settings":
        """With other values for some settings, by their dotted names."""
        groups: dict[str, dict[str, Any]] = {group: {} for group in ("", *GROUPS)}
        for name, value in values.items():
            group, _, inner = name.partition(".") if "." in name else ("", "", name)
            groups[group][inner] = value
        moved = self.on(checked("env", values.get("env", self.env), Text), groups["env_kwargs"])
        parts = {group: replace(getattr(moved, group), **groups[group]) for group in ("agent", "selection")}
        return replace(moved, **groups[""], **parts)

    def flat(self) -> dict[str, Any]:
        """Each setting under its dotted name."""
        flat = self.to_json()
        for group in GROUPS:
            flat |= {f"{group}.{name}": value for name, value in flat.pop(group).items()}
        return flat

    def compared(self) -> dict[str, Any]:
        """The settings that bear on a run's result, in a form that is equal for runs that are alike."""
        local = self.names_with(Role.LOCAL) | {"env_kwargs.num_threads"}
        flat = json.loads(json.dumps(self.located().flat())) | {"env": qualified(self.env)}
        return {name: value for name, value in flat.items() if name not in local}

    def differences(self, wanted: "Settings") -> list[str]:
        """The names of the settings in which `wanted` would make another run than these stored ones."""
        stored, asked = self.compared(), wanted.compared()
        left_open = {name for name in wanted.names_with(Role.FROM_GAME) if asked[name] is None}
        return sorted(name for name in {*stored, *asked} - left_open if stored.get(name, ...) != asked.get(name, ...))

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"agent": self.agent.to_json()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Settings":
        """This imports nothing. Call `load_code` before making the environment or the learner."""
        agent = dict(stored["agent"])
        kind = checked("kind", agent.pop("kind"), Text)
        if kind not in KINDS and ":" not in kind:
            raise InvalidInput(f"there is no kind of agent called {kind!r}")
        parts: dict[str, Any] = {"selection": Selection(**stored["selection"])}
        parts["agent"] = KINDS[kind](**agent) if kind in KINDS else UnloadedSettings(stored["agent"])
        return cls(**stored | parts)

    def load_code(self) -> "Settings":
        """Run the script, and import the package, that these settings come from. They must be trusted."""
        if self.script and Path(self.script).is_file():
            load_script(Path(self.script))
        if not isinstance(self.agent, UnloadedSettings):
            return self
        kind = self.agent.stored["kind"]
        try:
            import_users(kind.partition(":")[0])
        except ModuleNotFoundError as error:
            raise InvalidInput(f"this run's learner needs {error.name}; install it, or add it to PYTHONPATH") from None
        if kind not in KINDS:
            raise InvalidInput(f"this run's learner has the settings {kind}, which are not defined; define them first")
        return self.from_json(self.to_json())


@dataclass(frozen=True)
class UnloadedSettings(AgentSettings):
    """Stands in for another package's settings until that is trusted, so that a report can still show them."""

    stored: dict[str, Any]

    def to_json(self) -> dict[str, Any]:
        return dict(self.stored)


def _is_game(env_id: str, game: str | None) -> bool:
    """Another package's id is not asked, since that would run code which the user has not named."""
    with suppress(MissingExtra):
        return is_ours(env_id) and traits_for(env_id, {}).game == game
    return False


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, Path) else value


def _is_deeper(value: Any, levels: int) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return any(levels == 0 or _is_deeper(part, levels - 1) for part in parts)
