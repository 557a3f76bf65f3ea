"""The learners, as a run uses them."""

import shutil
from dataclasses import dataclass, replace
from typing import Annotated

import gymnasium
import numpy as np
import pytest
import sb3_contrib
import torch
from gymnasium import spaces

from gym_arcade.agents import device, make_vec_env
from gym_arcade.agents.flappy import evolution
from gym_arcade.agents.learner import Spaces, Task, learner_class
from gym_arcade.agents.making import make_vector
from gym_arcade.agents.sb3 import base
from gym_arcade.agents.settings import DQNSettings, Part, PPOSettings, QRDQNSettings
from gym_arcade.errors import ArcadeError, InvalidInput
from gym_arcade.runs import Training, files, load_agent
from tests.agents.dqn.toys import image
from tests.runs.small import AGENTS, FORMAT_1, small, stop_at

NETWORKS = ["ppo", "dqn", "qrdqn"]
FLAPPY = "FlappyBirdFeatures-v0"


def changed(kind, **changes):
    return replace(AGENTS[kind][0], **changes)


def to_train(settings, env=FLAPPY, steps=200, score_key=None):
    return learner_class(settings).for_training(settings, Task(env, {}, 1, steps, score_key=score_key))


def to_play(settings, observations=None):
    return learner_class(settings).for_playing(settings, Spaces(observations or spaces.Discrete(3), spaces.Discrete(2)))


def held(model):
    return model.replay_buffer.size() * model.n_envs


@pytest.mark.parametrize("kind", ["dqn", "qrdqn"])
@pytest.mark.parametrize(("buffer_size", "full"), [(2000, 640), (400, 400)])
def test_a_finished_run_refills_its_replay_before_it_learns_again(kind, buffer_size, full, tmp_path):
    settings = small(kind, agent=changed(kind, buffer_size=buffer_size))
    first = Training(settings, 1, tmp_path)
    ended, before = first.run(), first.agent.model
    weights, seen = first.agent.learner.weights(), []

    def stop_halfway(run):
        if held(run.agent.model) >= 200:
            run.stop()

    stopped = Training.resume(tmp_path, replace(settings, steps=800))
    progress, model = stopped.run(stop_halfway), stopped.agent.model
    assert (progress.steps, progress.episodes, progress.finished, held(model)) == (640, ended.episodes, False, 200)
    assert (model._n_updates, model._episode_num) == (before._n_updates, before._episode_num)
    assert model.exploration_rate == before.exploration_rate
    np.testing.assert_equal(stopped.agent.learner.weights(), weights)

    resumed = Training.resume(tmp_path)
    assert resumed.run(lambda run: run.steps == 640 and seen.append(held(run.agent.model))).steps == 800
    assert sorted(set(seen)) == list(range(204, full + 1, 4))
    assert resumed.agent.model._n_updates - before._n_updates in (7, 8)  # The step that stops a run earns none.


def rate_of(run):
    return run.agent.model.policy.optimizer.param_groups[0]["lr"]


@pytest.mark.parametrize(("kind", "updates_per_step"), [("ppo", 1 / 32), ("dqn", 0.05), ("qrdqn", 0.05)])
def test_a_fallen_learning_rate_climbs_back_gradually(kind, updates_per_step, tmp_path):
    settings = small(kind, agent=changed(kind, learning_rate=0.01, final_learning_rate=0))
    first = Training(settings, 1, tmp_path)
    first.run()
    Training.resume(tmp_path, replace(settings, steps=10**6)).run(stop_at(960))
    resumed = Training.resume(tmp_path)
    resumed.run(stop_at(1284))
    climbed = 0.01 * 640 * updates_per_step / 1000
    assert rate_of(resumed) == pytest.approx(rate_of(first) + climbed, rel=0.1)


def test_an_interruption_leaves_a_falling_learning_rate_on_its_schedule(tmp_path):
    agent = changed("dqn", learning_rate=0.01, final_learning_rate=0)
    Training(small("dqn", agent=agent), 1, tmp_path).run(stop_at(100))
    resumed = Training.resume(tmp_path)
    resumed.run(stop_at(324))
    assert rate_of(resumed) == pytest.approx(0.005)


@pytest.mark.parametrize("kind", NETWORKS)
def test_a_resume_restores_torchs_random_state(kind, tmp_path, monkeypatch):
    Training(small(kind), 1, tmp_path).run(lambda run: (torch.rand(1), stop_at(100)(run)))
    saved = files.read_arrays(tmp_path / "checkpoint.safetensors")[0]["training.torch_random"]
    found = []
    monkeypatch.setattr(base.SB3Learner, "train", lambda *_: found.append(torch.get_rng_state().numpy()))
    Training.resume(tmp_path).run()
    np.testing.assert_array_equal(found, [saved])


