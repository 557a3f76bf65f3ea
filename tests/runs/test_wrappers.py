"""A run's wrappers, and starting a run from a trained agent."""

from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from gym_arcade.agents.making import make_vector
from gym_arcade.agents.wrapping import Wrappers
from gym_arcade.cli import main
from gym_arcade.errors import InvalidInput
from gym_arcade.runs import Agent, RunFolder, Selection, Settings, Training, evaluate, load_agent
from gym_arcade.runs.clips import record
from gym_arcade.traits import traits_of
from gym_arcade.wrappers import FrameStack
from tests.runs.outside import MODULE, Bonus, Doubled, Shorter
from tests.runs.small import AGENTS, small, stop_at


def plain(*wrappers, kind="dqn"):
    return small(kind, env=f"{MODULE}:Plain-v0", steps=200, cap=None, wrappers=wrappers)


def test_classes_partials_and_text_are_stored_alike():
    given = [
        FrameStack,
        partial(FrameStack, n=2),
        partial(Bonus, amount=0.5),
        " TimeLimit( 5 ) ",
        "a.b:C(y='(', x=[1])",
    ]
    stored = ("FrameStack", "FrameStack(n=2)", f"{MODULE}:Bonus(amount=0.5)", "TimeLimit(5)", "a.b:C(x=[1], y='(')")
    assert plain(*given).wrappers == stored == Settings.from_json(plain(*given).to_json()).wrappers


@pytest.mark.parametrize(
    ("wrappers", "cause"),
    [
        ([lambda env: env], "top level of a module"),
        (["FrameStack(print(1))"], "plain values"),
        (["FrameStack(2)(3)"], "plain values"),
        (["FrameStak"], "no wrapper"),
        (["FrameStack(m=2)"], "cannot wrap.*'m'"),
        ([Doubled, Bonus], "before the vector wrappers"),
        (["NormalizeObservation"], "standardize"),
        (["vector.NormalizeObservation"], "standardize"),
    ],
)
def test_what_cannot_be_honoured_is_refused(wrappers, cause, tmp_path):
    with pytest.raises(InvalidInput, match=cause):
        Training(plain(*wrappers), 1, tmp_path / "run").run()
    assert not (tmp_path / "run").exists()


def test_the_table_takes_none(tmp_path):
    with pytest.raises(InvalidInput, match="takes no wrappers"):
        Training(small("qtable", wrappers=["gymnasium:Wrapper"]), 1, tmp_path).run()


@pytest.mark.parametrize(("wrappers", "reward"), [([Bonus], 6), ([Doubled], 2), ([Bonus, Doubled], 12)])
def test_the_agent_learns_from_shaped_rewards_but_scores_the_games_own(wrappers, reward, tmp_path):
    training = Training(plain(*wrappers), 1, tmp_path)
    training.run()
    replay = training.agent.model.replay_buffer
    assert {*replay.transitions["reward"][: replay.size()].ravel()} == {reward}
    assert training.curve[-1][3:] == (10, 10)
    assert evaluate(load_agent(tmp_path), 3).scores == [10] * 3
    assert record(load_agent(tmp_path), tmp_path / "clip.gif").score == 10


def test_a_wrapper_for_training_is_left_out_of_evaluations(tmp_path):
    training = Training(plain(Shorter), 1, tmp_path)
    training.run()
    assert training.curve[-1][3:] == (4, 10)


@pytest.mark.parametrize("stacker", ["FrameStack(3)", "VectorFrameStack(3)"])
def test_a_wrapped_flappy_bird_plays_as_one_with_the_keyword(stacker, tmp_path):
    Training(small("dqn", wrappers=[stacker]), 1, tmp_path).run()
    wrapped = load_agent(tmp_path)
    assert wrapped.settings.agent.exploration_probabilities == (0.92, 0.08)
    bare = Agent(wrapped.learner, replace(wrapped.settings, wrappers=(), env_kwargs={"frame_stack": 3}))
    assert evaluate(wrapped, 8) == evaluate(bare, 8)
    with wrapped.playing() as ours, bare.playing() as theirs:
        np.testing.assert_equal(ours.reset(seed=2), theirs.reset(seed=2))
        for action in (0, 1, 0):
            np.testing.assert_equal(ours.step(action), theirs.step(action))


