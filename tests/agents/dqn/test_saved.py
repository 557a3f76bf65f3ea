"""The zips and replay files in `saved/`, which the first release wrote, open whole. They name our modules."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch as th
from stable_baselines3.common.save_util import load_from_zip_file

from gym_arcade.agents import DQN
from tests.agents.dqn.toys import image, noise

SAVED = Path(__file__).with_name("saved")
EXPECTED = json.loads((SAVED / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_a_released_model_predicts_as_it_did_and_trains_on(name):
    expected = EXPECTED[name]
    model = DQN.load(SAVED / name, noise(2, image(2, 4, 4) if "cnn" in name else None), device="cpu")
    observations = np.array(expected["observations"], model.observation_space.dtype)
    values = model.action_values(observations)
    np.testing.assert_allclose(values, expected["values"], atol=1e-5)
    assert model.predict(observations, deterministic=True)[0].tolist() == expected["actions"]

    # That release kept each of the optimizer's moments as one vector.
    saved = load_from_zip_file(SAVED / name)[1]["policy.optimizer"]["state"][0]
    states = [model.policy.optimizer.state[parameter] for parameter in model.q_net.parameters()]
    assert {state["step"].item() for state in states} == {saved.pop("step").item()}
    th.testing.assert_close({key: th.cat([state[key].flatten() for state in states]) for key in saved}, saved)

    model.load_replay_buffer(SAVED / name)
    batch = model.replay_buffer.draw(4)
    assert batch.returns.tolist() == pytest.approx(expected["drawn_returns"])
    assert batch.observations.sum().item() == pytest.approx(expected["drawn_sum"], abs=1e-4)

    updates = model._n_updates
    model.learn(16, reset_num_timesteps=False)
    assert model.num_timesteps == 56 and model._n_updates > updates
    assert (model.action_values(observations) != values).any()
