from contextlib import closing
from itertools import pairwise

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.wrappers.vector import NormalizeObservation

from gym_arcade.engine.autoreset import AutoresetVectorEnv
from gym_arcade.errors import InvalidInput
from gym_arcade.traits import Traits
from gym_arcade.wrappers import Rewind, VectorFrameStack

MODES = ["NEXT_STEP", "SAME_STEP", "DISABLED"]


class Corridors(AutoresetVectorEnv):
    """Each step goes one further, and shows how far. Action 1 is fatal, 2 truncates, and 3 wins."""

    traits = Traits(win_key="won")

    def __init__(self, count, mode="NEXT_STEP"):
        super().__init__(count, Box(0, 10**6, (), np.int64), 4, mode)
        self.places = np.zeros(count, np.int64)

    def _step_games(self, actions, restart):
        self.places, actions = (self.places + 1) * ~restart, actions * ~restart
        infos = {"place": self.places.copy(), "won": actions == 3}
        return self.places.copy(), np.ones(self.num_envs), actions % 2 == 1, actions == 2, infos

    def _restart_games(self, mask, seeds, observations):
        self.places[mask] = observations[mask] = 0
        return {"place": self.places.copy()}

    def _observe_games(self, observations):
        observations[:] = self.places

    def clone_state(self):
        return self.places.copy()

    def restore_state(self, state, indices):
        self.places[indices] = state
        return self.places.copy()


def episodes_of(envs, policy, steps):
    """For each game, a list of (first place, last place, whether it was reported as rewound)."""
    mode, (places, _) = envs.unwrapped.autoreset_mode.name, envs.reset(seed=0)
    firsts, episodes, waiting = places.copy(), [[] for _ in places], np.zeros(len(places), bool)
    for _ in range(steps):
        places, _, terminated, truncated, infos = envs.step(policy(places))
        ended, last = terminated | truncated, infos.get("final_info", infos)
        for i in ended.nonzero()[0]:
            assert last["_rewound"][i]
            episodes[i].append((firsts[i], last["place"][i], last["rewound"][i]))
        if mode == "DISABLED":
            places, infos = envs.reset(options={"reset_mask": ended})
        begun, waiting = waiting if mode == "NEXT_STEP" else ended, ended
        firsts[begun] = places[begun]
        if begun.any():
            assert (infos["place"] == places)[begun].all() and (infos["rewound"] == (places > 0))[begun].all()
    return episodes


@pytest.mark.parametrize("mode", MODES)
def test_failed_games_go_back_a_little_and_say_so(mode):
    generator = np.random.default_rng(0)
    policy = lambda places: ((places >= 20) & (generator.random(32) < 0.1)).astype(int)  # noqa: E731
    games = episodes_of(Rewind(Corridors(32, mode), steps=5, probability=0.6), policy, 1000)
    pairs = [pair for game in games for pair in pairwise(game)]
    assert all(rewound == (first > 0) for game in games for first, _, rewound in game)
    assert np.mean([after[2] for _, after in pairs]) == pytest.approx(0.6, abs=0.04)
    for (first, last, _), (start, _, rewound) in pairs:
        assert not rewound or start == first or (first < start and 5 <= last - start <= 10)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("wall", [23, 24, 25, 26, 27])
def test_a_hopeless_game_gets_ten_tries(mode, wall):
    (game,) = episodes_of(Rewind(Corridors(1, mode), 5, 1), lambda places: (places == wall).astype(int), 400)
    assert [rewound for *_, rewound in game[:23]] == ([False] + [True] * 10) * 2 + [False]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("action", "at", "probability"), [(2, 30, 1), (3, 30, 1), (1, 8, 1), (1, 30, 0)])
def test_truncations_wins_and_short_episodes_are_left_alone(mode, action, at, probability):
    (game,) = episodes_of(Rewind(Corridors(1, mode), 5, probability), lambda places: (places == at) * action, 100)
    assert set(game) == {(0, at + 1, False)}


