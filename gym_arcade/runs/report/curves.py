"""Learning curves, with a band over seeds."""

import math
from typing import Any

import numpy as np

from gym_arcade.runs.report.groups import Group, Run
from gym_arcade.runs.report.numbers import brief

COLOURS = ("#2f6fed", "#f08c1a", "#17a673", "#e0475b", "#8a5cf0", "#12a5c4", "#a3742c", "#d957b4", "#66748f", "#8fae1b")
DASHES = ("-", "--", ":", "-.")
INK, FAINT, GRID = "#1c2233", "#66708a", "#e6e9f0"
SCORES = {"train_score": "Training episodes (mean of the last 100)", "greedy_score": "Evaluations"}
AXES = {"steps": "steps", "seconds": "wall time, seconds"}
CAPTION = (
    "A bold line is the mean over seeds, in a band from the worst to the best. A finished seed keeps its last score. "
    "Where some seed has no score yet, each is a thin line."
)
WIDTH, PANEL_HEIGHT, LEGEND_ROW = 11.0, 2.9, 0.26  # inches
STYLE = {"font.size": 9.5, "text.color": INK, "text.parse_math": False, "lines.markersize": 4}
STYLE |= {"axes.titlesize": 10, "axes.titlelocation": "left", "axes.labelcolor": FAINT, "axes.axisbelow": True}
MOST_POINTS = 400
LOG_RATIO = 30  # when one group is this much longer or higher than another, only a log axis shows both


def seed_lines(runs: list[Run], axis: str, score: str) -> tuple[np.ndarray, np.ndarray]:
    """Places on the axis, and each seed's score there: NaN before its first, and after an unfinished one's last."""
    series: list[Any] = []
    for run in runs:
        points = [(getattr(point, axis), value) for point in run.curve if (value := getattr(point, score)) is not None]
        if points:
            series.append((*np.array(points, float).T, run.record.progress.finished))
    x = np.unique([place for xs, _, _ in series for place in xs])
    x = np.union1d(x[:: 1 + len(x) // MOST_POINTS], [xs[end] for xs, _, _ in series for end in (0, -1)])
    return x, np.array([np.interp(x, xs, ys, np.nan, None if finished else np.nan) for xs, ys, finished in series])


def curves_height(groups: list[Group]) -> float:
    return len(SCORES) * PANEL_HEIGHT + LEGEND_ROW * math.ceil((len(groups) + 1) / _legend_columns(groups))


def draw_curves(figure: Any, groups: list[Group]) -> None:
    """Fill a matplotlib figure or subfigure with the curves of one section."""
    from matplotlib.lines import Line2D

    rows, solved = figure.subplots(2, 2, sharex="col", sharey="row"), groups[0].solved_score
    for row, (score, title) in zip(rows, SCORES.items(), strict=True):
        row[0].set(title=title, ylabel=groups[0].unit)
        for panel, axis in zip(row, AXES, strict=True):
            panel.set_xlabel(AXES[axis] if panel in rows[-1] else "")
            _draw_panel(panel, groups, axis, score)
    keys = [Line2D([], [], linewidth=2.5, label=group.label, **style_of(index)) for index, group in enumerate(groups)]
    if solved is not None:
        style = {"color": INK, "linestyle": (0, (4, 3)), "linewidth": 1, "label": f"solved: {solved:g}"}
        keys += [panel.axhline(solved, **style) for panel in rows.flat][:1]
    figure.legend(handles=keys, loc="outside lower center", ncols=_legend_columns(groups), frameon=False)


def style_of(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index // len(COLOURS)]}


def _draw_panel(panel: Any, groups: list[Group], axis: str, score: str) -> None:
    """A mean is of all the seeds or is not drawn, since it would jump wherever one joined or left it."""
    peaks, lengths = [], []
    for index, group in enumerate(groups):
        (x, lines), style = seed_lines(group.runs, axis, score), style_of(index)
        if not lines.size:
            continue
        whole = ~np.isnan(lines).any(axis=0)
        shared, scores = x[whole], lines[:, whole]
        for part in (x <= shared[0], x >= shared[-1]) if whole.any() else (~whole,):
            panel.plot(x[part], lines[:, part].T, linewidth=0.7, marker="" if whole.any() else ".", **style)
        panel.fill_between(shared, scores.min(0), scores.max(0), color=style["color"], alpha=0.16, linewidth=0)
        panel.plot(shared, scores.mean(0), linewidth=1.8, marker="o", markevery=slice(-1, None), **style)
        peaks.append(np.nanmax(lines))
        lengths.append(x[-1])
    if not peaks:
        panel.text(0.5, 0.5, "nothing yet", transform=panel.transAxes, ha="center", color=FAINT)
    if peaks and LOG_RATIO * max(min(peaks), 1) < max(peaks):
        panel.set_yscale("symlog", linthresh=1, linscale=0.3)
    if peaks and 0 < LOG_RATIO * min(lengths) < max(lengths):
        panel.set_xscale("log")
        panel.xaxis.set_minor_formatter("")
    for ruler in (panel.xaxis, panel.yaxis):
        ruler.set_major_formatter(lambda value, _: brief(value))
    panel.tick_params(which="both", length=0, labelsize=9, labelcolor=FAINT, labelleft=True, labelbottom=True)
    panel.grid(color=GRID)
    panel.spines[:].set_visible(False)


def _legend_columns(groups: list[Group]) -> int:
    return max(1, 130 // (10 + max(len(group.label) for group in groups)))
