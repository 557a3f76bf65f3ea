"""Files that the commands of release 0.2.0 (commit d127eb0) wrote still open, and play as they did there.

released/Mine-GbAdvance came from `retro new`, `capture` and `search`. released/data is a data folder, into which our
cartridge and a state were imported as Aria's, and a state of BossArena was captured. Only the ROMs are left out.
"""

import hashlib
import json
import shutil
from contextlib import closing
from pathlib import Path

import gymnasium
import pytest

from gym_arcade.retro.tools.check import check
from tests.retro.games import ARENA

RELEASED = Path(__file__).parent / "released"
CASES = json.loads((RELEASED / "expected.json").read_text())


def played(env_id, keywords):
    """The return of a seeded episode, its length, and a digest of all that it showed."""
    with closing(gymnasium.make(f"gym_arcade:{env_id}", **keywords)) as env:
        digest, rewards, over = hashlib.sha256(env.reset(seed=3)[0]), [], False
        while not over:
            observation, reward, terminated, truncated, info = env.step(len(rewards) ** 2 % 11 % env.action_space.n)
            digest.update(observation.tobytes() + json.dumps(info, sort_keys=True).encode())
            rewards.append(reward)
            over = terminated or truncated
    return [sum(rewards), len(rewards), digest.hexdigest()[:16]]


@pytest.fixture(autouse=True)
def released_files(tmp_path, monkeypatch):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    for folder in ("Mine-GbAdvance", "data/integrations/AriaOfSorrow-GbAdvance"):
        shutil.copy(ARENA / "rom.gba", tmp_path / folder)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_they_play_as_they_did(case):
    assert played(case["id"], case["keywords"]) == case["played"]


@pytest.mark.parametrize("game", ["Mine-GbAdvance", "AriaOfSorrow", "BossArena"])
def test_they_pass_the_checks(game):
    report = check(game, frames=50)
    assert report.play and not report.faults
