"""A report, as a page or a picture."""

from collections.abc import Iterable
from pathlib import Path

from gym_arcade.errors import InvalidInput
from gym_arcade.files import replacing
from gym_arcade.runs.report.groups import Group, load_groups
from gym_arcade.runs.report.page import write_page
from gym_arcade.runs.report.picture import write_picture


def write_report(folders: Iterable[str | Path], path: str | Path, trust: bool = False) -> list[Group]:
    """Compare runs in a .html or .png file. With `trust`, a page's clips may run what a stranger's run names."""
    path = Path(path)
    if path.suffix.lower() not in (".html", ".htm", ".png"):
        raise InvalidInput(f"{path} must end in .html or .png")
    groups = load_groups([folders] if isinstance(folders, str | Path) else folders)
    sections: dict[str, list[Group]] = {}
    for group in groups:
        sections.setdefault(group.runs[0].section, []).append(group)
    with replacing(path) as partial:
        if path.suffix.lower() == ".png":
            write_picture(sections, partial)
        else:
            write_page(sections, partial, trust)
    return groups
