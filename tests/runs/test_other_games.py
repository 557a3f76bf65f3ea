"""Runs on other people's environments score them rightly, with settings that suit them."""

import json
from dataclasses import replace

import gymnasium
import pytest

from gym_arcade.cli import main
from gym_arcade.cli.scripts import load_settings
from gym_arcade.errors import InvalidInput
from gym_arcade.runs import Selection, Training, evaluate, load_agent
from gym_arcade.runs.clips import record
from gym_arcade.runs.files import read_arrays, write_arrays
from gym_arcade.traits import traits_of
from tests.runs.outside import MODULE
from tests.runs.small import small, stop_at
from tests.ui.folders import untrained


def on(name, kind="ppo", **changes):
    return small(kind, **{"env": f"{MODULE}:{name}-v0", "steps": 200, "cap": None} | changes)


@pytest.mark.parametrize("kind", ["ppo", "dqn"])
@pytest.mark.parametrize("name", ["GlobalSeed", "ClearedScore"])
def test_the_score_is_the_return_everywhere(name, kind, tmp_path):
    training = Training(on(name, kind), 2**31 - 2, tmp_path)
    training.run()
    assert training.curve[-1][3:] == (10, 10)
    assert evaluate(load_agent(tmp_path), 20).scores == [10] * 20
    assert record(load_agent(tmp_path), tmp_path / "clip.gif").score == 10


def test_a_named_key_gives_its_latest_value_though_it_comes_and_goes(tmp_path):
    training = Training(on("SparseCoins", score_key="coins"), 1, tmp_path)
    training.run()
    assert training.train_score == 108.5
    result = evaluate(load_agent(tmp_path), 4)
    assert result.scores == [109, 108, 109, 108] and "info['coins']" in str(result)
    assert record(load_agent(tmp_path), tmp_path / "clip.gif", seed=1).score == 108


def test_a_key_that_the_game_never_gives_is_an_error():
    with pytest.raises(InvalidInput, match=r"info\['cions'\] is missing"):
        evaluate(untrained(on("SparseCoins", score_key="cions")), 2)


def test_a_game_declares_its_score_its_cap_and_its_wins():
    result = evaluate(untrained(on("Declared")), 3)
    assert (result.scores, result.score_unit, result.cap, result.cut_off, result.wins) == ([3] * 3, "laps", 6, 3, 3)


def test_one_episode_is_not_reported_as_many():
    same = evaluate(untrained(on("Plain")), 50)
    assert same.same_episode and "in one greedy episode" in str(same) and "50 greedy" not in str(same)
    for episodes, first_seed, expected in [(40, 0, True), (41, 0, False), (17, 24, False), (2, 40, False)]:
        assert evaluate(untrained(on("RareSurprise")), episodes, first_seed).same_episode == expected
    assert not evaluate(load_agent("flappy-ppo"), 5, cap=2).same_episode  # though every score is 2


def test_an_ids_own_time_limit_is_its_cap_and_any_other_gets_a_modest_one():
    assert evaluate(untrained(small("ppo", env="CartPole-v1", cap=None)), 1).cap == 500
    endless = evaluate(untrained(on("Plain", env_kwargs={"length": 0})), 1)
    assert (endless.scores, endless.cut_off) == ([10_000], 1)


@pytest.mark.parametrize("env", ["CliffWalking-v1", "RetroGame-v0", "BananaUnity-v0", "BossArena-v0"])
@pytest.mark.parametrize("name", ["flappy-ppo", "flappy-dqn", "banana-dqn"])
def test_a_baseline_on_another_game_starts_few_copies_and_plays_few_episodes(name, env):
    before, moved = load_settings(name), load_settings(name).on(env)
    assert moved.agent.n_envs <= (16 if env == "CliffWalking-v1" else 4)
    assert moved.selection == Selection(before.selection.every, 32) and moved.cap is None
    if name == "flappy-ppo":
        assert moved.agent.n_envs * moved.agent.n_steps == before.agent.n_envs * before.agent.n_steps


def test_a_target_that_depends_on_reward_keywords_stays_behind():
    assert load_settings("arena-dqn").on("AriaOfSorrow-v0").selection.target is None


def test_a_wrapped_flappy_bird_is_still_flappy_bird(tmp_path):
    wrapped, baseline = f"{MODULE}:WrappedFlappy-v0", load_settings("flappy-dqn")
    assert baseline.on(wrapped) == replace(baseline, env=wrapped)
    training = Training(on("WrappedFlappy", "dqn", cap=3), 1, tmp_path)
    training.run()
    assert training.agent.model.exploration_probabilities == pytest.approx([0.92, 0.08])
    bare = load_agent("flappy-evolve")
    for cap, episodes in [(7, 10), (1010, 1)]:  # The id's own limit is 1,000.
        ours, theirs = (evaluate(agent, episodes, cap=cap) for agent in (bare, bare.vouched(wrapped)))
        assert ours.scores == theirs.scores == [cap] * episodes and theirs.cap_unit == "points"


def test_traits_that_a_wrapper_makes_untrue_are_dropped():
    env = gymnasium.make("FlappyBirdFeatures-v0")
    other_actions = gymnasium.wrappers.TransformAction(env, lambda action: action // 2, gymnasium.spaces.Discrete(4))
    assert traits_of(env).exploration and traits_of(other_actions) == replace(
        traits_of(env), exploration=None, keys=(), action_names=()
    )


def test_an_older_runs_best_agent_is_scored_again_by_todays_measure(tmp_path):
    """Format 1 took any info["score"] for the score, which no later agent's return might ever have beaten."""
    Training(on("ClearedScore", steps=640), 1, tmp_path).run(stop_at(320))
    write_arrays(best := tmp_path / "best.safetensors", read_arrays(best)[0], {"greedy_score": 63})
    stored = json.loads((tmp_path / "run.json").read_text())
    (tmp_path / "run.json").write_text(json.dumps(stored | {"format": 1}))
    Training.resume(tmp_path).run()
    assert read_arrays(best)[1].items() >= {"steps": 640, "greedy_score": 10}.items()


def test_the_command_says_what_it_has_changed(tmp_path, capsys):
    main(["train", "flappy-dqn", "--env", f"{MODULE}:GlobalSeed-v0", "--steps", "320", "--out", str(tmp_path)])
    out, err = capsys.readouterr()
    assert "agent.n_envs=16, selection.games=32" in err and "score 10.0 (return) in one greedy episode" in out
