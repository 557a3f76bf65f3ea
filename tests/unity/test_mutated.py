import math
from functools import partial

import gymnasium
import pytest

from gym_arcade.unity.player import PlayerError
from tests.unity.api4_player import READY, hello, report, varint
from tests.unity.mutated import assert_plays_or_refuses, play_back
from tests.unity.stand_ins import API4_PLAYER, Build


def maker(build):
    return partial(gymnasium.make, "gym_arcade/BananaUnity-v0", file_name=build.path, no_graphics=False)


@pytest.mark.parametrize("visual", [False, True])
def test_mutated_messages_play_or_are_refused(tmp_path, monkeypatch, visual):
    assert_plays_or_refuses(maker(Build(tmp_path, API4_PLAYER, visual=visual)), monkeypatch, 150)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (report([math.nan] * 37, 0.0, 0.0, False), "holds NaN"),
        (report([0.0] * 37, 0.0, math.inf, False), "a reward of inf"),
        (READY + b"\x12" + varint(2**64 - 1), "not API-4"),
    ],
    ids=["observation", "reward", "length"],
)
def test_an_impossible_number_is_the_players_failure(tmp_path, monkeypatch, message, cause):
    with pytest.raises(PlayerError, match=cause):
        play_back(maker(Build(tmp_path, API4_PLAYER)), monkeypatch, [hello(), READY, message])
