"""What the conformance suite needs in order to make the emulator environments."""

import pytest


def keywords(env_id, tmp_path, monkeypatch):
    pytest.importorskip("stable_retro")
    from tests.retro.games import stand_in_for_aria

    monkeypatch.setenv("GYM_ARCADE_DATA", str(tmp_path / "data"))
    if "AriaOfSorrow" in env_id:
        stand_in_for_aria(tmp_path / "data" / "integrations")
    return {"game": "BossArena-GbAdvance"} if "RetroGame" in env_id else {}
