import subprocess
import sys
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gym_arcade.runs import Agent
from gym_arcade.ui.messages import Key
from gym_arcade.ui.modes.race import open_race
from tests.ui.folders import FLAPPY, pilot


def race_against(agent=None, env=None, seed=3, **keywords):
    return open_race(lambda: agent or pilot(), env, keywords, seed)


def tap(race, name):
    race.handle(Key(name, True))
    race.handle(Key(name, False))


def fly(race, ticks):
    for _ in range(ticks):
        race.tick()


def crash_player(race):
    tap(race, "space")
    while race.player.crash is None:
        race.tick()


@given(seed=st.integers(0, 1000), period=st.integers(8, 24), env_id=st.sampled_from([FLAPPY.env, "FlappyBird-v0"]))
def test_the_player_flies_as_in_the_environment(seed, period, env_id):
    with race_against(env=env_id, seed=seed) as race, gymnasium.make(f"gym_arcade/{env_id}") as env:
        env.reset(seed=seed)
        for tick in range(300):
            if flap := tick % period == 0:
                tap(race, "space")
            race.tick()
            *_, terminated, _, info = env.step(int(flap))
            for part in ("bird", "pipes"):
                assert (race.player.states[part] == env.unwrapped.states[part]).all()
            assert (race.player.crash is not None, race.player.score) == (terminated, info["score"])
            if terminated:
                break


@pytest.mark.parametrize("keywords", [{}, {"course": "rush"}, {"frame_skip": 2}])
def test_the_agent_scores_what_it_scores_alone_whatever_the_player_does(keywords):
    agent = Agent(pilot().learner, replace(FLAPPY, env_kwargs=keywords))
    with agent.playing() as env:
        observation, over = env.reset(seed=3)[0], False
        while not over:
            observation, _, over, _, info = env.step(agent.predict(observation)[0])
        height = env.unwrapped.states["bird"]["y"][0]
    with race_against(agent) as race:
        crash_player(race)
        for name in "ggg":
            tap(race, name)
            fly(race, 5)
            race.content()
        while race.rival.crash is None:
            race.tick()
        assert (race.rival.score, race.rival.crash.bird.y) == (info["score"], height)


def test_the_agent_sees_the_players_course():
    with race_against(env="FlappyBird-v0", pipe_gap=160) as race:
        seen = {bar.label: float(bar.text) for bar in race.content().cards[1].bars}
        assert seen["gap top"] - seen["gap bottom"] == pytest.approx((160 - 24) / 200, abs=0.011)


def test_both_birds_fly_under_changed_parameters():
    with race_against(gravity=0.5, flap_velocity=-6, rewards={"point": 0.1}) as race:
        tap(race, "space")
        fly(race, 5)
        assert race.player.game.bird.velocity == -6 + 4 * 0.5
        assert race.rival.states["parameters"] == race.player.states["parameters"]
        assert race.rival.states["bird"] == race._env.unwrapped.states["bird"]


def test_space_starts_the_race_and_flaps_once_however_long_it_is_held():
    with race_against() as race:
        assert not race.tick()
        race.handle(Key("space", True))
        fly(race, 5)
        assert race.player.game.bird.velocity == -5


def test_g_protects_and_then_revives():
    with race_against() as race:
        tap(race, "g")
        tap(race, "space")
        fly(race, 120)
        assert (race.player.crash, race.player.score) == (None, race.rival.score)
        tap(race, "g")
        fly(race, 60)
        assert race.content().banner.headline == f"You scored {race.player.score}"
        assert race.player.score < race.rival.score
        tap(race, "g")
        fly(race, 30)
        assert (race.player.crash, race.content().banner.headline) == (None, "Invulnerable")
        assert (race.player.states["pipes"] == race.rival.states["pipes"]).all()


def test_r_starts_both_birds_on_a_new_course():
    with race_against() as race:
        first = race.player.states["pipes"].copy()
        crash_player(race)
        tap(race, "r")
        assert race.player.crash is None
        assert (race.player.states == race.rival.states).all()
        assert not np.array_equal(race.player.states["pipes"], first)


def test_a_race_against_an_evolved_agent_needs_no_torch(pilot_folder):
    script = f"""
import sys
from gym_arcade.cli.play import AgentOptions
from gym_arcade.ui.modes.race import open_race
with open_race(AgentOptions({str(pilot_folder)!r}).load, None, {{}}, 0) as race:
    race.content()
assert "torch" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_wrapped_agent_flies_as_its_wrappers_make_it():
    agent = Agent(pilot().learner, replace(FLAPPY, env="tests.ui.outside:Twice-v0"))
    with agent.playing() as env, race_against(agent) as race:
        observation, over = env.reset(seed=3)[0], False
        while not over:
            observation, _, over, _, info = env.step(agent.predict(observation)[0])
        tap(race, "space")
        while race.rival.crash is None:
            race.tick()
        assert race.rival.states["bird"] == env.unwrapped.states["bird"]
        assert race.rival.score == info["score"]
        assert race.content().cards[1].bars[0].label == "speed"
