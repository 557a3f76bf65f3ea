import gc

import pytest

pytest.importorskip("stable_retro")


@pytest.fixture(autouse=True)
def user_data(tmp_path, monkeypatch):
    """An empty data folder, in place of the real user's."""
    monkeypatch.setenv("GYM_ARCADE_DATA", str(tmp_path / "data"))
    return tmp_path / "data" / "integrations"


@pytest.fixture(scope="module", autouse=True)
def free_emulator():
    """Some tests need this process's one emulator, which an unclosed environment of an earlier test may hold."""
    gc.collect()
