import math
from dataclasses import replace
from unittest import mock

import gymnasium
import numpy as np
import pytest

from gym_arcade.agents.flappy.evolution import Evolution
from gym_arcade.agents.flappy.genomes import fly_course
from gym_arcade.agents.making import make_single
from gym_arcade.agents.settings import DQNSettings, PPOSettings
from gym_arcade.engine.records import fields_of
from gym_arcade.errors import InvalidInput
from gym_arcade.flappy import lidar
from gym_arcade.ui.messages import Bars, Frames, Key, Rays
from gym_arcade.ui.modes.agent_cards import observation_card
from gym_arcade.ui.modes.episodes import Episodes
from gym_arcade.ui.modes.flock import Flock
from gym_arcade.ui.modes.mode import FrameLoop
from gym_arcade.ui.modes.solo import open_solo
from gym_arcade.ui.modes.watching import open_watching
from gym_arcade.ui.theme import YELLOW
from tests.ui.folders import FLAPPY, pilot, untrained


def test_watching_changes_no_observation():
    agent = pilot()
    with open_watching(pilot, 5) as mode, agent.playing() as env:
        observation = env.reset(seed=5)[0]
        for _ in range(60):
            choice = mode.content().cards[-1]
            action = agent.predict(observation)[0]
            assert [bar.colour == YELLOW for bar in choice.bars] == [action == 0, action == 1]
            assert (mode.episodes.observation == observation).all()
            mode.tick()
            observation = env.step(action)[0]


@pytest.mark.parametrize(
    ("keys", "ticks"),
    [([], 24), (["left"] * 2, 12), (["right"] * 2, 48), (["-"] * 20, 3), (["p"], 0), (["p", "p"], 24)],
)
def test_speed_keys_set_the_ticks_in_a_frame(keys, ticks):
    with open_watching(pilot, 3) as mode:
        loop = FrameLoop(mode, None)
        for name in keys:
            loop.handle(Key(name, True))
        for _ in range(24):
            loop.play_frame(until=math.inf)
        assert mode.episodes.steps == ticks


def test_top_speed_gives_way_when_the_frame_is_due():
    with open_watching(pilot, 3) as mode:
        loop = FrameLoop(mode, None)
        for _ in range(20):
            loop.handle(Key("right", True))
        loop.play_frame(until=0)
        assert mode.episodes.steps == 1


def test_each_bird_of_the_flock_flies_as_it_does_in_training():
    evolution = Evolution(population=200, seed=1).learn(1).learn(1)
    flock, ticks = Flock(evolution.population, evolution.game, evolution.rules), np.zeros(200)
    while len(flock.flying) and flock.score < 5:
        ticks[flock.flying] += 1
        flock.tick()
    trained = [fly_course(genome, evolution.game.copy(), evolution.rules, 5)[0] for genome in evolution.population]
    assert ticks.tolist() == trained
    assert len(set(trained)) > 5


@pytest.mark.parametrize("normalize", [True, False])
def test_lidar_is_shown_as_the_bird_sees_it(normalize):
    with gymnasium.make("gym_arcade/FlappyBird-v0", normalize_obs=normalize, frame_stack=2) as env:
        card = observation_card(env, env.reset(seed=0)[0])
        height = 0.79 * 512 - fields_of(env.unwrapped.states).bird.y - 12
    # The beak is tilted up by 20°, so the last ray is 21° short of straight down.
    assert abs(card.ends[-1]) * lidar.RANGE == pytest.approx(height / math.cos(math.radians(21)), abs=2)
    assert card.ends[-1].imag < 0 < card.ends[0].imag


@pytest.mark.parametrize(
    ("env", "keywords", "kind", "count"),
    [
        ("FlappyBird-v0", {}, Rays, 180),
        ("FlappyBird-v0", {"use_lidar": False}, Bars, 12),
        ("FlappyBirdPixels-v0", {}, Frames, 4),
        ("Banana-v0", {"frame_stack": 2}, Rays, 7),
        ("BananaPixels-v1", {"frame_stack": 2}, Frames, 2),
        ("CartPole-v1", {}, Bars, 4),
        ("MountainCarContinuous-v0", {}, Bars, 2),
    ],
)
def test_any_agent_can_be_watched_in_a_window(env, keywords, kind, count):
    pytest.importorskip("stable_baselines3")
    pygame = pytest.importorskip("pygame")
    from gym_arcade.ui.screen.canvas import Box, Canvas
    from gym_arcade.ui.screen.cards import draw_column, draw_row

    agent = PPOSettings() if "Continuous" in env else DQNSettings(buffer_size=100)
    with open_watching(lambda: untrained(replace(FLAPPY, env=env, env_kwargs=keywords, agent=agent)), 0) as mode:
        mode.tick()
        content = mode.content()
    assert (type(content.cards[1]), len(content.cards[1][1]), content.picture.shape[2]) == (kind, count, 3)
    for arrange in (draw_column, draw_row):
        for size in ((1, 1), (600, 600)):
            arrange(Canvas(surface := pygame.Surface(size), Box(0, 0, 600, 600)), content.cards, Box(0, 0, 600, 600))
        assert len(np.unique(pygame.surfarray.array2d(surface))) > 50


