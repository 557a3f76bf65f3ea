import shutil

import pytest

from tests.ui.desktop import virtual_desktop
from tests.ui.folders import write_run


@pytest.fixture
def desktop():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("Xvfb and xdotool are not installed")
    pytest.importorskip("pygame")
    with virtual_desktop() as screen:
        yield screen


@pytest.fixture
def pilot_folder(tmp_path):
    return write_run(tmp_path / "pilot")
