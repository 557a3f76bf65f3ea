"""The settings that runs add to PPO and PQN."""

from dataclasses import replace

import numpy as np
import pytest

from gym_arcade.runs import Training, evaluate, load_agent
from tests.runs import outside
from tests.runs.small import AGENTS, small, stop_at


def changed(kind, run=None, **changes):
    return small(kind, agent=replace(AGENTS[kind][0], **changes), **run or {})


@pytest.mark.parametrize(("env", "chances"), [("FlappyBirdFeatures-v0", [0.92, 0.08]), ("CartPole-v1", [0.5, 0.5])])
def test_ppo_starts_with_the_games_chances(env, chances, tmp_path):
    run = Training(changed("ppo", {"env": env}, game_exploration=True), 1, tmp_path)
    run.run(stop_at(0))
    observations = np.zeros((1, *run.agent.learner.spaces.observation.shape), np.float32)
    assert run.agent.learner.action_values(observations)[0] == pytest.approx(chances, abs=1e-3)


@pytest.mark.parametrize(
    ("settings", "name", "expected"),
    [
        (changed("ppo", ent_coef=0.1, final_ent_coef=0.02), "ent_coef", 0.1 - 0.08 * 324 / 640),
        (changed("pqn", exploration_steps=1280, exploration_final_eps=0), "exploration_rate", 0.75),
    ],
)
def test_a_schedule_goes_on_after_a_resume(settings, name, expected, tmp_path):
    Training(settings, 1, tmp_path).run(stop_at(320))
    resumed = Training.resume(tmp_path)
    resumed.run(stop_at(324))
    assert getattr(resumed.agent.model, name) == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["ppo", "pqn"])
def test_flattened_images_train_load_and_start_another_run(kind, tmp_path):
    run = {"env": "FlappyBirdPixels-v0", "env_kwargs": {"screen_size": (10, 8)}, "steps": 100}
    settings = changed(kind, run, flatten_images=True, standardize=True)
    Training(settings, 1, tmp_path / "first").run()
    Training(replace(settings, init_from=tmp_path / "first", steps=8), 2, tmp_path / "second").run()
    first, second = (load_agent(tmp_path / name).learner.weights() for name in ("first", "second"))
    assert max(weights.ndim for weights in first.values()) == 2
    np.testing.assert_equal(first, second)  # Eight steps are too few for an update.


def test_rewinds_score_limit_is_for_training_alone(tmp_path):
    shipped, scores = load_agent("flappy-ppo").settings, []
    run = {"wrappers": ["Rewind(score_limit=2)"], "init_from": "flappy-ppo", "steps": 100_000, "cap": 5}
    settings = replace(shipped, selection=replace(shipped.selection, games=2, cap=5, target=None), **run)
    Training(settings, 1, tmp_path).run(lambda run: scores.extend([*run.history.recent_scores][-1:]))
    assert max(scores) == 2 and max(evaluate(load_agent(tmp_path), 4).scores) == 5


@pytest.mark.parametrize("env", ["FlappyBird-v0", "CartPole-v1", "Banana-v0", f"{outside.__name__}:WrappedFlappy-v0"])
def test_rewind_goes_along_only_to_our_own_ids_of_the_same_game(env):
    assert bool(load_agent("flappy-ppo").settings.on(env).wrappers) == (env == "FlappyBird-v0")
