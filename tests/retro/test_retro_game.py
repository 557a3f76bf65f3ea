"""RetroGame-v0 against stock stable-retro, which runs the scenario on every frame."""

import json
from contextlib import closing
from itertools import product

import numpy as np
import pytest
from gymnasium.wrappers import GrayscaleObservation
from hypothesis import given
from hypothesis import strategies as st

from gym_arcade.errors import InvalidInput
from gym_arcade.retro.consoles import STOCK_DATA, button_names, stable_retro
from gym_arcade.retro.integration import find_integration, installed
from gym_arcade.retro.integration.loading import is_excused
from gym_arcade.retro.integration.scenario import TESTS, scenario_faults, watched_variables
from gym_arcade.retro.integration.validation import data_faults
from gym_arcade.retro.process.emulator import Emulator
from gym_arcade.retro.process.frames import write_grey
from tests.retro.games import ARENA, arena_copy, make, stock

ACTIONS = {"actions": [[["B"], ["RIGHT"], ["A"]]]}
FALL = {"measurement": "delta", "op": "negative"}
EVENT_DRIVEN = {
    "falls and rises": {"reward": {"variables": {"boss_hp": {"penalty": -1}, "x": {"reward": 0.5, "penalty": 2}}}},
    "a test of a change": {"reward": {"variables": {"boss_hp": {"op": "equal", "reference": -7, "reward": 3}}}},
    "an ending on a change": {"done": {"variables": {"player_hp": FALL}}},
    "nested endings": {
        "done": {"nodes": {"a": {"condition": "all", "variables": {"boss_hp": FALL, "player_hp": {"op": "nonzero"}}}}}
    },
}
EVERY_FRAME = {
    "time": {"reward": {"time": {"reward": -0.25}}},
    "a level": {"reward": {"variables": {"player_hp": {"measurement": "absolute", "reward": 1}}}},
    "standing still": {"rewards": [{"variables": {"x": {"op": "zero", "reward": 1}}}]},
    "an ending on no change": {
        "done": {
            "condition": "all",
            "variables": {"x": {"measurement": "delta", "op": "zero"}, "y": {"op": "less-than", "reference": 100}},
        }
    },
    "a script": {"scripts": ["count.lua"], "reward": {"script": "lua:count"}},
}


def assert_equal_to_stock(game, name, roots, steps):
    with make("RetroGame-v0", game=game, frame_skip=3) as env:
        actions = np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist()
        ours, starts = [], [env.reset(seed=0)[1]]
        for action in actions:
            ours.append(env.step(action))
            if ours[-1][2]:
                starts.append(env.reset()[1])
    with stock(name, *roots) as env:
        grey, terminated = GrayscaleObservation(env), True
        for step, (action, (observation, our_reward, our_end, _, our_info)) in enumerate(
            zip(actions, ours, strict=True)
        ):
            if terminated:
                env.reset()
                if "random_state" in (start := starts.pop(0)):
                    env.set_value("random_state", start["random_state"])
            reward = 0
            for _ in range(3):
                screen, paid, terminated, _, info = env.step(action)
                reward += paid
                if terminated:
                    break
            assert (our_reward, our_end, our_info) == (reward, terminated, info)
            if step % 20 == 19:
                assert np.abs(grey.observation(screen) - observation[-1].astype(int)).max() <= 1
    assert any(step[1] or step[2] for step in ours)


@pytest.mark.parametrize("case", EVENT_DRIVEN | EVERY_FRAME)
def test_any_scenario_pays_and_ends_as_in_stock(tmp_path, case):
    scenario = (EVENT_DRIVEN | EVERY_FRAME)[case] | ACTIONS | {"crop": [8, 16, 200, 0]}
    folder = arena_copy(tmp_path, scenario)
    (folder / "count.lua").write_text("frames = 0\nfunction count() frames = frames + 1 return frames end")
    assert (watched_variables(scenario) is None) == (case in EVERY_FRAME)
    assert_equal_to_stock(folder, folder.name, [tmp_path], steps=90)


