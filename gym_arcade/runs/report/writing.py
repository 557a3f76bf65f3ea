"""A report, as a page or a picture."""

from collections.abc import Iterable
from pathlib import Path

from gym_arcade.errors import InvalidInput
from gym_arcade.files import replacing
from gym_arcade.runs.report.groups import Group, load_groups
from gym_arcade.runs.report.page import write_page
from gym_arcade.runs.report.picture import write_picture


def write_report(folders: Iterable[str | Path], path: str | Path) -> list[Group]:
    """Compare runs in a .html or .png file. Scores in unlike environments do not compare, so each has a section."""
    path = Path(path)
    write = {".html": write_page, ".htm": write_page, ".png": write_picture}.get(path.suffix.lower())
    if write is None:
        raise InvalidInput(f"{path} must end in .html or .png")
    groups = load_groups([folders] if isinstance(folders, str | Path) else folders)
    sections = {group.env: [other for other in groups if other.env == group.env] for group in groups}
    with replacing(path) as partial:
        write(sections, partial)
    return groups
