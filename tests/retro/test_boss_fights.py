import gzip
import hashlib
import json
from contextlib import closing

import numpy as np
import pytest
from gymnasium.error import ClosedEnvironmentError, ResetNeeded
from hypothesis import given
from hypothesis import strategies as st

from gym_arcade.errors import InvalidInput
from gym_arcade.retro.consoles import stable_retro
from gym_arcade.retro.env.boss_fights import boss_arena
from gym_arcade.retro.process.emulator import Emulator
from gym_arcade.retro.process.evaluator import ScenarioEvaluator
from gym_arcade.retro.tools.importing import import_file
from tests.retro import games
from tests.retro.games import ARIA, BOSS, BOSS_HP, GAME_MODE, PLAYER_HP, UP, at_random, make, play, skilled, stock


def evaluated(*frames, **keywords):
    """What the scenario makes of these writes to RAM, one list of (address, type, value) a frame."""
    game = boss_arena(**keywords).game
    with closing(Emulator(game.rom)) as emulator:
        emulator.restore(game.state)
        evaluator, verdicts = ScenarioEvaluator(game, emulator), []
        for writes in frames:
            for write in writes:
                emulator.data.memory.assign(*write)
            verdicts.append((*evaluator.evaluate(), bool(evaluator.variables()["won"])))
        return verdicts


def test_the_task_is_the_original_one():
    with make() as env:
        observation, info = env.reset(seed=0)
        assert env.unwrapped.action_buttons == (
            *(("B",), ("A",), ("UP",), ("DOWN",), ("LEFT",), ("RIGHT",), ("L",), ("UP", "B")),
        )
    assert (observation.shape, observation.dtype) == ((2, 160, 240), np.uint8)
    assert info == {"boss_hp": 240, "player_hp": 100, "won": False}


def test_arias_addresses_are_the_documented_ones():
    variables = json.loads((ARIA / "data.json").read_text())["info"]
    assert variables["boss_hp"] == {"address": 0x02001490, "type": "<i2"}
    assert variables["player_hp"] == {"address": 0x0201327A, "type": "<i2"}
    assert json.loads((games.ARENA / "data.json").read_text())["info"].items() <= variables.items()


def test_the_released_fight_does_not_change():
    digest = hashlib.sha256()

    def policy(observation, step):
        digest.update(observation)
        return step * step % 11 % 8

    with make() as env:
        rewards, _ = play(env, policy, seed=7)
    assert (len(rewards), sum(rewards), digest.hexdigest()[:16]) == (493, 210, "1d4aad210e011029")


def test_a_won_fight_sums_to_the_starting_hp_and_ends_on_the_killing_blow():
    with make() as env:
        rewards, (_, terminated, truncated, info) = play(env, skilled, seed=0)
    assert (sum(rewards), rewards[-1]) == (240, 240 % 7)
    assert (terminated, truncated, info["won"], info["boss_hp"]) == (True, False, True, 0)


def test_a_lost_fight_charges_only_the_hp_that_there_was():
    with make(damage_penalty=0.5) as env:
        rewards, (_, terminated, _, info) = play(env, lambda *_: UP, seed=0)
    assert [reward for reward in rewards if reward] == [-11, -11, -11, -11, -6]
    assert terminated and info == {"boss_hp": 240, "player_hp": 0, "won": False}


@given(st.lists(st.integers(1, 400), max_size=8), st.integers(-300, 0))
def test_any_course_of_wounds_and_healing_sums_to_the_starting_hp(living, dead):
    verdicts = evaluated(*([(BOSS_HP, "<i2", hp)] for hp in [*living, dead]))
    assert sum(reward for reward, _, _ in verdicts) == 240
    assert [verdict[1:] for verdict in verdicts] == [(False, False)] * len(living) + [(True, True)]


@pytest.mark.parametrize(("update", "hp"), [(0, 0), (0x08000201, 3), (0x08000201, -3), (games.MANTICORE, 0)])
def test_a_slot_cleared_or_reused_pays_nothing_and_is_no_win(update, hp):
    assert evaluated([(BOSS, "<u4", update), (BOSS_HP, "<i2", hp)]) == [(0, True, False)]


def test_game_over_ends_the_fight_and_healing_pays_nothing():
    frames = [(PLAYER_HP, "<i2", 60)], [(PLAYER_HP, "<i2", 90)], [(GAME_MODE, "|u1", 5)]
    assert evaluated(*frames, damage_penalty=2) == [(-80, False, False), (0, False, False), (0, True, False)]


def test_the_time_limit_truncates_and_then_a_reset_is_needed():
    with make(max_frames=21) as env:
        rewards, (_, terminated, truncated, _) = play(env, lambda *_: UP, seed=0)
        assert (len(rewards), terminated, truncated) == (11, False, True)
        with pytest.raises(ResetNeeded):
            env.step(0)


