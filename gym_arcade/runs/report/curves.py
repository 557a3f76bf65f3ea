"""Learning curves, with a band over seeds."""

import math
from typing import Any, NamedTuple

import numpy as np

from gym_arcade.runs.report.groups import Group, Run
from gym_arcade.runs.report.numbers import brief

COLOURS = ("#2f6fed", "#f08c1a", "#17a673", "#e0475b", "#8a5cf0", "#12a5c4", "#a3742c", "#d957b4", "#66748f", "#8fae1b")
DASHES = ("-", "--", ":", "-.")
INK, FAINT, GRID = "#1c2233", "#66708a", "#e6e9f0"
SCORES = {"train_score": "Training games (mean of the last 100)", "greedy_score": "Greedy trials"}
AXES = {"steps": "steps", "seconds": "wall time, seconds"}
CAPTION = (
    "A line is the mean over seeds, and its band runs from the worst seed to the best. "
    "A seed that finishes early keeps its last score; an unfinished one drops out where it has got to."
)
WIDTH, PANEL_HEIGHT, LEGEND_ROW = 11.0, 2.9, 0.26  # inches
MOST_POINTS = 400
LOG_RATIO = 30  # when one group is this much longer or higher than another, only a log axis shows both


class Band(NamedTuple):
    x: np.ndarray
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


def band(runs: list[Run], axis: str, score: str) -> Band | None:
    series = []
    for run in runs:
        points = [(getattr(point, axis), value) for point in run.curve if (value := getattr(point, score)) is not None]
        if points:
            series.append((*np.array(points, float).T, run.record.progress.finished))
    if not series:
        return None
    x = np.unique(np.concatenate([xs for xs, _, _ in series]))
    x = x[np.unique(np.linspace(0, len(x) - 1, MOST_POINTS).round().astype(int))]
    lines = np.array([np.interp(x, xs, ys, np.nan, None if finished else np.nan) for xs, ys, finished in series])
    known = ~np.isnan(lines).all(axis=0)
    return Band(x[known], *(summary(lines[:, known], axis=0) for summary in (np.nanmean, np.nanmin, np.nanmax)))


def curves_height(groups: list[Group]) -> float:
    return len(SCORES) * PANEL_HEIGHT + LEGEND_ROW * math.ceil((len(groups) + 1) / _legend_columns(groups))


def draw_curves(figure: Any, groups: list[Group]) -> None:
    """Fill a matplotlib figure or subfigure with the curves of one environment."""
    from matplotlib.lines import Line2D

    styles: list[Any] = [{"color": colour_of(i), "linestyle": DASHES[i // len(COLOURS)]} for i in range(len(groups))]
    solved = groups[0].solved_score
    solved_style: dict[str, Any] = {"color": INK, "linestyle": (0, (4, 3)), "linewidth": 1}
    for row, (score, title) in zip(figure.subplots(2, 2, sharex="col", sharey="row"), SCORES.items(), strict=True):
        row[0].set_title(title, loc="left", fontsize=10, color=INK)
        for panel, (axis, label) in zip(row, AXES.items(), strict=True):
            bands = [band(group.runs, axis, score) for group in groups]
            for line, style in zip(bands, styles, strict=True):
                if line is not None:
                    panel.fill_between(line.x, line.low, line.high, color=style["color"], alpha=0.16, linewidth=0)
                    panel.plot(line.x, line.mean, linewidth=1.8, marker="o", markersize=4, markevery=[-1], **style)
            if not any(bands):
                panel.text(0.5, 0.5, "nothing yet", transform=panel.transAxes, ha="center", color=FAINT)
            if solved is not None:
                panel.axhline(solved, **solved_style)
            peaks = [line.high.max() for line in bands if line is not None]
            if peaks and LOG_RATIO * max(min(peaks), 1) < max(peaks):
                panel.set_yscale("symlog", linthresh=1, linscale=0.3)
            lengths = [max(getattr(run.record.progress, axis) for run in group.runs) for group in groups]
            _dress(panel, label, any(bands) and 0 < LOG_RATIO * min(lengths) < max(lengths))
    entries = [
        (Line2D([], [], linewidth=2.5, **style), group.label) for group, style in zip(groups, styles, strict=True)
    ]
    if solved is not None:
        entries.append((Line2D([], [], **solved_style), f"solved: {solved:g}"))
    # Labels are set afterwards, since matplotlib would drop one that starts with an underscore.
    handles = [handle for handle, _ in entries]
    columns = _legend_columns(groups)
    legend = figure.legend(handles, ["-"] * len(handles), loc="outside lower center", ncols=columns, frameon=False)
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=label, color=INK, fontsize=9.5)


def colour_of(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def _legend_columns(groups: list[Group]) -> int:
    return max(1, 130 // (10 + max(len(group.label) for group in groups)))


def _dress(panel: Any, label: str, logarithmic: bool) -> None:
    if logarithmic:
        panel.set_xscale("log")
        panel.xaxis.set_minor_formatter("")
    if panel.get_subplotspec().is_last_row():
        panel.set_xlabel(label, color=FAINT, fontsize=9.5)
    for axis in (panel.xaxis, panel.yaxis):
        axis.set_major_formatter(lambda value, _: brief(value))
    panel.tick_params(which="both", length=0, labelsize=9, labelcolor=FAINT, labelleft=True, labelbottom=True)
    panel.grid(color=GRID)
    panel.set_axisbelow(True)
    panel.spines[:].set_visible(False)
