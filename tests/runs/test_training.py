import errno
import json
import shlex
import tempfile
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from gym_arcade.agents import DQN, make_vec_env
from gym_arcade.agents.settings import PPOSettings
from gym_arcade.engine import views
from gym_arcade.errors import ArcadeError, InvalidInput
from gym_arcade.runs import RunFolder, Selection, Training, checkpoint, evaluate, files, load_agent
from tests.runs.small import AGENTS, small, stop_at

OBSERVATIONS = np.random.default_rng(0).uniform(-1, 1, (40, 6)).astype(np.float32)


@pytest.mark.parametrize("kind", AGENTS)
def test_every_kind_leaves_the_same_folder_and_loads_as_it_was(kind, tmp_path):
    run = Training(small(kind), 3, tmp_path)
    progress = run.run()
    assert progress.finished and progress.steps >= run.settings.steps
    names = {path.name for path in tmp_path.iterdir()} - {".lock"}
    assert names == {
        "run.json",
        "curve.csv",
        "tensorboard",
        *(f"{n}.safetensors" for n in ("best", "last", "checkpoint")),
    }
    record = RunFolder(tmp_path).read()
    assert (record.settings, record.seed, record.progress) == (run.settings, 3, progress)
    assert record.versions["gymnasium"] == gymnasium.__version__
    assert RunFolder(tmp_path).curve() == run.curve
    assert not any("replay" in name for name in files.read_arrays(tmp_path / "checkpoint.safetensors")[0])
    agent = load_agent(tmp_path, "last")
    assert np.array_equal(agent.learner.action_values(OBSERVATIONS), run.agent.learner.action_values(OBSERVATIONS))
    actions = agent.predict(OBSERVATIONS)[0]
    assert np.array_equal(actions, agent.learner.act(OBSERVATIONS))
    assert agent.predict(OBSERVATIONS[0])[0].shape == () and agent.predict(OBSERVATIONS[0])[0] == actions[0]
    assert (agent.model is None) == (kind in ("qtable", "evolution"))


