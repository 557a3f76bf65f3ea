"""What the conformance suite needs to make the Unity ids."""

import pytest

from tests.unity.stand_ins import API4_PLAYER, MLAGENTS_PLAYER, Build


def keywords(env_id, tmp_path, monkeypatch):
    """The keywords of `make` for a stand-in player with one agent."""
    if "MLAgents" in env_id:
        pytest.importorskip("mlagents_envs", reason="mlagents-envs has a virtual environment of its own")
        return {"file_name": str(Build(tmp_path, MLAGENTS_PLAYER, "Walker.x86_64", lengths=[40]).path)}
    return {"file_name": str(Build(tmp_path, API4_PLAYER).path)}
