"""Our codec and the stand-in's, against messages serialised by Unity's own classes."""

import json
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gym_arcade.unity import api4
from gym_arcade.unity.player import player_seed
from tests.unity import api4_player as stand_in
from tests.unity.stand_ins import HERE

UNITY = {entry["name"]: bytes.fromhex(entry["hex"]) for entry in json.loads((HERE / "api4_messages.json").read_text())}


def test_our_replies_are_unitys_bytes():
    from gym_arcade.unity.relay import QUIT

    assert api4.seed_reply(7) == UNITY["seed"]
    assert api4.reset_reply(True) == UNITY["reset"]
    assert api4.step_reply("BananaBrain", 0, True) == UNITY["action_0"]
    assert api4.step_reply("BananaBrain", 3, True) == UNITY["action_3"]
    assert UNITY["quit"] == QUIT


def test_we_read_unitys_hello():
    hello = api4.UnityMessage.loads(UNITY["hello"]).output.hello
    assert hello == api4.Hello("API-4", [api4.Brain(37, 1, 4, [], api4.DISCRETE, "BananaBrain")])


@pytest.mark.parametrize(
    ("name", "reward", "done", "speed"),
    [("observation", 0.0, False, 7.8105), ("rewarded", -1.0, False, 10.5167), ("last", 1.0, True, 0.0)],
)
def test_we_read_unitys_reports_and_the_stand_in_writes_them(name, reward, done, speed):
    report = api4.UnityMessage.loads(UNITY[name]).output.report
    (agent,) = report.brains[0].value.agents
    values = struct.unpack("<37f", agent.observation)
    assert (agent.reward, agent.done, agent.max_step_reached, report.global_done) == (reward, done, done, done)
    assert values[36] == pytest.approx(speed, abs=1e-4)
    assert stand_in.report(values, 0.0, reward, done) == UNITY[name]


def test_the_stand_in_greets_and_listens_as_unity_does():
    assert (stand_in.hello(), stand_in.READY) == (UNITY["hello"], UNITY["ready"])
    assert [stand_in.understand(UNITY[name]) for name in ("seed", "reset", "action_3", "quit")] == [
        {"command": "seed", "seed": 7},
        {"command": "reset", "training": True},
        {"command": "step", "training": True, "action": 3},
        {"command": "quit"},
    ]


@given(st.integers(0, 2**31) | st.integers(2**31, 2**80))
def test_any_seed_reaches_the_player_as_the_same_int32(seed):
    sent = stand_in.understand(api4.seed_reply(player_seed(seed)))["seed"]
    assert sent == player_seed(seed)
    assert sent == seed if seed < 2**31 else 2**30 <= sent < 2**31


def test_seeds_that_differ_only_in_their_high_bits_stay_apart():
    seeds = [run * 2**32 + game for run in range(30) for game in range(16)]
    assert len({player_seed(seed) for seed in seeds}) == len(seeds)