@pytest.mark.parametrize("kind", NETWORKS)
def test_an_agent_loaded_to_play_has_no_buffer_and_can_still_learn(kind, tmp_path):
    huge = changed(kind, n_steps=2**20) if kind == "ppo" else changed(kind, buffer_size=10**14)
    model = to_play(huge, spaces.Box(0, 1, (100_000,))).model
    assert model.rollout_buffer.observations.size == 0 if kind == "ppo" else model.replay_buffer is None

    model = load_agent(shutil.copytree(FORMAT_1 / kind, tmp_path / kind)).model
    weights = model.policy.parameters_to_vector()
    model.set_env(make_vec_env(FLAPPY))
    assert (model.learn(128).policy.parameters_to_vector() != weights).any()


def test_sb3_contrib_opens_a_saved_qrdqn(tmp_path):
    model = load_agent(FORMAT_1 / "qrdqn").model
    model.save(tmp_path / "model")
    opened = sb3_contrib.QRDQN.load(tmp_path / "model")
    assert (opened.policy.parameters_to_vector() == model.policy.parameters_to_vector()).all()


def test_qrdqn_explores_as_dqn_does():
    model = to_play(changed("qrdqn", exploration_probabilities=(0, 1))).model
    model.quantile_net.quantile_net[-1].bias.data[0::2] = 100
    model.exploration_rate = 0.25
    assert model.predict(np.zeros(4000, int))[0].mean() == pytest.approx(0.25, abs=0.04)


@pytest.mark.parametrize(
    ("kind", "changes", "cause"),
    [
        ("dqn", {"buffer_size": 10**14}, "lower buffer_size"),
        ("qrdqn", {"buffer_size": 10**14}, "lower buffer_size"),
        ("dqn", {"net_arch": (2048,) * 256}, "smaller layers"),
        ("dqn", {"dueling": True, "head_arch": (2048,) * 256}, "smaller layers"),
        ("ppo", {"n_steps": 2**20, "n_envs": 2**10}, "lower n_steps"),
        ("evolution", {"population": 100_000, "hidden": 256}, "lower population"),
    ],
)
def test_settings_that_cannot_fit_are_refused(kind, changes, cause, tmp_path, monkeypatch):
    for module in (device, evolution):
        monkeypatch.setattr(module, "total_memory", lambda: 10**9)
    with pytest.raises(InvalidInput, match=cause):
        Training(small(kind, agent=changed(kind, **changes)), 1, tmp_path / "run").run()
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("allocate", [torch.empty, np.empty])
def test_lack_of_memory_is_called_that(allocate, tmp_path, monkeypatch):
    with pytest.raises(ArcadeError, match=r"^out of memory"):
        Training(small("ppo"), 1, tmp_path).run(lambda run: allocate(2**58))
    monkeypatch.setattr(torch.nn.Linear, "reset_parameters", lambda layer: allocate(2**58))
    with pytest.raises(ArcadeError, match=r"^out of memory"):
        load_agent(FORMAT_1 / "dqn")


@pytest.mark.parametrize("kind", ["ppo", "qrdqn"])
def test_a_network_that_diverges_does_not_replace_a_sound_one(kind, tmp_path):
    Training(small(kind), 1, tmp_path).run(stop_at(100))
    sound = {path: path.read_bytes() for path in tmp_path.glob("*.safetensors")}

    def poison(run):
        for weights in run.agent.model.policy.parameters():
            weights.data[:] = torch.nan

    with pytest.raises(ArcadeError, match="diverged"):
        Training.resume(tmp_path).run(poison)
    assert len(sound) == 3 and sound == {path: path.read_bytes() for path in sound}


@pytest.mark.parametrize(
    ("settings", "observations", "chosen"),
    [
        (PPOSettings(), None, "cpu"),
        (DQNSettings(net_arch=(256, 256)), None, "cpu"),
        (QRDQNSettings(net_arch=(512,)), None, "cuda"),
        (DQNSettings(head_arch=(512,)), None, "cuda"),
        (PPOSettings(), image(36, 36, 3), "cuda"),
        (DQNSettings(), image(4, 84, 84), "cuda"),
        (DQNSettings(pool=(3, 6)), image(4, 84, 84), "cpu"),
        (DQNSettings(device="cpu"), image(4, 84, 84), "cpu"),
    ],
)
def test_auto_gives_a_gpu_only_to_a_large_network(settings, observations, chosen, monkeypatch):
    """With a pretended GPU: the model that it is chosen for is never built."""
    monkeypatch.setattr(learner_class(settings), "_setup_model", lambda learner: None)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (10**10, 10**10))
    for available in (True, False):
        monkeypatch.setattr(torch.cuda, "is_available", lambda available=available: available)
        assert to_play(settings, observations).model.device.type == (chosen if available else "cpu")


@pytest.mark.parametrize("name", ["cuda:99", "gpu", "meta", ""])
@pytest.mark.parametrize("build", [to_play, to_train])
def test_a_device_that_is_not_there_is_refused(name, build):
    with pytest.raises(ArcadeError, match=rf"^torch cannot use the device '{name}' \(.*\); choose cpu or auto$"):
        build(changed("dqn", device=name))


