import itertools
import json
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gym_arcade.cli import main
from gym_arcade.errors import InvalidInput
from gym_arcade.retro.tools.inputs import Clue, Press, read_inputs
from gym_arcade.retro.tools.search import Candidate, RamSearch
from gym_arcade.retro.workbench import Workbench
from tests.retro.games import AIRSTRIKER, ARENA, BOSS_HP, PLAYER_HP, arena_copy


@given(st.sampled_from(["|u1", "|i1", "<u2", "<i2", "<u4", "<i4", ">u2", ">i4"]), st.integers(0, 60), st.data())
def test_a_planted_variable_survives_every_true_clue_and_noise_does_not(kind, offset, data):
    limits, noise = np.iinfo(np.dtype(kind)), np.random.default_rng(0)
    values = data.draw(st.lists(st.integers(limits.min, limits.max), min_size=7, max_size=7))
    rams = []
    for value in np.repeat(values, 2):
        rams.append(bytearray(noise.bytes(64)))
        rams[-1][offset : offset + int(kind[2])] = np.array(value, kind).tobytes()
    search = RamSearch(lambda: {1000: bytes(rams.pop(0))}, ">" if kind[0] == ">" else "<")
    for old, new in itertools.pairwise(values):
        search.narrow("equal", old)
        search.narrow("rose" if new > old else "fell" if new < old else "unchanged")
    assert Candidate(1000 + offset, kind, values[-1]) in search.candidates()
    assert all(offset <= one.address - 1000 < offset + 4 for one in search.candidates())


@pytest.mark.parametrize(("word", "kind"), [(1, "|i1"), (2, "<i2"), (4, "<i4")])
def test_a_small_value_is_taken_to_be_as_wide_as_the_consoles_word(word, kind):
    search = RamSearch(lambda: {0: b"\t\t\t\t\3\0\0\0"}, "<", word)
    search.narrow("equal", 3)
    assert search.answer() == Candidate(4, kind, 3)


def test_it_covers_both_memories_in_a_few_megabytes():
    with Workbench("BossArena") as bench:
        tracemalloc.start()
        search = bench.search()
        left = search.narrow("unchanged")
        search.candidates()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        with pytest.raises(InvalidInput, match="a clue is"):
            search.narrow("equal")
    assert left == sum(2 * (size + size - 1 + size - 3) for size in (256 * 1024, 32 * 1024))
    assert peak < 20e6


def test_an_unknown_value_is_found_from_its_changes_alone():
    with Workbench("BossArena") as bench:
        search, hp = bench.search(), 240
        for _ in range(60):
            bench.press(["B"], 5)
            before, hp = hp, bench.emulator.ram()[0x02000000][BOSS_HP - 0x02000000]
            search.narrow("fell" if hp < before else "unchanged")
    assert Candidate(BOSS_HP, "<i2", hp) in search.candidates()
    assert len(search) < 20


def search_command(tmp_path, game, script, *options):
    (tmp_path / "script.txt").write_text(script)
    main(["retro", "search", str(game), "--script", str(tmp_path / "script.txt"), *options])


def test_the_pick_is_written_but_never_over_a_variable_unasked(tmp_path, capsys):
    folder, script = arena_copy(tmp_path), "equal 100\nwait 140\nequal 78\n"
    before = json.loads((folder / "data.json").read_text())["info"]
    search_command(tmp_path, folder, script, "--name", "life", "--json")
    assert json.loads(capsys.readouterr().out)["candidates"][0]["value"] == 78
    after = (folder / "data.json").read_text()
    assert json.loads(after)["info"] == before | {"life": {"address": PLAYER_HP, "type": "<i2"}}
    for lines, options, reason in [
        (script, ["--name", "x"], "--force"),
        ("equal 100", ["--name", "other"], "--pick"),
        ("equal 100", ["--name", "other", "--pick", "0"], "--pick"),
        ("equal 100\nequal 5", ["--name", "other"], "no address fits"),
    ]:
        with pytest.raises(SystemExit, match=reason):
            search_command(tmp_path, folder, lines, *options)
    assert (folder / "data.json").read_text() == after


def test_an_installed_integration_is_left_alone(tmp_path, user_data):
    before = (ARENA / "data.json").read_bytes()
    search_command(tmp_path, "BossArena", "equal 100", "--name", "life", "--pick", "1")
    assert "life" in (user_data / ARENA.name / "data.json").read_text()
    assert (ARENA / "data.json").read_bytes() == before


def test_genesis_addresses_are_those_of_data_json():
    lives = json.loads((AIRSTRIKER / "data.json").read_text())["info"]["lives"]
    with Workbench("Airstriker") as bench:
        search = bench.search()
        search.narrow("equal", 3)
    assert Candidate(lives["address"], lives["type"], 3) in search.candidates(1000)


def test_scripts_are_read_as_people_type_them(tmp_path):
    path = tmp_path / "script.txt"
    path.write_bytes("\ufeff# café\r\n\r\n Wait\t60 \r\nright + b 30 # go\r\nSTART\r\nEqual to -3\r\nFELL".encode())
    assert read_inputs(path, ["RIGHT", "B", "START"], clues=True) == [
        *(Press((), 60), Press(("RIGHT", "B"), 30), Press(("START",), 1), Clue("equal", -3), Clue("fell")),
    ]
    for text, reason in [("wait 1\nJUMP 3", "line 2"), ("B -3", "line 1"), ("fell", "line 1"), ("B 9999999", "limit")]:
        path.write_text(text)
        with pytest.raises(InvalidInput, match=reason):
            read_inputs(path, ["B"], clues=False)
