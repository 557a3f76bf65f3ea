import hashlib
import shutil
import subprocess
import zlib

import pytest

from gym_arcade.retro.workbench import Workbench
from tests.retro.games import ARENA, ARIA, BOSS, BOSS_HP, SLOT, arena_state, at_random, make, play, skilled

ROM = (ARENA / "rom.gba").read_bytes()


@pytest.mark.skipif(not shutil.which("arm-none-eabi-gcc"), reason="gcc-arm-none-eabi is not installed")
def test_the_source_rebuilds_the_rom_byte_for_byte(tmp_path):
    shutil.copytree(ARENA / "source", tmp_path / "source")
    subprocess.run(["make", "-s", "-C", tmp_path / "source"], check=True)
    assert (tmp_path / "rom.gba").read_bytes() == ROM


def test_the_hash_the_header_and_the_start_state_belong_to_the_rom():
    assert (ARENA / "rom.sha").read_text().strip() == hashlib.sha1(ROM).hexdigest()
    assert (sum(ROM[0xA0:0xBE]) + 0x19) % 256 == 0
    assert int.from_bytes(arena_state()[8:12], "little") == zlib.crc32(ROM)


def test_the_input_script_remakes_the_start_state_byte_for_byte():
    with Workbench(ARENA, power_on=True) as bench:
        bench.run_script(ARENA / "source" / "start-inputs.txt")
        assert bench.emulator.state() == arena_state()


@pytest.mark.parametrize("file", ["scenario.json", "script.lua"])
def test_aria_is_judged_by_the_same_rules(file):
    assert (ARENA / file).read_bytes() == (ARIA / file).read_bytes()


@pytest.mark.parametrize("frame_skip", [2, 4])
def test_skill_wins_from_the_screen_alone(frame_skip):
    with make(frame_skip=frame_skip) as env:
        assert all(play(env, skilled, seed)[1][3]["won"] for seed in range(8))


def test_random_play_lands_blows_but_seldom_wins():
    with make() as env:
        fights = [play(env, at_random(seed), seed) for seed in range(30)]
    assert sum(last[3]["won"] for _, last in fights) < 3
    assert sum(sum(rewards) > 0 for rewards, _ in fights) > 25


@pytest.mark.parametrize("action", range(8))
def test_holding_one_action_never_wins(action):
    with make(frame_skip=8) as env:
        assert not any(play(env, lambda *_: action, seed)[1][3]["won"] for seed in range(12 if action == 0 else 2))


def test_it_has_arias_traps(tmp_path):
    """Body parts share the boss's id, the last blow leaves negative HP, and then the slot is cleared."""
    (tmp_path / "weak.state").write_bytes(arena_state((BOSS_HP, b"\3\0")))
    with Workbench("BossArena", tmp_path / "weak.state") as bench:

        def read(address, size):
            return bench.emulator.ram()[0x02000000][address - 0x02000000 :][:size]

        assert read(BOSS + 0x36, 1) == read(BOSS - SLOT + 0x36, 1) == b"\x21"
        bench.press(["RIGHT", "B"], 70)
        assert int.from_bytes(read(BOSS_HP, 2), "little", signed=True) == -4
        bench.press([], 90)
        assert read(BOSS, SLOT) == bytes(SLOT)