def test_a_subclass_adds_a_setting_with_one_field():
    @dataclass(frozen=True)
    class Mine(DQNSettings):
        train_freq: int = 8
        exploration_fraction: float = 0.5
        activation_fn: Annotated[str, Part.POLICY] = "GELU"

    learner = to_train(Mine(n_envs=4, buffer_size=100, exploration_final_eps=0), steps=160)
    learner.train(lambda steps, scores: steps < 40)
    assert (learner.model.train_freq.frequency, learner.model.exploration_rate) == (8, 0.5)
    assert isinstance(learner.model.q_net.q_net[1], torch.nn.GELU)


@pytest.mark.parametrize("kind", AGENTS)
def test_a_field_that_nothing_takes_is_an_error(kind):
    @dataclass(frozen=True)
    class Mine(type(AGENTS[kind][0])):
        curiosity: float = 0.1

    with pytest.raises(InvalidInput, match="curiosity"):
        to_train(Mine())


@pytest.mark.parametrize(
    ("switch", "change"),
    [
        ({"prioritized": False}, {"priority_alpha": 0.9}),
        ({"n_heads": 1}, {"mask_probability": 0.9}),
        ({"exploration_decay": 0.9}, {"exploration_steps": 9}),
    ],
)
def test_a_change_that_would_do_nothing_is_refused_but_a_switch_may_be_turned_off(switch, change):
    baseline = DQNSettings(prioritized=True, priority_alpha=0.1, n_heads=2, mask_probability=0.1, exploration_steps=1)
    replace(baseline, **switch).require_used(baseline)
    replace(baseline, **change).require_used(baseline)
    with pytest.raises(InvalidInput, match=f"{min(change)} has no effect while {min(switch)} is"):
        replace(baseline, **switch, **change).require_used(baseline)


def test_each_of_dqns_settings_reaches_the_model():
    own = {"double": True, "n_heads": 2, "mask_probability": 0.3, "priority_alpha": 0.1, "tau": 0.2, "loss": "mse"}
    cnn = {"channels": (3,), "kernels": (2,), "strides": (1,), "features_dim": 7, "pool": (2, 2)}
    model = to_play(DQNSettings(**own, **cnn, optimizer="RMSprop", head_arch=(5,)), image(2, 8, 8)).model
    assert {name: getattr(model, name) for name in own} == own
    assert isinstance(model.policy.optimizer, torch.optim.RMSprop) and model.q_net.head_arch == [5]
    assert model.q_net.features_extractor.linear[0].weight.shape == (7, 3 * 3 * 3)


class Sparse(gymnasium.Env):
    """Four steps worth 1 each. The first two say that the points are 10 and then 20, and the last says "score"."""

    observation_space, action_space = spaces.Discrete(2), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.steps, self.episodes = 0, getattr(self, "episodes", 0) + 1
        return 0, {}

    def step(self, action):
        self.steps += 1
        info = [{"points": 10}, {"points": 20}, {"word": "x"}, {"score": 7}][self.steps - 1]
        return 0, 1.0, self.steps == 4, False, info | ({"once": 1} if self.episodes == 1 else {})


@pytest.fixture
def sparse():
    gymnasium.register("Sparse-v0", Sparse)
    yield "Sparse-v0"
    del gymnasium.registry["Sparse-v0"]


@pytest.mark.parametrize("kind", NETWORKS)
@pytest.mark.parametrize(("key", "score"), [(None, 4), ("points", 20), ("score", 7)])
def test_the_score_is_the_return_or_the_latest_value_of_the_key(kind, key, score, sparse):
    scores = []
    to_train(changed(kind), sparse, 64, key).train(lambda steps, ended: not scores.extend(ended))
    assert scores == [score] * 16


@pytest.mark.parametrize("kind", NETWORKS)
def test_an_environment_may_give_more_copies_than_were_asked_for(kind, sparse, monkeypatch):
    monkeypatch.setattr(base, "make_vector", lambda env_id, count, *rest: make_vector(env_id, 3 * count, *rest))
    reports = []
    to_train(changed(kind), sparse, 192, "points").train(lambda *report: not reports.append(report))
    assert reports == [(12 * step, [] if step % 4 else [20] * 12) for step in range(1, 17)]


@pytest.mark.parametrize("key", ["missing", "word", "once"])
def test_an_episode_that_never_gives_the_key_is_an_error(key, sparse):
    with pytest.raises(InvalidInput, match=rf"no number as info\['{key}'\]"):
        to_train(changed("dqn"), sparse, 64, key).train(lambda steps, ended: True)


@pytest.mark.parametrize("kind", ["qtable", "evolution"])
def test_flappys_own_learners_count_only_its_score(kind):
    assert to_train(changed(kind), score_key="score").steps == 0
    with pytest.raises(InvalidInput, match="only by"):
        to_train(changed(kind), score_key="lives")
