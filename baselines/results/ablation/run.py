"""Write ablation.csv: flappy-dqn's settings with no switch, each switch alone, and as shipped, on one short budget.

`trials` is the mean of a run's evaluations (cap 50), which shows how soon it learned. `score` is its best agent's
mean in 100 unseen games (cap 1,000).
"""

import csv
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from gym_arcade.baselines.flappy_dqn import SETTINGS

from gym_arcade.runs import Selection, Training, evaluate, load_agent

STEPS, SEEDS = 150_000, (1, 2, 3)
SELECTION = Selection(every=25_000, games=64, cap=50)
PLAIN = {"double": False, "dueling": False, "prioritized": False, "n_steps": 1}
VARIANTS: dict[str, dict[str, Any]] = {
    "plain": PLAIN,
    "double": PLAIN | {"double": True},
    "dueling": PLAIN | {"dueling": True},
    "prioritized": PLAIN | {"prioritized": True},
    "n-step": PLAIN | {"n_steps": 4},
    "bootstrapped": PLAIN | {"n_heads": 5},
    "flappy-dqn": {},
}


def measure(variant: str, seed: int) -> dict[str, Any]:
    settings = replace(SETTINGS, agent=replace(SETTINGS.agent, **VARIANTS[variant]), steps=STEPS, selection=SELECTION)
    with TemporaryDirectory() as folder:
        training = Training(settings, seed, folder)
        progress = training.run()
        score = evaluate(load_agent(folder)).mean
    trials = fmean(point.greedy_score for point in training.curve if point.greedy_score is not None)
    results = {"steps": progress.steps, "seconds": progress.seconds, "trials": round(trials, 1), "score": score}
    return {"variant": variant, "seed": seed} | results


if __name__ == "__main__":
    rows = [measure(variant, seed) for variant in VARIANTS for seed in SEEDS]
    with Path(__file__).with_name("ablation.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
