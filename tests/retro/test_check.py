import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gym_arcade.cli import main
from gym_arcade.errors import InvalidInput
from gym_arcade.retro.integration.scenario import scenario_faults
from gym_arcade.retro.integration.validation import data_faults, metadata_faults
from gym_arcade.retro.process import workers
from gym_arcade.retro.tools.check import check
from tests.retro.games import ARENA, BOSS_HP, arena_copy, arena_state, make, stand_in_for_aria

SOUND = {
    "reward": {"variables": {"boss_hp": {"penalty": -1}}},
    "done": {"variables": {"player_hp": {"op": "less-or-equal", "reference": 0}}},
}
SCRIPTED = {"scripts": ["script.lua"], "reward": {"script": "lua:fight_reward"}}


def variable(**fields):
    return {"info": {name: {"address": BOSS_HP, "type": "<i2"} | fields for name in ("boss_hp", "player_hp")}}


def reward(**term):
    return {"reward": {"variables": {"boss_hp": term}}}


def done(**term):
    return {"done": {"variables": {"player_hp": term}}}


TRAPS = [
    ("data.json", variable(address=0x1490), "data.json: info.boss_hp.address: 5264 is not in the console's memory"),
    ("data.json", variable(address=0x0203FFFF), "data.json: info.boss_hp.address: 33816575 is not in"),
    ("data.json", variable(address=0x0E000010), "data.json: info.boss_hp.address: 234881040 is in save RAM"),
    ("data.json", variable(type="i2"), "data.json: info.boss_hp.type"),
    ("data.json", variable(address="33559696"), "data.json: info.boss_hp.address"),
    (
        "data.json",
        '{"info": {\n"a": {"address": 0x02001490}}}',
        "data.json, line 2: numbers must be decimal; write 335",
    ),
    ("data.json", '{"info": {\n\n"a": {"address": "0x2001490"}}}', "data.json, line 3: numbers must be decimal"),
    ("data.json", '{"info": {\r\n"a": {},\r\n}}', "data.json, line 2: remove the trailing comma"),
    ("data.json", '{"info": {"a": {}, "a": {}}}', "data.json: 'a' appears twice"),
    ("scenario.json", "{\n'reward': {}}", "scenario.json, line 2: not valid JSON"),
    ("scenario.json", reward(reward=-1), "scenario.json: reward.variables.boss_hp.reward: multiplies rises only"),
    ("scenario.json", reward(), "scenario.json: reward.variables.boss_hp: pays nothing"),
    ("scenario.json", reward(reward="1"), "scenario.json: reward.variables.boss_hp.reward: must be a number"),
    ("scenario.json", reward(penality=-1), "reward.variables.boss_hp.penality: 'penality' is unknown; did you mean"),
    (
        "scenario.json",
        reward(op="negative", penalty=1),
        "scenario.json: reward.variables.boss_hp.penalty: does nothing",
    ),
    ("scenario.json", {"reward": {"time": {"penalty": 1}}}, "scenario.json: reward.time.penalty: does nothing"),
    (
        "scenario.json",
        {"reward": {"variables": {"bos_hp": {"reward": 1}}}},
        "bos_hp: 'bos_hp' is unknown; did you",
    ),
    ("scenario.json", done(op="equals"), "done.variables.player_hp.op: 'equals' is unknown; did you mean 'equal'?"),
    ("scenario.json", done(op="positive"), "scenario.json: done: is true as soon as CinderWarden starts"),
    ("scenario.json", done(op="zero", measurement="change"), "done.variables.player_hp.measurement"),
    ("scenario.json", {"done": {"condition": "All"}}, "scenario.json: done.condition"),
    ("scenario.json", {"done": {"nodes": {"a": done(op="nil")["done"]}}}, "done.nodes.a.variables.player_hp.op"),
    ("scenario.json", {"actions": [[[None]]]}, "scenario.json: actions: None is unknown"),
    ("scenario.json", {"crop": [300, 0, 8, 8]}, "scenario.json: crop"),
    ("scenario.json", {"reward": {"script": "lua:pay"}}, "scenario.json: reward.script: list the Lua file"),
    ("scenario.json", SCRIPTED | {"scripts": ["gone.lua"]}, "scenario.json: scripts: there is no file 'gone.lua'"),
    ("scenario.json", SCRIPTED | {"reward": {"script": "lua:typo"}}, "scenario.json: scripts: "),
    ("scenario.json", reward(reward=1e300), "scenario.json: reward.variables.boss_hp.reward: must be a number below"),
    ("scenario.json", {"actions": [[[], ["B"]]] * 40}, "scenario.json: actions: the groups combine into more than"),
    ("scenario.json", '{"done": ' + '{"nodes": {"a": ' * 200 + "{}" + "}}" * 200 + "}", "is nested too deeply"),
    ("data.json", '{"info": {"\\ud800": {}}}', "data.json: 'utf-8' codec can't encode"),
    ("metadata.json", {"default_state": "~nobody" * 99}, "has no start state '~nobody"),
    ("metadata.json", {"original_rom_name": 1}, "metadata.json: original_rom_name: must be a name"),
    ("metadata.json", {"default_state": "Gone"}, "has no start state 'Gone'"),
    ("metadata.json", {"default-state": "CinderWarden"}, "metadata.json: default-state: did you mean"),
    ("rom.sha", "0" * 40, "is not in rom.sha"),
    ("CinderWarden.state", b"\7" + arena_state()[1:], "CinderWarden.state is from a newer mGBA"),
    ("CinderWarden.state", arena_state()[:16] + b"X" + arena_state()[17:], "is a state of XOSSARENA"),
]


