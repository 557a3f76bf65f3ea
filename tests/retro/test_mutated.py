"""Seeded damage to every file that we read. Each use of it must work, or give one line that names a file."""

import gzip
import io
import json
import random
import re
import zipfile
from contextlib import contextmanager

import numpy as np
import pytest

from gym_arcade.errors import ArcadeError
from gym_arcade.retro.process import workers
from gym_arcade.retro.tools.check import check
from gym_arcade.retro.tools.importing import import_file
from tests.mutations import mutate_bytes, mutate_json
from tests.retro.games import ARENA, arena_copy, arena_state, make

PLAIN = {
    "reward": {"variables": {"boss_hp": {"penalty": -1}}, "time": {"reward": 0.5}},
    "done": {"condition": "any", "nodes": {"a": {"variables": {"player_hp": {"op": "equal", "reference": 0}}}}},
    "crop": [0, 8, 200, 100],
    "actions": [[[], ["B"]], [[], ["LEFT"]]],
}


@contextmanager
def works_or_names_a_file():
    try:
        yield
    except ArcadeError as error:
        assert re.fullmatch(r".*(\.(json|lua|sha|state|zip|gba)|start state).*", str(error))


def play(name, **keywords):
    with works_or_names_a_file(), make(name, **keywords) as env:
        env.reset(seed=0)
        observation, reward, *_ = env.step(0)
        assert observation in env.observation_space and np.isfinite(reward)


def damage(path, rng):
    content = path.read_bytes()
    if path.suffix == ".json" and rng.random() < 0.8:
        path.write_text(json.dumps(mutate_json(json.loads(content), rng)))
    else:
        path.write_bytes(mutate_bytes(gzip.decompress(content) if path.suffix == ".state" else content, rng))


@pytest.mark.parametrize(
    "file", ["data.json", "scenario.json", "metadata.json", "script.lua", "rom.sha", "rom.gba", "CinderWarden.state"]
)
def test_an_integration_with_one_damaged_file(tmp_path, monkeypatch, file):
    monkeypatch.setattr(workers, "SECONDS_A_FRAME", 1)
    for seed in range(20 if file.endswith(".json") else 8):
        monkeypatch.setenv("GYM_ARCADE_DATA", str(tmp_path / str(seed)))
        plain = PLAIN if seed % 2 and file in ("data.json", "scenario.json") else None
        folder = arena_copy(tmp_path / str(seed) / "integrations", plain, ARENA.name)
        if file == "rom.gba":
            (folder / "rom.sha").unlink()
        damage(folder / file, random.Random(seed))
        if seed % 4 == 0:
            play("BossArena-v0")
        else:
            play("RetroGame-v0", game=folder)
        if seed % 7 == 0:
            with works_or_names_a_file():
                check(folder, frames=2)


def test_a_damaged_archive_or_packed_state(tmp_path):
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("é.gba"), (ARENA / "rom.gba").read_bytes()[:256], zipfile.ZIP_DEFLATED)
    for name, content, count in (
        ("a.zip", zipped.getvalue(), 60),
        ("a.state", gzip.compress(arena_state(), mtime=0), 10),
    ):
        for seed in range(count):
            (tmp_path / name).write_bytes(mutate_bytes(content, random.Random(seed)))
            with works_or_names_a_file():
                import_file(tmp_path / name, ARENA.name, "Mine", force=True)


@pytest.mark.parametrize("suffix", [".nds", ".chd", ".md", ".sfc", ".pce"])
def test_noise_for_a_rom(tmp_path, suffix):
    """Some of these crash their cores, and some draw nothing."""
    (tmp_path / "data.json").write_text('{"info": {}}')
    (tmp_path / "scenario.json").write_text("{}")
    (tmp_path / f"rom{suffix}").write_bytes(random.Random(0).randbytes(2**15))
    try:
        with make("RetroGame-v0", game=tmp_path) as env:
            assert env.reset()[0] in env.observation_space
    except ArcadeError as error:
        assert f"rom{suffix}" in str(error)