def test_a_seed_repeats_its_fight_whatever_ran_before_and_100_seeds_differ():
    def fight(seed):
        frames = [env.reset(seed=seed)[0], *(env.step(UP)[0] for _ in range(14))]
        return hashlib.sha256(np.array(frames)).digest()

    with make(frame_skip=12, frame_stack=1) as env:
        fights = [fight(seed) for seed in range(100)]
        assert len({*fights, fight(None), fight(2**63)}) == 102
        assert [fight(seed) for seed in (50, 0)] == [fights[50], fights[0]]


def test_a_recording_replays_in_stock_stable_retro(tmp_path):
    for _ in range(2):
        with make(record=tmp_path / "é films", render_mode="rgb_array") as env:
            rewards, _ = play(env, at_random(0), seed=3)
            last_screen = env.render()
    first, _ = sorted((tmp_path / "é films").iterdir())
    movie = stable_retro.Movie(str(first))
    movie.step()
    with stock(movie.get_game(), state=None, use_restricted_actions=stable_retro.Actions.ALL) as replay:
        replay.initial_state = movie.get_state()
        replay.reset()
        steps = []
        while movie.step():
            steps.append(replay.step([movie.get_key(button, 0) for button in range(replay.num_buttons)]))
    assert sum(step[1] for step in steps) == sum(rewards) > 0
    assert [step[2] for step in steps] == [False] * (len(steps) - 1) + [True]
    assert np.array_equal(steps[-1][0], last_screen)


def test_nothing_crashes_after_close():
    with make(render_mode="rgb_array") as env:
        env.reset()
        env.render()
    env.close()
    for use in (env.reset, env.render, lambda: env.unwrapped.step(0)):
        with pytest.raises(ClosedEnvironmentError):
            use()


@pytest.mark.parametrize(
    "keywords",
    [
        {"damage_penalty": -1},
        {"damage_penalty": float("nan")},
        {"damage_penalty": "1"},
        {"frame_skip": 0},
        {"screen_size": 84},
        {"record": True},
        {"state": "Nowhere"},
        {"boss": "manticore"},
    ],
)
def test_a_wrong_keyword_is_named(keywords):
    with pytest.raises(InvalidInput, match=next(iter(keywords))):
        make(**keywords)


def test_a_folder_of_the_same_name_does_not_replace_the_game(tmp_path, monkeypatch):
    games.arena_copy(tmp_path, {}, name=games.ARENA.name)
    monkeypatch.chdir(tmp_path)
    with make() as env:
        assert env.reset()[1]["boss_hp"] == 240


def test_aria_without_a_rom_or_a_state_gives_the_commands(user_data):
    with pytest.raises(InvalidInput, match=r"gym-arcade retro import FILE.*gym-arcade retro capture"):
        make("AriaOfSorrow-v0")
    games.stand_in_for_aria(user_data)
    with pytest.raises(InvalidInput, match=r"'Manticore'.*gym-arcade retro capture AriaOfSorrow-GbAdvance"):
        make("AriaOfSorrow-v0", boss="manticore")


def test_aria_finds_each_states_boss_and_so_can_stock_stable_retro(user_data, tmp_path):
    games.stand_in_for_aria(user_data)
    (tmp_path / "fight.state").write_bytes(gzip.compress(games.boss_moved(3, games.MANTICORE, hp=100)))
    assert import_file(tmp_path / "fight.state", ARIA.name).path.name == "Manticore.state"
    with make("AriaOfSorrow-v0", boss="manticore") as env:
        rewards, (*_, info) = play(env, skilled, seed=0)
    assert sum(rewards) == 100 and info["won"]
    with pytest.raises(InvalidInput, match="pass boss='manticore'"):
        make("AriaOfSorrow-v0", state="Manticore")
    with stock(ARIA.name, user_data, games.SHIPPED, state="Manticore", info="Manticore") as env:
        rewards, (*_, info) = play(env, lambda *_: 0, seed=0)
    assert sum(rewards) == 100 - max(info["boss_hp"], 0) > 0


@pytest.mark.parametrize(
    ("change", "reason"),
    [((BOSS, bytes(0x84)), "no living boss"), ((BOSS_HP, b"\xfd\xff"), "no living boss"), ((GAME_MODE, b"\5"), "play")],
)
def test_a_state_with_no_fight_is_refused(tmp_path, change, reason):
    (tmp_path / "late.state").write_bytes(games.arena_state(change))
    with pytest.raises(InvalidInput, match=reason):
        make(state=tmp_path / "late.state")