def test_only_our_own_wrappers_need_no_trust(tmp_path, monkeypatch):
    start = "train flappy-ppo --steps 8 --agent.n-envs 8 --selection.games 1 --eval-episodes 0 --wrappers"
    main([*start.split(), "FrameStack(2)", "--out", str(tmp_path / "ours")])
    main([*start.split(), f"{MODULE}:Bonus(amount=1)", "FrameStack(2)", "--out", str(tmp_path / "theirs")])
    evaluate(load_agent(tmp_path / "theirs"), 1)
    with pytest.raises(SystemExit, match="cannot change wrappers"):
        main(["train", "--resume", str(tmp_path / "ours"), "--wrappers", "FrameStack(3)"])
    monkeypatch.setenv("GYM_ARCADE_DATA", str(tmp_path / "a stranger"))
    evaluate(load_agent(tmp_path / "ours"), 1)
    with pytest.raises(InvalidInput, match=r"Bonus.*--trust"):
        evaluate(load_agent(tmp_path / "theirs").vouched("FlappyBirdFeatures-v0"), 1)


@pytest.mark.parametrize("name", ["flappy-ppo", "flappy-dqn", "flappy-qrdqn", "flappy-qtable", "flappy-evolve"])
def test_a_new_run_starts_from_trained_weights_and_trains_on_from_them(name, tmp_path):
    shipped = load_agent(name)
    steps = 10_000_000 if name == "flappy-evolve" else 12_000
    settings = replace(shipped.settings, init_from=name, steps=steps, selection=Selection(10**9, 8, 10))
    training = Training(settings, 7, tmp_path)
    assert training.run().ended_by in ("steps", "learner")
    first, *_, last = (point for point in training.curve if point.greedy_score is not None)
    assert first.steps == 0 and first.greedy_score >= 9 and last.greedy_score >= 8


def test_a_resume_does_not_start_from_them_again(tmp_path):
    Training(small("ppo"), 1, tmp_path / "first").run()
    Training(small("ppo", init_from=tmp_path / "first"), 2, tmp_path / "second").run(stop_at(200))
    RunFolder(tmp_path / "first").agent_file("best").unlink()
    assert Training.resume(tmp_path / "second").run().finished


def test_another_network_is_refused_with_both_shapes(tmp_path):
    with pytest.raises(InvalidInput, match=r"another network.*\(2, 32\).*\(2, 8\)"):
        Training(small("ppo", init_from="flappy-ppo"), 1, tmp_path / "run").run()
    assert not (tmp_path / "run").exists()


def test_an_emulator_rewinds_under_a_wrapper_that_shapes_its_rewards():
    wrappers = Wrappers(["Rewind", f"{MODULE}:Doubled"], training=True)
    with closing(make_vector("BossArena-v0", 1, AutoresetMode.SAME_STEP, wrappers, screen_size=(8, 8))) as envs:
        envs.reset(seed=0)
        assert traits_of(envs).score_key in envs.step([0])[4]


@pytest.mark.parametrize("outer", [[], [Doubled]])
def test_rewound_episodes_are_played_but_not_counted(outer, tmp_path):
    """Birds that never flap hit the ground after a fixed number of steps."""
    falling = replace(AGENTS["dqn"][0], n_envs=1, learning_starts=10**6, exploration_probabilities=(1, 0))
    bare, rewound = (
        Training(small("dqn", agent=falling, steps=1000, wrappers=wrappers), 1, tmp_path / str(len(wrappers)))
        for wrappers in ([], ["Rewind(steps=4, probability=1)", *outer])
    )
    bare.run(), rewound.run()
    assert rewound.agent.model._episode_num > 2 * bare.episodes > 4 * rewound.episodes > 0
    assert evaluate(load_agent(rewound.folder.path), 4) == evaluate(load_agent(bare.folder.path), 4)
