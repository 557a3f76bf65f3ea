"""The report's two tables, as text. The first row is the heading."""

import math
from collections import Counter
from statistics import fmean, median

from gym_arcade.runs.evaluation import Evaluation
from gym_arcade.runs.report.groups import Group, differences, setting_text
from gym_arcade.runs.report.numbers import brief, duration, margin

Table = list[list[str]]


def score_table(groups: list[Group]) -> Table:
    final = f"Final score ({unit})" if (unit := groups[0].unit) != "score" else "Final score"
    rows = [["Run", "Seeds", final, "95% interval", "Note", "Cap", "Steps", "Time", "Solved at episode", "State"]]
    for group in groups:
        progress, scores = [run.record.progress for run in group.runs], [run.score for run in group.runs if run.score]
        solved = [part.solved_at_episode for part in progress if part.solved_at_episode is not None]
        some = "" if len(solved) == len(progress) else f" ({len(solved)} of {len(progress)})"
        states = Counter(run.state for run in group.runs)
        rows.append(
            [
                group.label,
                str(len(progress)),
                *_final_score(group, scores),
                "evaluation seeds change nothing" * any(score.same_episode for score in scores),
                ", ".join(sorted({f"{score.cap:,} {score.cap_unit}" for score in scores})),
                brief(median(part.steps for part in progress)),
                duration(median(part.seconds for part in progress)),
                f"{median(solved):,.0f}{some}" if solved else "",
                ", ".join(f"{count} {state}" if len(states) > 1 else state for state, count in sorted(states.items())),
            ]
        )
    used = [index for index in range(len(rows[0])) if any(row[index] for row in rows[1:])]
    return [[row[index] for index in used] for row in rows]


def settings_table(groups: list[Group]) -> Table:
    rows = [[name, *map(setting_text, values)] for name, values in differences(groups).items()]
    return [["Setting", *(group.label for group in groups)], *rows] if rows else []


def _final_score(group: Group, scores: list[Evaluation]) -> tuple[str, str]:
    """Evaluations in training choose the agent, so their scores flatter it, and are never mixed with final ones."""
    if not scores:
        best = [run.best_evaluation for run in group.runs if run.best_evaluation is not None]
        return f"none; best evaluation {fmean(best):,.1f}" if best else "none yet", ""
    sample, unit = ([score.mean for score in scores], "seeds") if len(scores) > 1 else (scores[0].scores, "episodes")
    mean, caps = fmean(sample), [score.cap for score in scores if score.cap_unit == "points"]
    if len(sample) == 1 or (len(scores) == 1 and scores[0].same_episode):
        return f"{mean:,.1f}", "none: one episode"
    if math.isclose(min(sample), max(sample)):
        capped = mean in caps or all(score.cut_off == len(score.scores) for score in scores)
        return f"{mean:,.1f}", f"none: all {len(sample)} {unit} {'are at the cap' if capped else 'score the same'}"
    half = margin(sample)
    low, high, digits = mean - half, mean + half, max(1, math.ceil(-math.log10(half)))
    if caps and not group.settings.score_key:  # No mean of points can be outside these.
        low, high = max(low, 0), min(high, max(caps))
    return f"{mean:,.{digits}f}", f"{low:,.{digits}f} to {high:,.{digits}f}, over {len(sample)} {unit}"
