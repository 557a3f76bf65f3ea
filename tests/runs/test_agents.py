"""Loading and scoring agents, from sound folders and from damaged ones."""

import json
import shutil
from dataclasses import replace

import gymnasium
import numpy as np
import pytest

from gym_arcade.agents.flappy import evolution
from gym_arcade.errors import InvalidInput
from gym_arcade.runs import RunFolder, Training, evaluate, evaluation, load_agent
from gym_arcade.runs.folder import shipped_runs
from tests.runs.small import AGENTS, FORMAT_1, FORMAT_1_KINDS, small


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(FORMAT_1 / "ppo", tmp_path / "a run é")


def edit(run, change):
    stored = json.loads((run / "run.json").read_text())
    change(stored)
    (run / "run.json").write_text(json.dumps(stored))


@pytest.mark.parametrize("kind", FORMAT_1_KINDS)
def test_folders_of_format_1_still_play_as_they_did_and_resume(kind, tmp_path):
    run = shutil.copytree(FORMAT_1 / kind, tmp_path / kind)
    probe = json.loads((FORMAT_1 / "expected.json").read_text())
    values = load_agent(run, "last").learner.action_values(np.float32(probe["observations"]))
    np.testing.assert_allclose(values, probe[kind], atol=1e-5)
    assert Training.resume(run).run().finished


@pytest.mark.parametrize("name", shipped_runs())
def test_shipped_agents_play_their_games(name):
    agent, stored = load_agent(name), json.loads(RunFolder.find(name).score_file.read_text())
    if stored["cap_unit"] == "points":
        assert evaluate(agent, 8, cap=20).mean >= 15
    else:
        assert evaluate(agent, 8).mean >= 0.7 * stored["mean"]


def test_shipped_agents_fit_in_ten_megabytes():
    assert 0 < sum(file.stat().st_size for run in shipped_runs().values() for file in run.iterdir()) <= 10**7


@pytest.mark.parametrize(
    ("run", "keywords"),
    [
        (FORMAT_1 / "evolution", {}),
        ("flappy-qtable", {"course": "wide"}),
        ("flappy-evolve", {"course": "wide"}),
        ("flappy-qtable", {"gravity": 1.1, "flap_velocity": -10, "pipe_speed": 4.5}),
        ("flappy-evolve", {"pipe_gap": 80, "pipe_spacing": 130}),
    ],
)
def test_each_seed_plays_one_whole_episode_whatever_the_batch(run, keywords, monkeypatch):
    agent, expected = load_agent(run).vouched(None, keywords), []
    monkeypatch.setattr(evolution, "BRIEF_POINTS", 3)
    env = gymnasium.make(agent.env_id, score_limit=8, **keywords)
    for seed in range(5, 30):
        observation, ended = env.reset(seed=seed)[0], False
        while not ended:
            observation, _, terminated, truncated, info = env.step(agent.predict(observation)[0])
            ended = terminated or truncated
        expected.append(info["score"])
    assert len(set(expected)) > 1
    assert evaluate(agent, 25, 5, cap=8).scores == expected
    monkeypatch.setattr(agent.learner, "compiled_player", lambda *args: None)
    assert evaluate(agent, 25, 5, cap=8).scores == expected
    monkeypatch.setattr(evaluation, "BATCH_VALUES", 7 * 6)
    assert evaluate(agent, 25, 5, cap=8).scores == expected


def test_a_q_tables_game_goes_on_past_the_length_of_its_notes():
    assert max(evaluate(load_agent("flappy-qtable"), 3, cap=30_000).scores) == 30_000


def test_other_games_are_capped_in_steps(tmp_path):
    Training(small("ppo", env="CartPole-v1", steps=64), 1, tmp_path).run()
    result = evaluate(load_agent(tmp_path), 6, cap=3)
    assert result.scores == [3] * 6
    assert "cap 3 steps" in str(result)


def test_the_wrong_environment_is_named(run):
    with pytest.raises(InvalidInput, match=r"\(6,\).*FlappyBird-v0.*\(180,\)"):
        evaluate(load_agent(run).vouched("FlappyBird-v0"))
    with pytest.raises(InvalidInput, match=r"FlappyBirdFeatures-v0.*\(6,\)"):
        load_agent(run).predict(np.zeros(12))


@pytest.mark.parametrize("change", [{"env": "this:Game-v0"}, {"env_kwargs": {"file_name": "./virus"}}])
def test_a_strangers_folder_starts_nothing_unless_the_user_names_it_too(run, change):
    edit(run, lambda stored: stored["settings"].update(change))
    agent = load_agent(run)
    with pytest.raises(InvalidInput, match="if you trust"):
        agent.vouched()
    with pytest.raises(InvalidInput, match="if you trust"):
        evaluate(agent)
    with pytest.raises(InvalidInput, match="if you trust"):
        Training.resume(run)
    assert agent.vouched(change.get("env"), change.get("env_kwargs")).settings == agent.settings


def test_a_later_format_asks_for_an_upgrade(run):
    edit(run, lambda stored: stored.update(format=3))
    with pytest.raises(InvalidInput, match="upgrade"):
        load_agent(run)


def test_a_record_saved_by_a_windows_editor_opens(run):
    before = RunFolder(run).read()
    (run / "run.json").write_text((run / "run.json").read_text(), encoding="utf-8-sig", newline="\r\n")
    assert RunFolder(run).read() == before


@pytest.mark.parametrize("name", ["run.json", "best.safetensors"])
@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data[:-2] + b"@@"]
)
def test_a_damaged_file_is_named(run, name, damage):
    (run / name).write_bytes(damage((run / name).read_bytes()))
    with pytest.raises(InvalidInput, match=f"{name} is damaged"):
        load_agent(run)


def test_weights_of_another_agent_are_refused(run):
    shutil.copy(FORMAT_1 / "dqn" / "best.safetensors", run)
    with pytest.raises(InvalidInput, match=r"best\.safetensors is damaged"):
        load_agent(run)


def test_a_games_own_settings_stay_behind():
    agent = replace(AGENTS["dqn"][0], exploration_probabilities=(0.9, 0.1))
    flappy = small("dqn", agent=agent, env_kwargs={"course": "rush"})
    assert flappy.on("gym_arcade/FlappyBirdFeatures-v0") == flappy
    assert flappy.on("FlappyBird-v0") == replace(flappy, env="FlappyBird-v0", env_kwargs={})
    assert flappy.on("CartPole-v1") == small("dqn", env="CartPole-v1", cap=None)
    assert flappy.on("BananaUnity-v0").agent.exploration_probabilities is None
