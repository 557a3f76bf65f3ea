import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
# Test workers run side by side, and the networks here are tiny.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_data_folder(tmp_path_factory):
    """So that no test reads or adds to what the developer has imported or trusted."""
    os.environ["GYM_ARCADE_DATA"] = str(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def reference_data():
    """The folder of recordings and outside agents that are not ours to ship."""
    folder = os.environ.get("GYM_ARCADE_REFERENCE_DATA")
    if not folder:
        pytest.skip("GYM_ARCADE_REFERENCE_DATA is not set")
    return Path(folder)
