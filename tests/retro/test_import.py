import gzip
import hashlib
import json
import zipfile

import pytest

from gym_arcade.errors import InvalidInput
from gym_arcade.retro.integration import roms, states
from gym_arcade.retro.tools.importing import import_file, scaffold
from tests.retro.games import AIRSTRIKER, ARENA, ARIA, BOSS, arena_copy, arena_state, boss_moved, make

ROM = (ARENA / "rom.gba").read_bytes()
STATE = arena_state()


def renamed(content, start, name):
    return content[:start] + name + content[start + 16 :]


def saved(path, content):
    path.write_bytes(content)
    return path


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.fixture
def owned(user_data):
    """A ROM with Aria's header, which the user's rom.sha vouches for."""
    rom = renamed(ROM, 0xA0, b"CASTLEVANIA2A2CE")
    (user_data / ARIA.name).mkdir(parents=True)
    (user_data / ARIA.name / "rom.sha").write_text(hashlib.sha1(rom).hexdigest().upper() + "\r\n")
    return rom


@pytest.mark.parametrize("name", ["aria.gba", "Ária (USA).GBA", "aria.ZIP"])
def test_a_rom_and_a_state_go_to_the_users_folder_and_then_aria_runs(tmp_path, user_data, owned, name):
    extras = {"README.md": "# Hello", "__MACOSX/roms/._Aria.Gba": b"\0\5", "roms/": ""}
    file = (
        zipped(tmp_path / name, extras | {"roms/Aria.Gba": owned}) if "ZIP" in name else saved(tmp_path / name, owned)
    )
    state = saved(tmp_path / "Mine.STATE", renamed(boss_moved(2), 16, b"CASTLEVANIA2A2CE"))
    shipped = sorted(ARIA.iterdir())
    assert "creaking_skull in slot 32" in str(import_file(state))
    assert import_file(file).path == user_data / ARIA.name / "rom.gba"
    assert "already there" in str(import_file(file))
    assert sorted(ARIA.iterdir()) == shipped
    with make("AriaOfSorrow-v0") as env:
        assert env.reset()[1]["boss_hp"] == 240


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.gba", renamed(ROM, 0xA0, b"CASTLEVANIA2A2CP"), r"European release \(A2CP\).*USA release \(A2CE\) only"),
        ("a.gba", renamed(ROM, 0xA0, b"CASTLEVANIA2A2CJ"), "Japanese release"),
        ("a.gba", renamed(ROM, 0xA0, b"CASTLEVANIA2A2CE"), "bad or patched dump"),
        ("a.gba", renamed(ROM, 0xA0, b"OTHER GAME\0\0XYZE"), r"another game, OTHER GAME \(XYZE\)"),
        ("a.gba", b"", "no GbAdvance header"),
        ("a.zip", b"PK not really", "cannot be unpacked"),
        ("a.7z", ROM, "not a ROM"),
        ("a.sav", bytes(2**15), "--sav"),
        ("a.state", b"\7" + STATE[1:], "newer mGBA"),
        ("a.ss1", b"\x89PNG\r\n", "desktop mGBA"),
        ("a.state1", b"RASTATE\1", "RetroArch"),
        ("a.state", STATE[:100_000], "cut short"),
        ("a.state", gzip.compress(STATE)[:500], "damaged"),
        ("a.state", renamed(STATE, 16, b"OTHER GAME\0\0XYZE"), "a state of OTHER GAME"),
        ("a.state", arena_state((BOSS, bytes(4))), "no living boss"),
        ("a.state", b"", "empty"),
        ("a.state", boss_moved(1), "already exists"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_is_named_as_such_and_nothing_is_written(tmp_path, user_data, name, content, reason):
    with pytest.raises(InvalidInput, match=reason):
        import_file(saved(tmp_path / name, content))
    assert not user_data.exists()


def test_a_state_that_only_the_core_can_tell_is_bad_is_refused(tmp_path):
    cycles = 0x20 + 18 * 4
    with pytest.raises(InvalidInput, match="will not load"):
        import_file(saved(tmp_path / "a.state", STATE[:cycles] + b"\xff" * 4 + STATE[cycles + 4 :]), name="Other")
    with pytest.raises(InvalidInput, match="will not load"):
        import_file(saved(tmp_path / "b.state", STATE), "Airstriker")


def test_a_state_for_a_stock_game_goes_to_the_users_folder(user_data):
    stored = import_file(AIRSTRIKER / "Level1.state", "Airstriker", "Mine")
    assert stored.path == user_data / AIRSTRIKER.name / "Mine.state"
    assert import_file(AIRSTRIKER / "Level1.state", "Airstriker", "Mine") == stored


def test_sizes_are_limited_after_unpacking_too(tmp_path, monkeypatch):
    monkeypatch.setattr(roms, "LARGEST_ROM", 2**20)
    monkeypatch.setattr(states, "LARGEST_STATE", 2**20)
    large = bytes(2**20 + 1)
    for file in (
        saved(tmp_path / "a.gba", large),
        zipped(tmp_path / "a.zip", {"a.gba": large}),
        saved(tmp_path / "a.state", gzip.compress(large)),
    ):
        with pytest.raises(InvalidInput, match="limit of 1 MiB"):
            import_file(file)


def test_a_method_that_cannot_be_unpacked_within_a_limit_is_refused_unread(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.gba", ROM)
    with pytest.raises(InvalidInput, match="not Deflate"):
        import_file(tmp_path / "a.zip")


def test_a_rom_goes_where_it_is_found_whatever_its_original_name(tmp_path):
    folder = arena_copy(tmp_path)
    (folder / "rom.gba").unlink()
    (folder / "metadata.json").write_text('{"original_rom_name": "Boss Arena.gba"}')
    assert import_file(ARENA / "rom.gba", folder).path == folder / "rom.gba"


def test_a_zip_of_several_roms_is_ambiguous(tmp_path):
    with pytest.raises(InvalidInput, match="2 ROMs"):
        import_file(zipped(tmp_path / "all.zip", {"a.gba": ROM, "b.gba": ROM}))


def test_a_different_rom_is_replaced_only_when_forced(tmp_path):
    folder = arena_copy(tmp_path)
    (folder / "rom.gba").write_bytes(b"mine")
    with pytest.raises(InvalidInput, match="--force"):
        import_file(ARENA / "rom.gba", folder)
    assert (folder / "rom.gba").read_bytes() == b"mine"
    assert import_file(ARENA / "rom.gba", folder, force=True).path.read_bytes() == ROM


def test_new_scaffolds_a_folder_that_runs_and_never_overwrites_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = zipped(tmp_path / "download.zip", {"my little game (USA) [!].GBA": ROM})
    folder = scaffold(file)
    assert str(folder) == "MyLittleGame-GbAdvance"
    assert (folder / "rom.sha").read_text() == (ARENA / "rom.sha").read_text()
    assert json.loads((folder / "data.json").read_text()) == {"info": {}}
    with make("RetroGame-v0", game=folder) as env:
        assert env.reset()[0].shape == (2, 160, 240)
    with pytest.raises(InvalidInput, match="already exists"):
        scaffold(file)


def test_new_leaves_nothing_behind_for_a_rom_that_cannot_run(tmp_path):
    with pytest.raises(InvalidInput, match="cannot run"):
        scaffold(saved(tmp_path / "junk.nes", b"junk" * 100), tmp_path / "Junk-Nes")
    assert not (tmp_path / "Junk-Nes").exists()
