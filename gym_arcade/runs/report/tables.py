"""The report's two tables, as text. The first row is the heading."""

from statistics import fmean, median

from gym_arcade.runs.report.groups import Group, Run, differences, setting_text
from gym_arcade.runs.report.numbers import brief, duration, margin

Table = list[list[str]]


def score_table(groups: list[Group]) -> Table:
    rows = [["Run", "Seeds", "Final score", "95% interval", "Cap", "Steps", "Time", "Solved at game", "State"]]
    for group in groups:
        progress = [run.record.progress for run in group.runs]
        unfinished = sum(not part.finished for part in progress)
        solved = [part.solved_at_episode for part in progress if part.solved_at_episode is not None]
        some = "" if len(solved) == len(progress) else f" ({len(solved)} of {len(progress)})"
        rows.append(
            [
                group.label,
                str(len(progress)),
                *_final_score(group.runs),
                ", ".join(sorted({f"{run.cap:,} {run.cap_unit}" for run in group.runs if run.scores})),
                brief(median(part.steps for part in progress)),
                duration(median(part.seconds for part in progress)),
                f"{median(solved):,.0f}{some}" if solved else "",
                f"{unfinished} unfinished" if unfinished else "finished",
            ]
        )
    used = [index for index in range(len(rows[0])) if any(row[index] for row in rows[1:])]
    return [[row[index] for index in used] for row in rows]


def settings_table(groups: list[Group]) -> Table:
    rows = [[name, *map(setting_text, values)] for name, values in differences(groups).items()]
    return [["Setting", *(group.label for group in groups)], *rows] if rows else []


def _final_score(runs: list[Run]) -> tuple[str, str]:
    """Trials choose the agent, so their scores flatter it, and are never mixed with final ones."""
    scored = [run.scores for run in runs if run.scores]
    if not scored:
        trials = [run.best_trial for run in runs if run.best_trial is not None]
        return f"none; best trial {fmean(trials):,.1f}" if trials else "none yet", ""
    sample, unit = ([*map(fmean, scored)], "seeds") if len(scored) > 1 else (scored[0], "games")
    mean = fmean(sample)
    if len(sample) < 2:
        return f"{mean:,.1f}", ""
    low, high = mean - margin(sample), mean + margin(sample)
    if caps := [run.cap for run in runs if run.cap_unit == "points"]:  # No mean of points can be outside these.
        low, high = max(low, 0), min(high, max(caps))
    return f"{mean:,.1f}", f"{low:,.1f} to {high:,.1f}, over {len(sample)} {unit}"
