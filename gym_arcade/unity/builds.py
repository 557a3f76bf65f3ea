"""Finding the program inside whatever a user calls their build."""

import os
import shlex
import sys
from pathlib import Path
from typing import Any

from gym_arcade.errors import InvalidInput
from gym_arcade.files import absolute

SYSTEMS = {".x86_64": "Linux", ".x86": "Linux", ".exe": "Windows", ".app": "macOS"}
THIS_SYSTEM = {"win32": "Windows", "darwin": "macOS"}.get(sys.platform, "Linux")


def find_executable(file_name: Any) -> Path:
    """From the executable, with or without its suffix, its folder, or an `.app`."""
    if not isinstance(file_name, str | os.PathLike) or not str(file_name).strip():
        raise InvalidInput(f"file_name must be the path of a Unity player or of its folder, not {file_name!r}")
    path = absolute(file_name)
    if not path.exists():
        path = _choose(path, [named for suffix in SYSTEMS if (named := Path(f"{path}{suffix}")).exists()])
    elif path.is_dir() and path.suffix != ".app":
        # Unzipping often puts the build's folder inside another.
        path = _choose(path, _builds(path, "*") or _builds(path, "[!_]*/*"))
    if path.suffix == ".app":
        path = _choose(path, [program for program in path.glob("Contents/MacOS/[!.]*") if program.is_file()])
    if path.suffix == ".zip":
        raise InvalidInput(f"{path} is an archive; unzip it, and give its folder as file_name")
    if not os.access(path, os.X_OK):
        system = "macOS" if path.parent.name == "MacOS" else SYSTEMS.get(path.suffix, THIS_SYSTEM)
        if system != THIS_SYSTEM:
            raise InvalidInput(f"{path} is not executable: it is a {system} build, and you need the {THIS_SYSTEM} one")
        raise InvalidInput(f"{path} is not executable; run: chmod +x {shlex.quote(str(path))}")
    return path


def _builds(folder: Path, pattern: str) -> list[Path]:
    found = (path for path in folder.glob(pattern) if path.suffix in SYSTEMS)
    return [path for path in found if not path.name.startswith((".", "UnityCrashHandler"))]


def _choose(asked: Path, found: list[Path]) -> Path:
    """The one player among these. Ours comes before another system's, and 64 bits before 32."""
    found = [path for path in found if SYSTEMS.get(path.suffix) == THIS_SYSTEM] or found
    found = [path for path in found if path.suffix != ".x86" or path.with_suffix(".x86_64") not in found]
    if not found:
        raise InvalidInput(f"there is no Unity player at {asked}; give file_name its executable, folder or .app")
    if len(found) > 1:
        names = ", ".join(sorted(os.path.relpath(path, asked) for path in found))
        raise InvalidInput(f"{asked} holds several players ({names}); give file_name one of them")
    return found[0]