def test_only_a_plain_masked_reset_of_a_failed_game_rewinds():
    envs, mask = Rewind(Corridors(3), 2, 1), {"reset_mask": np.array([True, True, False])}
    for keywords, expected in [
        ({"options": mask}, [8, 0, 10]),
        ({"options": mask, "seed": 1}, [0, 0, 10]),
        ({}, [0] * 3),
    ]:
        envs.reset(seed=0)
        for step in range(10):
            envs.step([step == 9, 0, step == 9])
        assert envs.reset(**keywords)[0].tolist() == expected
        assert envs.step([0] * 3)[0][2] == (8 if keywords else 1)


def flappy(mode="NEXT_STEP", name="Features", **keywords):
    return gymnasium.make_vec(f"gym_arcade:gym_arcade/FlappyBird{name}-v0", 16, autoreset_mode=mode, **keywords)


@pytest.mark.parametrize("mode", MODES[:2])
@pytest.mark.parametrize("name", ["Features", "Pixels"])
def test_the_quick_path_equals_restore_state_and_a_seed_repeats(mode, name):
    quick, plain = flappy(mode, name, frame_stack=2), flappy(mode, name, frame_stack=2)
    plain.restore_state = lambda *args, restore=plain.restore_state, **named: restore(*args, **named)
    quick, plain, rewound = Rewind(quick, 8, 0.7), Rewind(plain, 8, 0.7), 0
    plain.reset()
    for _ in range(45):
        plain.step(np.zeros(16, int))
    assert data_equivalence(quick.reset(seed=4), plain.reset(seed=4), exact=True)
    for actions in np.random.default_rng(0).random((200, 16)) < 0.08:
        step = quick.step(actions)
        assert data_equivalence(step, plain.step(actions), exact=True)
        rewound += np.sum(step[4].get("rewound", 0))
    assert rewound


def test_a_stack_beneath_it_goes_back_too():
    own, wrapped = Rewind(flappy(frame_stack=3), 8), Rewind(VectorFrameStack(flappy(), 3), 8)
    own.reset(seed=0), wrapped.reset(seed=0)
    for actions in np.random.default_rng(0).random((200, 16)) < 0.08:
        assert data_equivalence(own.step(actions), wrapped.step(actions), exact=True)


def test_an_emulator_goes_back():
    pytest.importorskip("stable_retro")
    envs = gymnasium.make_vec("gym_arcade:BossArena-v0", 1, frame_skip=16, autoreset_mode="SAME_STEP")
    with closing(Rewind(envs, 4, 1)) as envs:
        envs.reset(seed=0)
        steps = [envs.step([2])]
        while not steps[-1][2][0]:
            steps.append(envs.step([2]))
        assert any(np.array_equal(steps[-1][0], earlier[0]) for earlier in steps[-9:-4])
        assert 0 < steps[-1][4]["player_hp"][0] < 100 and steps[-1][4]["rewound"][0]


@pytest.mark.parametrize("mode", MODES)
def test_sb3_counts_only_true_starts(mode):
    pytest.importorskip("stable_baselines3")
    from gym_arcade.agents import SB3VecEnv

    envs = SB3VecEnv(Rewind(Corridors(2, mode), 5, 1))
    places, lengths, endings = envs.reset(), [], 0
    for _ in range(300):
        places, _, dones, infos = envs.step((places == 29).astype(int))
        lengths, endings = lengths + [info["episode"]["l"] for info in infos if "episode" in info], endings + sum(dones)
    assert set(lengths) == {30} and endings > 5 * len(lengths) > 10


@pytest.mark.parametrize(
    ("make", "keywords", "cause"),
    [
        (lambda: gymnasium.make_vec("CartPole-v1", 2), {}, "clone_state"),
        (lambda: NormalizeObservation(flappy()), {}, "straight around"),
        (lambda: gymnasium.make("gym_arcade:FlappyBirdFeatures-v0").unwrapped, {}, "vector"),
        (lambda: Corridors(2), {"score_limit": 5}, "no score limit"),
        (flappy, {"steps": 0}, "steps"),
        (flappy, {"probability": 1.5}, "probability"),
    ],
)
def test_refusals(make, keywords, cause):
    with pytest.raises(InvalidInput, match=cause):
        Rewind(make(), **keywords)