@pytest.mark.parametrize(("file", "content", "fault"), TRAPS, ids=[trap[2] for trap in TRAPS])
def test_check_names_each_trap_and_the_environment_refuses_it(tmp_path, file, content, fault):
    folder = arena_copy(tmp_path, SOUND)
    text = json.dumps(content) if isinstance(content, dict) else content
    (folder / file).write_bytes(text.encode() if isinstance(text, str) else text)
    assert any(fault in found for found in check(folder, frames=10).faults)
    with pytest.raises(InvalidInput, match=re.escape(fault)):
        make("RetroGame-v0", game=folder)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("function pay() return data.nothing end", "scenario.json: scripts: "),
        ("\nfunction pay( return 1 end", "scripts: Lua call failed: pay.lua:2: "),
        ("function pay() return 1 end\n\ntypo()", "pay.lua:3: attempt to call global 'typo'"),
        ("function Pay() end", "no script defines the function pay"),
        ("function pay() error() end", "scenario.json: scripts: "),
        ("function pay() return 0 / 0 end", "scenario.json: reward: came to nan"),
        ("function pay() data['\\255'] = 1 end", "name is not UTF-8"),
        ("function pay() while true do end end", "pay.lua hangs the emulator"),
    ],
)
def test_broken_lua_is_a_fault_and_no_crash(tmp_path, monkeypatch, source, cause):
    monkeypatch.setattr(workers, "SECONDS_A_FRAME", 0.5)
    folder = arena_copy(tmp_path, {"scripts": ["pay.lua"], "reward": {"script": "pay"}})
    (folder / "pay.lua").write_text(source)
    assert cause in check(folder, frames=10).faults[0]


def test_a_watch_list_that_changes_the_pay_is_a_fault(tmp_path):
    folder = arena_copy(tmp_path, {"scripts": ["pay.lua"], "reward": {"script": "pay"}, "watch": ["boss_hp"]})
    (folder / "pay.lua").write_text("function pay() return 1 end")
    assert check(folder, frames=10).faults[0].startswith("scenario.json: watch: ")


def test_files_as_windows_saves_them_play_like_clean_ones(tmp_path):
    folder = arena_copy(tmp_path / "Mes jeux préférés", name="Boss Arène 日本")
    for file in (*folder.glob("*.json"), folder / "script.lua", folder / "rom.sha"):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    typed, clean = check(folder, frames=300), check(ARENA, frames=300)
    assert (typed.faults, typed.warnings, typed.play) == ([], [], clean.play)


def test_what_may_be_meant_is_a_warning(tmp_path):
    folder = arena_copy(tmp_path, {"reward": {"variables": {"player_hp": {"reward": 1}}}})
    (folder / "data.json").write_text((folder / "data.json").read_text().replace("<i2", "<u2"))
    (folder / "rom.sav").write_bytes(bytes(512))
    report = check(folder, frames=1200)
    assert not report.faults
    assert [warning.split(": ")[:2] for warning in report.warnings][1:] == [
        ["scenario.json", "done"],
        ["data.json", "info.player_hp.type"],
    ]
    assert report.warnings[0].startswith("rom.sav: is ignored")


def test_the_command_confirms_aria_and_fails_on_a_fault(user_data, capsys):
    with pytest.raises(SystemExit, match="1 fault"):
        main(["retro", "check", "AriaOfSorrow"])
    assert "gym-arcade retro import" in capsys.readouterr().out
    stand_in_for_aria(user_data)
    main(["retro", "check", "AriaOfSorrow", "--frames", "300", "--json"])
    play = json.loads(capsys.readouterr().out)["play"]
    assert play["boss"] == "creaking_skull in slot 30"
    assert play["gained"] == 240 - play["variables"]["boss_hp"]["last"] > 0
    assert play["variables"]["room"]["changes"] == 0


KEYS = st.sampled_from(
    [
        "info",
        "reward",
        "rewards",
        "done",
        "variables",
        "nodes",
        "condition",
        "time",
        "script",
        "scripts",
        "op",
        "penalty",
        "reference",
        "watch",
        "crop",
        "actions",
        "address",
        "type",
        "bosses",
        "state",
        "default_state",
        "hp",
    ]
)
JSON = st.recursive(
    st.none() | st.integers() | st.floats() | KEYS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner)
)


@given(st.dictionaries(KEYS, JSON))
def test_any_json_gives_messages_and_never_an_exception(document):
    faults = [*data_faults(document), *metadata_faults(document), *scenario_faults(document, ["hp"], ["B"])]
    assert all(re.match(r"\w+\.json: ", fault) for fault in faults)
