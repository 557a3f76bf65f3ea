"""After a restore, the same actions give the same steps as they did in a game that was never interrupted."""

import json
import pickle

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence

from gym_arcade.errors import InvalidInput
from tests.retro.games import ATTACK, RIGHT, arena_copy, make, make_vec

ACTIONS = np.random.default_rng(0).choice([ATTACK, ATTACK, RIGHT, *range(8)], 150).tolist()
PLAIN = {
    "reward": {"variables": {"boss_hp": {"penalty": -1}, "player_hp": {"penalty": 0.5}}},
    "done": {"variables": {"player_hp": {"op": "less-or-equal", "reference": 40}}},
    "actions": [[["B"], ["A"], ["UP"], ["DOWN"], ["LEFT"], ["RIGHT"], ["L"], ["UP", "B"]]],
}
TIMED = PLAIN | {"reward": PLAIN["reward"] | {"time": {"reward": 0.25}}}
COUNTING = PLAIN | {"reward": {"script": "lua:count"}, "scripts": ["count.lua"], "watch": ["boss_hp"]}


def own_game(folder, scenario):
    game = arena_copy(folder, scenario)
    (game / "count.lua").write_text(
        "local n = 0 function count() n = n + 1 return n + math.random() + data.boss_hp end"
    )
    return {"name": "RetroGame-v0", "game": game}


def steps_of(env, actions):
    """Across resets."""
    steps = []
    for action in actions:
        steps.append((env.step(action), env.render()))
        if any(steps[-1][0][2:4]):
            steps.append((env.reset(), env.render()))
    return steps


@pytest.mark.parametrize(
    "scenario", [None, PLAIN, TIMED, COUNTING, "Airstriker"], ids=["arena", "plain", "timed", "lua", "genesis"]
)
def test_the_same_actions_give_the_same_steps(scenario, tmp_path):
    if isinstance(scenario, dict):
        keywords = own_game(tmp_path, scenario)
    else:
        keywords = {"name": "RetroGame-v0", "game": scenario} if scenario else {"damage_penalty": 0.5}
    keywords |= {"frame_skip": 4, "frame_stack": 3, "max_frames": 400, "noop_max": 9, "render_mode": "rgb_array"}
    with make(**keywords) as env, make(**keywords) as other:
        env.reset(seed=1)
        marks, expected = [], []
        for first in range(0, 150, 30):
            expected += steps_of(env, ACTIONS[first : first + 30])
            marks.append((first + 30, len(expected), env.unwrapped.clone_state()))
        assert len(expected) > 150 and (scenario == "Airstriker" or any(step[1] for step, _ in expected if step[2:]))
        other.reset()
        for player, mark in zip([env, other, env, other], [2, 1, 0, 2], strict=True):
            first, seen, state = marks[mark]
            shown = player.unwrapped.restore_state(pickle.loads(pickle.dumps(state))), player.render()
            assert data_equivalence(shown, (expected[seen - 1][0][0], expected[seen - 1][1]), exact=True)
            assert data_equivalence(steps_of(player, ACTIONS[first:]), expected[seen:], exact=True)


def test_an_ended_episode_stays_ended_and_can_be_left():
    with make(max_frames=4) as wrapped:
        env = wrapped.unwrapped
        with pytest.raises(ResetNeeded):
            env.clone_state()
        env.np_random = np.random.Generator(np.random.MT19937(0))
        env.reset()
        env.step(0)
        before, last, after, following = env.clone_state(), env.step(0), env.clone_state(), env.reset()
        env.reset(seed=5)
        env.restore_state(after)
        with pytest.raises(ResetNeeded):
            env.step(0)
        env.restore_state(before)
        assert data_equivalence((env.step(0), env.reset()), (last, following), exact=True) and last[3]


def test_save_ram_is_restored():
    with make() as wrapped:
        env = wrapped.unwrapped
        env.reset()
        emulator = env._sessions[0]._emulator
        emulator.data.memory.assign(0x0E01FFFF, "|u1", 7)
        state = env.clone_state()
        env.reset()
        assert emulator.data.memory.extract(0x0E01FFFF, "|u1") != 7
        env.restore_state(state)
        assert emulator.data.memory.extract(0x0E01FFFF, "|u1") == 7


@pytest.mark.parametrize("mode", ["NEXT_STEP", "SAME_STEP"])
def test_a_vector_repeats_itself_past_its_time_limit(mode):
    with make_vec(2, autoreset_mode=mode, max_episode_steps=20, noop_max=30) as envs:
        envs.reset(seed=0)
        steps, states = zip(*[(envs.step([one, 0]), envs.clone_state()) for one in ACTIONS[:50]], strict=True)
        for at in (19, 5):
            assert np.array_equal(envs.restore_state(states[at]), steps[at][0])
            for action, expected in zip(ACTIONS[at + 1 : 50], steps[at + 1 :], strict=True):
                step = envs.step([action, 0])
                assert data_equivalence(step[:4], expected[:4], exact=True)
                assert np.array_equal(step[4]["boss_hp"], expected[4]["boss_hp"])


def test_one_game_is_restored_into_many_and_back():
    with make() as env, make_vec(3) as envs:
        env.reset(seed=3)
        shown = steps_of(env, ACTIONS[:90])[-1][0][0]
        untouched = envs.reset(seed=0)[0][1]
        restored = envs.restore_state(env.unwrapped.clone_state(), indices=[0, 2])
        assert np.array_equal(restored, [shown, untouched, shown])
        for action in ACTIONS[90:]:
            (observation, reward, *_), (observations, rewards, *_) = env.step(action), envs.step([action] * 3)
            assert (observations[::2] == observation).all() and (rewards[::2] == reward).all()
        assert np.array_equal(env.unwrapped.restore_state(envs.clone_state(1)), observations[1])
        with make_vec(1) as never_reset:
            never_reset.restore_state(env.unwrapped.clone_state())
            assert np.array_equal(never_reset.step([0])[0][0], env.step(0)[0])


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"frame_skip": 3}, "frame_skip is 2, not 3"),
        ({"damage_penalty": 1}, "damage_penalty"),
        ({"name": "RetroGame-v0", "game": "Airstriker"}, "game is 'BossArena"),
        ({"record": "films"}, "recording"),
    ],
)
def test_what_cannot_be_restored_is_refused(keywords, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with make() as env, make(**keywords) as other:
        env.reset()
        with pytest.raises(InvalidInput, match=cause):
            other.unwrapped.restore_state(env.unwrapped.clone_state())


def test_lua_that_may_read_anything_is_refused(tmp_path):
    keywords = own_game(tmp_path, COUNTING)
    (keywords["game"] / "scenario.json").write_text(json.dumps({k: v for k, v in COUNTING.items() if k != "watch"}))
    with make(**keywords) as env:
        env.reset()
        with pytest.raises(InvalidInput, match='"watch"'):
            env.unwrapped.clone_state()