def test_frames_are_skipped_only_for_ops_that_stock_pays_nothing_on_no_change(tmp_path):
    with closing(Emulator(ARENA / "rom.gba")) as emulator:
        for op, reference in product([*TESTS, "sign"], (-5, 0, 5)):
            scenario = {"reward": {"variables": {"x": {"op": op, "reference": reference, "reward": 1}}}}
            (tmp_path / "scenario.json").write_text(json.dumps(scenario))
            emulator.attach(data := stable_retro.data.GameData())
            assert data.load(str(ARENA / "data.json"), str(tmp_path / "scenario.json"))
            data.update_ram()
            data.update_ram()
            assert (watched_variables(scenario) is None) == bool(data.current_reward()), (op, reference)


def test_the_boss_scenario_is_as_in_stock():
    assert_equal_to_stock("BossArena", ARENA.name, [], steps=350)


def test_airstriker_is_as_in_stock():
    assert_equal_to_stock("airstriker", "Airstriker-Genesis-v0", [], steps=300)


def test_idle_frames_let_seeds_differ_in_a_game_with_no_known_random_state():
    with make("RetroGame-v0", game="Airstriker-Genesis", noop_max=30) as env:
        starts = [env.reset(seed=seed)[0].tobytes() for seed in (0, 1, 2, 3, 0)]
    assert starts[0] == starts[-1] and len(set(starts)) > 2


def test_save_ram_does_not_outlive_an_episode():
    with make() as env:
        env.reset()
        emulator = env.unwrapped._sessions[0]._emulator
        assert isinstance(emulator, Emulator)
        fresh = emulator.save_ram()
        emulator.write_save_ram(b"progress")
        assert emulator.save_ram() != fresh
        env.reset()
        assert emulator.save_ram() == fresh


def test_stock_integrations_pass_the_checks_or_are_excused():
    """A thousand working integrations show that the checks do not cry wolf."""
    faulty = []
    for name, integration in installed().items():
        if (STOCK_DATA / "stable" / name / "scenario.json").exists() and "-Genesis" in name:
            data, scenario = integration.json("data.json"), integration.json("scenario.json")
            faults = [*data_faults(data), *scenario_faults(scenario, data["info"], button_names("Genesis"))]
            assert all("multiplies rises only" in fault and is_excused(fault, integration) for fault in faults)
            faulty.append(bool(faults))
    assert len(faulty) > 200 and sum(faulty) < 20


def test_a_misspelt_game_gets_a_suggestion():
    with pytest.raises(InvalidInput, match="did you mean Airstriker-Genesis-v0"):
        find_integration("Airstricker-Genesis")
    with pytest.raises(InvalidInput, match="game="):
        make("RetroGame-v0")


def test_a_game_with_no_state_starts_from_power_on(tmp_path):
    folder = arena_copy(tmp_path, {})
    (folder / "metadata.json").write_text(json.dumps({}))
    with make("RetroGame-v0", game=folder, frame_skip=150) as env:
        for _ in range(2):
            assert (env.reset()[1]["game_mode"], env.step(0)[4]["game_mode"]) == (0, 1)


@given(st.integers(1, 12), st.integers(1, 12), st.integers(1, 4), st.integers(1, 4))
def test_a_smaller_frame_is_the_mean_of_blocks(rows, columns, tall, wide):
    levels = np.random.default_rng(0).integers(256, size=(rows * tall, columns * wide), dtype=np.uint8)
    frame = np.empty((rows, columns), np.uint8)
    write_grey(np.dstack([levels] * 3), frame)
    assert np.array_equal(frame, levels.reshape(rows, tall, columns, wide).sum((1, 3)) // (tall * wide))


@given(st.integers(8, 90), st.integers(8, 90))
def test_no_size_crops_the_edges(rows, columns):
    screen, frame = np.zeros((40, 60, 3), np.uint8), np.empty((rows, columns), np.uint8)
    screen[-1, -1] = screen[0, 0] = 255
    write_grey(screen, frame)
    assert frame[0, 0] and frame[-1, -1] and not frame[0, -1]
