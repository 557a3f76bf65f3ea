"""The commands train and score a build with many agents. This virtual environment has no torch, so PPO is stood in."""

import json

import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from gym_arcade.agents.learner import Learner, Spaces
from gym_arcade.agents.making import make_vector
from gym_arcade.agents.settings import PPOSettings
from gym_arcade.cli import main
from tests.unity.stand_ins import MLAGENTS_PLAYER, Build

pytest.importorskip("mlagents_envs", reason="mlagents-envs has a virtual environment of its own")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:mlagents_envs")

LENGTHS = [3, 4, 7]  # Each step pays 1, so these are the agents' returns.


class Idle(Learner):
    """Asks for its environments as the SB3 learners do, and always takes action 0."""

    def __init__(self, spaces, envs=None):
        self.spaces, self.envs, self.steps = spaces, envs, 0

    @classmethod
    def for_training(cls, settings, task):
        envs = make_vector(task.env_id, settings.n_envs, AutoresetMode.SAME_STEP, **task.env_kwargs)
        return cls(Spaces(envs.single_observation_space, envs.single_action_space), envs)

    @classmethod
    def for_playing(cls, settings, spaces):
        return cls(spaces)

    def train(self, report):
        observations, _ = self.envs.reset()
        while report(self.steps, []):
            observations = self.envs.step(self.act(observations))[0]
            self.steps += self.envs.num_envs

    def action_values(self, observations):
        return np.zeros((len(observations), self.spaces.action.n))

    def weights(self):
        return {"steps": np.array([self.steps])}

    def load_weights(self, weights):
        self.steps = int(weights["steps"][0])

    def close(self):
        self.envs.close()


@pytest.mark.parametrize("options", [{}, {"apart": True, "new_ids": True, "absent": 2}], ids=["steady", "respawning"])
def test_a_build_is_trained_scored_and_opened_again(tmp_path, monkeypatch, capsys, options):
    def command(*args):
        main([*map(str, args), "--json"])
        return json.loads(capsys.readouterr().out)

    monkeypatch.setattr(PPOSettings, "learner", Idle)
    build, run = Build(tmp_path, MLAGENTS_PLAYER, "Walker.x86_64", lengths=LENGTHS, **options), tmp_path / "run"
    where = "--env", "MLAgents-v0", "--env-kwargs", f"file_name={build.path}", "--out", run
    trained = command("train", "flappy-ppo", *where, "--steps", 30, "--selection.games", 2, "--eval-episodes", 4)
    assert (trained["steps"], trained["score"]["scores"]) == (30, [3, 4, 7, 3])
    score = command("eval", run, "--episodes", 5)
    assert (score["scores"], score["score_unit"], score["cut_off"]) == ([3, 4, 7, 3, 4], "return", 0)
    assert command("train", "--resume", run, "--steps", 60, "--eval-episodes", 0)["steps"] == 60
    assert not build.survivors()