@pytest.mark.parametrize("kind", AGENTS)
def test_a_resume_starts_from_all_that_was_saved(kind, tmp_path):
    first = Training(small(kind), 1, tmp_path)
    stopped = first.run(stop_at(first.settings.steps // 2))
    assert not stopped.finished
    learner = first.agent.learner
    saved = learner.weights() | learner.training_state(with_replay=True)
    restored = {}

    second = Training.resume(tmp_path)
    with pytest.MonkeyPatch.context() as patch:
        train = type(learner).train

        def look_then_train(self, report):
            restored.update(
                {name: array.copy() for name, array in (self.weights() | self.training_state(True)).items()}
            )
            train(self, report)

        patch.setattr(type(learner), "train", look_then_train)
        finished = second.run()
    np.testing.assert_equal({name: restored[name] for name in saved}, saved)
    assert finished.finished and finished.leg == 1 and finished.seconds > stopped.seconds
    assert second.curve[: len(first.curve)] == first.curve
    assert [point.steps for point in second.curve] == sorted(point.steps for point in second.curve)


@pytest.mark.parametrize("kind", ["qtable", "evolution"])
def test_an_interrupted_run_without_torch_ends_as_an_unbroken_one(kind, tmp_path):
    whole = Training(small(kind), 1, tmp_path / "whole")
    whole.run()
    Training(small(kind), 1, tmp_path / "broken").run(stop_at(1000))
    resumed = Training.resume(tmp_path / "broken")
    resumed.run()
    np.testing.assert_equal(resumed.agent.learner.weights(), whole.agent.learner.weights())


def test_a_full_disk_loses_only_what_came_after_the_last_checkpoint(tmp_path, monkeypatch):
    def fill_up(arrays, path, metadata):
        path.write_bytes(b"half a file")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(checkpoint, "SECONDS", 0)
    monkeypatch.setattr(checkpoint, "PATIENCE", 0)
    with monkeypatch.context() as disk, pytest.raises(ArcadeError, match="No space left"):
        Training(small("dqn"), 1, tmp_path).run(
            lambda run: run.steps == 100 and disk.setattr(files, "save_file", fill_up)
        )
    assert not list(tmp_path.glob("*partial*"))
    resumed = Training.resume(tmp_path)
    assert resumed.run(stop_at(0)).steps == 104
    assert resumed.agent.model.replay_buffer.size() >= 24


def test_the_best_agent_is_the_one_with_the_best_trial(tmp_path):
    run = Training(small("qtable", cap=300, steps=3_000_000), 1, tmp_path)
    run.run()
    trials = [point for point in run.curve if point.greedy_score is not None]
    best = max(reversed(trials), key=lambda point: point.greedy_score)
    assert files.read_arrays(tmp_path / "best.safetensors")[1]["steps"] == best.steps


def test_a_run_stopped_before_any_trial_still_has_an_agent(tmp_path):
    Training(small("ppo"), 1, tmp_path).run(stop_at(0))
    assert len(evaluate(load_agent(tmp_path), 2).scores) == 2
    assert Training.resume(tmp_path).run().finished


def test_limits_and_the_target_end_a_run_and_only_a_higher_limit_reopens_it(tmp_path):
    assert Training(small("ppo", episodes=5, steps=10**6), 1, tmp_path / "episodes").run().episodes in range(5, 9)
    assert Training(small("ppo", seconds=0.0), 1, tmp_path / "seconds").run().steps == 4
    assert Training(small("ppo", selection=Selection(64, 2, target=0.0)), 1, tmp_path / "target").run().steps == 64
    with pytest.raises(InvalidInput, match="has finished"):
        Training.resume(tmp_path / "seconds").run()
    assert Training.resume(tmp_path / "seconds", small("ppo")).run().steps == 640


def test_replay_is_kept_on_request(tmp_path):
    Training(small("dqn", keep_replay=True), 1, tmp_path).run()
    assert any("replay" in name for name in files.read_arrays(tmp_path / "checkpoint.safetensors")[0])


def test_training_overwrites_nothing_and_shares_no_folder(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InvalidInput, match="in use"):
        Training(small("qtable"), 1, tmp_path).run()
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]

    def intrude(run):
        with pytest.raises(InvalidInput, match="another process"):
            Training.resume(tmp_path / "run").run()
        run.stop()

    Training(small("qtable"), 1, tmp_path / "run").run(intrude)


def test_refused_settings_leave_no_folder(tmp_path):
    for settings in (small("qtable", env="CartPole-v1"), small("evolution", env_kwargs={"frame_skip": 2})):
        with pytest.raises(InvalidInput, match="only"):
            Training(settings, 1, tmp_path / "run").run()
    with pytest.raises(InvalidInput, match="Discrete"):
        Training(small("qrdqn", env="Pendulum-v1"), 1, tmp_path / "run").run()
    assert not (tmp_path / "run").exists()


def test_models_leave_no_log_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    DQN("MlpPolicy", "CartPole-v1", buffer_size=10).learn(2)
    model = load_agent("flappy-ppo").model
    model.set_env(make_vec_env("FlappyBirdFeatures-v0"))
    model.learn(0)
    assert not list(tmp_path.glob("SB3*"))


def test_training_trials_and_scores_of_two_runs_share_no_seed(tmp_path, monkeypatch):
    groups, seed_games = [], views.GameVectorEnv._seed
    monkeypatch.setattr(views.GameVectorEnv, "_seed", lambda *args: groups.append(tuple(args[2])) or seed_games(*args))
    for seed in (1, 2):
        Training(small("ppo"), seed, tmp_path / str(seed)).run(stop_at(320))
        Training.resume(tmp_path / str(seed)).run()
        evaluate(load_agent(tmp_path / str(seed)), 10)
    seeds = [seed for group in set(groups) for seed in group]
    assert len(set(seeds)) == len(seeds) == 2 * (4 + 4 + 3) + 10


@pytest.mark.parametrize(
    ("kind", "env"),
    [
        ("ppo", "Pendulum-v1"),
        ("dqn", "FrozenLake-v1"),
        ("dqn", "FlappyBirdPixels-v0"),
        ("ppo", "CartPole-v1"),
        ("pqn", "FrozenLake-v1"),
        ("pqn", "FlappyBirdPixels-v0"),
    ],
)
def test_other_environments_train_and_load(kind, env, tmp_path):
    Training(small(kind, env=env, steps=100), 1, tmp_path).run()
    json.loads((tmp_path / "run.json").read_text(), parse_constant=pytest.fail)
    assert len(evaluate(load_agent(tmp_path), 5).scores) == 5


def test_notes_when_the_trailing_mean_first_reaches_the_threshold(tmp_path, monkeypatch):
    monkeypatch.setattr(gymnasium.spec("CartPole-v1"), "reward_threshold", 5)
    settings = replace(small("ppo", env="CartPole-v1", steps=10**6, episodes=120), agent=PPOSettings(n_steps=1024))
    assert Training(settings, 1, tmp_path).run().solved_at_episode == 100


def test_tensorboard_reads_the_curve(tmp_path):
    run = Training(small("qtable"), 1, tmp_path)
    run.run()
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("greedy_score")
    trials = [(point.steps, point.greedy_score) for point in run.curve if point.greedy_score is not None]
    assert [(event.step, pytest.approx(event.value)) for event in events] == trials


def test_the_command_that_resumes_survives_a_shell(tmp_path):
    folder = tmp_path / "it's my $run"
    Training(small("qtable"), 1, folder).run(stop_at(1))
    with pytest.raises(InvalidInput) as refusal:
        Training(small("qtable"), 1, folder).run()
    assert shlex.split(str(refusal.value).partition("go on with: ")[2])[2:] == ["--resume", str(folder)]