def test_banana_takes_arrows_and_waits_for_them():
    with open_solo("Banana-v0", {}, 2) as mode, gymnasium.make("gym_arcade/Banana-v0") as env:
        env.reset(seed=2)
        assert not mode.tick()
        for key, action in [(Key("up", True), 0), (Key("left", True), 2), (Key("left", False), 0)]:
            mode.handle(key)
            mode.tick()
            assert (mode.episodes.observation == env.step(action)[0]).all()
        for key in (Key("up", False), Key("right", True), Key("right", False)):
            mode.handle(key)
        assert [mode.tick(), mode.tick()] == [True, False]
        assert (mode.episodes.observation == env.step(3)[0]).all()


def test_a_boss_fight_takes_the_consoles_keys():
    pytest.importorskip("stable_retro")
    with open_solo("BossArena-v0", {}, 0) as mode:
        names = mode.episodes.env.unwrapped.action_names
        for keys, name in [("z", "attack"), ("x", "jump"), ("z up", "up + attack"), ("right x", "jump"), ("", "up")]:
            assert names[mode.pad.action(keys.split())] == name
        assert not mode.tick()
        for down in (True, False):
            mode.handle(Key("z", down))
        assert [mode.tick(), mode.tick()] == [True, True]


def test_a_game_that_keys_cannot_steer_is_refused():
    with pytest.raises(InvalidInput, match="a keyboard cannot"), open_solo("Pendulum-v1", {}, 0):
        pass


@pytest.mark.parametrize("name", ["OurStack-v0", "TheirStack-v0"])
def test_labels_follow_the_newest_frame_of_a_stack(name):
    with make_single(f"tests.ui.outside:{name}") as env, gymnasium.make(FLAPPY.env) as bare:
        cards = []
        for each in (env, bare):
            each.reset(seed=1)
            cards.append(observation_card(each, [each.step(0) for _ in range(4)][-1][0]))
    assert cards[0] == cards[1]
    assert cards[0].bars[2][:2] == ("velocity", "0.50")


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("StackedRays-v0", ": 7 rays"),
        ("StackedPixels-v0", ", oldest first"),
        ("Normalized-v0", ": 12 of 37 inputs"),
        ("Timed-v0", ""),
    ],
)
def test_a_card_claims_only_what_a_wrapper_has_left_true(name, title):
    with make_single(f"tests.ui.outside:{name}") as env:
        card = observation_card(env, env.reset(seed=1)[0])
    assert card.title == f"What the agent sees{title}"
    assert not isinstance(card, Bars) or card.bars[0].label == "input 0"


@pytest.mark.parametrize(("score_key", "headline"), [(None, "Score 2.5"), ("score", "Score 99")])
def test_the_score_is_the_return_unless_a_key_is_named(score_key, headline):
    with open_solo("tests.ui.outside:Countdown-v0", {}, 0) as mode:
        mode.episodes = Episodes(mode.episodes.env, 0, score_key)
        mode.handle(Key("2", True))
        while mode.tick():
            pass
        content = mode.content()
    assert content.banner.headline == headline
    assert [figure.label for figure in content.cards[0].figures] == ["score", "best"]


@pytest.mark.parametrize("ticks_per_second", [3, 4, 10, 50, 59.73])
def test_a_mode_that_waits_is_asked_at_most_once_a_frame(ticks_per_second):
    mode = mock.Mock(ticks_per_second=ticks_per_second, hints=())
    loop = FrameLoop(mode, None)
    for _ in range(300):
        mode.tick.side_effect = [False]  # a second call would raise
        loop.play_frame(until=math.inf)
    assert mode.tick.call_count == int(10 * min(ticks_per_second, 30))
