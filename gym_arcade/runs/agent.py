"""A trained agent, loaded from its run folder."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from gym_arcade.agents.learner import Learner, Spaces, learner_class
from gym_arcade.agents.making import make_single
from gym_arcade.agents.settings import AgentSettings
from gym_arcade.agents.wrapping import Wrappers
from gym_arcade.errors import InvalidInput
from gym_arcade.registration import qualified
from gym_arcade.runs.files import naming, read_arrays, reading
from gym_arcade.runs.folder import RunFolder, Which
from gym_arcade.runs.settings import Settings, UnloadedSettings
from gym_arcade.runs.spaces import require_same
from gym_arcade.runs.trust import vouched
from gym_arcade.traits import Traits


class Agent:
    """It plays `gymnasium.make(agent.env_id, **agent.env_kwargs)`, in its run's wrappers, which `playing` makes."""

    def __init__(self, learner: Learner, settings: Settings, source: Path | None = None, trusted: bool = True) -> None:
        """`source` is the file that the settings are from, for errors to name."""
        self.learner, self.settings, self.source, self._trusted = learner, settings, source, trusted
        self.env_id, self.env_kwargs = qualified(settings.env), dict(settings.env_kwargs)

    @property
    def model(self) -> Any:
        """The Stable-Baselines3 model, or None for an agent of another kind."""
        return self.learner.model

    @cached_property
    def traits(self) -> Traits:
        """Its game's, with the score that the run names, if it names one."""
        self._require_trust()
        with naming(self.source):
            return self.settings.traits()

    @cached_property
    def wrappers(self) -> Wrappers:
        self._require_trust()
        return Wrappers(self.settings.wrappers)

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[np.ndarray, Any]:
        """As SB3's: the action for one observation, or the actions for a batch."""
        shape: Any = self.learner.spaces.observation.shape
        if np.shape(observation) != shape and np.shape(observation)[1:] != shape:
            raise InvalidInput(
                f"this agent plays {self.settings.env}, whose observations have shape {shape}, "
                f"not {np.shape(observation)}"
            )
        return self.learner.predict(observation, state, episode_start, deterministic)

    def vouched(self, env: str | None = None, env_kwargs: dict[str, Any] | None = None) -> "Agent":
        """The agent in another environment, or with more keywords. What you name here needs no other trust."""
        with naming(self.source):
            if self._trusted:
                settings = self.settings.on(env or self.settings.env, env_kwargs)
            else:
                settings = vouched(self.settings, env, env_kwargs)
        return Agent(self.learner, settings, self.source if settings == self.settings else None)

    @contextmanager
    def playing(self, **keywords: Any) -> Iterator[gymnasium.Env]:
        """Make one of its environments, and close it afterwards."""
        wrappers = self.wrappers
        with ExitStack() as stack, self.learner.working():
            with naming(self.source):
                env = stack.enter_context(make_single(self.env_id, wrappers, **self.env_kwargs | keywords))
                require_same(self.learner.spaces, Spaces(env.observation_space, env.action_space), self.settings.env)
            yield env

    def start_from(self, name_or_folder: str) -> None:
        """Give a new learner the weights of another run's best agent. Nothing that this run names is started."""
        weights, own = read_arrays(RunFolder.find(name_or_folder).agent_file("best"))[0], self.learner.weights()
        theirs, ours = ({name: array.shape for name, array in arrays.items()} for arrays in (weights, own))
        if name := min((name for name in theirs | ours if theirs.get(name) != ours.get(name)), default=None):
            raise InvalidInput(
                f"{name_or_folder} has another network: its {name} is {theirs.get(name, 'absent')}, and this run's "
                f"{ours.get(name, 'absent')}; use its kind of agent, its layers and its observations"
            )
        self.learner.start_from(weights)

    def _require_trust(self) -> None:
        if not self._trusted:
            self.vouched()


def load_agent(
    name_or_folder: str | Path, which: Which = "best", *, device: str | None = None, trust: bool = False
) -> Agent:
    """Load a run's best or last agent, or the one that ships with a baseline.

    The module, script or program that a run names is run only if you trained that run, or have passed `trust`.
    """
    folder = RunFolder.find(name_or_folder)
    settings = folder.read().settings
    if trust or isinstance(settings.agent, UnloadedSettings):
        with naming(folder.record_file):
            settings = vouched(settings, trust=trust)
    # The GPU that a run was trained on may not be on this machine, but a choice of the CPU holds anywhere.
    device = device or ("cpu" if getattr(settings.agent, "device", None) == "cpu" else "auto")
    learner = load_learner(folder, which, settings.agent.on_device(device))
    return Agent(learner, settings, folder.record_file, trusted=trust)


def load_learner(folder: RunFolder, which: Which, settings: AgentSettings) -> Learner:
    record, path = folder.read(), folder.agent_file(which)
    if not path.exists() and not record.progress.finished:
        raise InvalidInput(f"there is no {path} yet; wait for the run, or resume it")
    weights, _ = read_arrays(path)
    with naming(folder.record_file):
        learner = learner_class(settings).for_playing(settings, record.spaces)
    with reading(path):
        learner.load_weights(weights)
    return learner
