"""Everything that decides a run, apart from its seed."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from gym_arcade.agents.fields import Amount, Checked, Count, Size
from gym_arcade.agents.settings import KINDS, AgentSettings, ReplaySettings
from gym_arcade.engine import checks
from gym_arcade.errors import InvalidInput
from gym_arcade.registration import game_of, qualified

# Keywords that make an environment run a program or a script, or write files.
UNTRUSTED_KEYWORDS = ("file_name", "game", "record")
# Arguments of the functions that make environments, which a run fills in itself.
RESERVED_KEYWORDS = {"id", "env_id", "n_envs", "num_envs", "autoreset_mode", "vectorization_mode", "vector_kwargs"}
MAX_NESTING = 20


@dataclass(frozen=True)
class Selection(Checked):
    """How a run finds its best agent: by greedy games, on seeds kept for this."""

    every: Count = 100_000
    """Steps between trials."""
    games: Size = 32
    cap: Count | None = None
    """The cap on these games, if not the run's. Many short games show rare deaths sooner than a few long ones."""
    target: float | None = None
    """Stop when their mean reaches this."""


@dataclass(frozen=True)
class Settings(Checked):
    name: str
    env: str
    """An environment id, ours or not."""
    agent: AgentSettings
    steps: Count
    """Stop after this many steps, over all games."""
    seconds: Amount | None = None
    """Or after this much wall time."""
    episodes: Count | None = None
    """Or after this many episodes."""
    cap: Count | None = None
    """Where scored games are cut off: points in Flappy Bird (by default 1,000), steps elsewhere (100,000)."""
    env_kwargs: dict[str, Any] = field(default_factory=dict)
    selection: Selection = Selection()
    keep_replay: bool = False
    """Keep the replay buffer after the run has finished."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if reserved := RESERVED_KEYWORDS & self.env_kwargs.keys():
            raise InvalidInput(f"a run sets the keyword {min(reserved)} itself; leave it out of env_kwargs")
        if _is_deeper(self.env_kwargs, MAX_NESTING):
            raise InvalidInput(f"env_kwargs may be nested {MAX_NESTING} deep at most")

    def on(self, env: str) -> "Settings":
        """These settings for another environment, without those that belong to the old one."""
        if qualified(env) == qualified(self.env):
            return self
        moved = replace(self, env=env, env_kwargs={})
        if game_of(env) == game_of(self.env):
            return moved
        agent = self.agent
        if isinstance(agent, ReplaySettings):
            agent = replace(agent, exploration_probabilities=None)
        return replace(moved, agent=agent, cap=None, selection=replace(self.selection, cap=None, target=None))

    def vouched(self, env: str | None, env_kwargs: dict[str, Any]) -> "Settings":
        """Stored settings with the user's own environment and keywords, safe to make an environment from.

        A stranger's run could name a module to import or a program to start, so those must come from the user.
        """
        if env is None and ":" in qualified(self.env):
            raise InvalidInput(f"this run imports a module; if you trust it, pass --env {self.env!r}")
        settings = self.on(env or self.env)
        for name in UNTRUSTED_KEYWORDS:
            if name in settings.env_kwargs and name not in env_kwargs:
                pair = f"{name}={settings.env_kwargs[name]}"
                raise InvalidInput(f"this run names outside files; if you trust them, pass --env-kwargs {pair!r}")
        return replace(settings, env_kwargs=settings.env_kwargs | env_kwargs)

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"agent": {"kind": self.agent.kind} | asdict(self.agent)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Settings":
        agent = dict(stored["agent"])
        parts: dict[str, Any] = {"agent": KINDS[checks.choice("kind", agent.pop("kind"), KINDS)](**agent)}
        parts["selection"] = Selection(**stored["selection"])
        return cls(**stored | parts)

    def flat(self) -> dict[str, Any]:
        """Each setting under its dotted name."""
        flat = self.to_json()
        for group in ("agent", "selection", "env_kwargs"):
            flat |= {f"{group}.{name}": value for name, value in flat.pop(group).items()}
        return flat


def _is_deeper(value: Any, levels: int) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return any(levels == 0 or _is_deeper(part, levels - 1) for part in parts)
