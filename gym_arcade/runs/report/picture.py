"""The report as one picture. It has all that the page has, except the clips."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from gym_arcade.errors import needs_extra
from gym_arcade.runs.report.curves import CAPTION, FAINT, GRID, INK, STYLE, WIDTH, curves_height, draw_curves
from gym_arcade.runs.report.groups import Group
from gym_arcade.runs.report.tables import Table, score_table, settings_table

ROW, CHARACTER, DPI, MOST_PIXELS = 0.27, 0.08, 130, 12_000  # the first two in inches


@contextmanager
def new_figure(width: float, height: float) -> Iterator[Any]:
    """A figure on which text is only text, whatever dollar signs it holds, and whatever the user's matplotlibrc."""
    with needs_extra("train"):
        from matplotlib import style
        from matplotlib.figure import Figure

    with style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield Figure((width, height), layout="constrained")


def write_picture(sections: dict[str, list[Group]], path: Path) -> None:
    tables = {title: [score_table(groups), settings_table(groups)] for title, groups in sections.items()}
    parts: list[tuple[float, Any, Any]] = []
    for title, groups in sections.items():
        parts += [(0.7, _draw_heading, title), (curves_height(groups), draw_curves, groups)]
        parts += [(ROW * len(table) + 0.3, _draw_table, table) for table in tables[title] if table]
    heights = [height for height, _, _ in parts]
    width = max(WIDTH, *(CHARACTER * _widths(table).sum() for both in tables.values() for table in both if table))
    with new_figure(width, sum(heights)) as figure:
        figure.get_layout_engine().set(w_pad=0.16)
        for place, (_, draw, content) in zip(figure.subfigures(len(parts), height_ratios=heights), parts, strict=True):
            draw(place, content)
        figure.savefig(path, dpi=min(DPI, MOST_PIXELS / max(width, sum(heights))))


def _widths(table: Table) -> np.ndarray:
    return np.array([max(map(len, column)) + 3 for column in zip(*table, strict=True)])


def _draw_heading(place: Any, title: str) -> None:
    place.text(0.015, 0.45, title, fontsize=15, weight="bold")
    place.text(0.015, 0.15, CAPTION, fontsize=7.5, color=FAINT)


def _draw_table(place: Any, table: Table) -> None:
    panel, widths = place.subplots(), _widths(table)
    panel.set(xlim=(0, widths.sum()), ylim=(len(table), 0))
    panel.set_axis_off()
    for index, row in enumerate(table):
        panel.axhline(index + 1, color=GRID, linewidth=1, clip_on=False)
        for x, cell in zip(widths.cumsum() - widths, row, strict=True):
            panel.text(x, index + 0.55, cell, va="center", fontsize=9, color=INK if index else FAINT, in_layout=False)
