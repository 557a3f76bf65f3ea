"""baselines/results/publish.py, on a copy of the baselines' folders."""

import importlib.util
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from gym_arcade.errors import InvalidInput
from tests.ui.folders import FLAPPY, write_run

SETTINGS = replace(FLAPPY, name="flappy-pilot")


@pytest.fixture
def script(tmp_path):
    """With seeds 7 and 8 already published."""
    spec = importlib.util.spec_from_file_location("publish", Path(__file__).parents[1] / "baselines/results/publish.py")
    spec.loader.exec_module(script := importlib.util.module_from_spec(spec))
    (tmp_path / "baselines").mkdir()
    script.BASELINES = tmp_path / "baselines"
    script.publish([write_run(tmp_path / f"old{seed}", SETTINGS, seed, scores=[seed]) for seed in (7, 8)])
    return script


@pytest.fixture
def runs(tmp_path):
    scores = {1: 30, 2: 10, 3: 20}
    return [write_run(tmp_path / f"new{seed}", SETTINGS, seed, scores=[score]) for seed, score in scores.items()]


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_the_runs_replace_the_results_and_the_median_ships(script, runs):
    script.publish(runs)
    results, trained = (script.BASELINES / part / "flappy-pilot" for part in ("results", "trained"))
    assert sorted(path.name for path in script.BASELINES.iterdir()) == ["results", "trained"]
    assert sorted(path.name for path in results.iterdir()) == ["seed1", "seed2", "seed3"]
    assert contents(trained) == contents(runs[2])
    assert contents(results / "seed3") | {Path("best.safetensors"): None} == contents(trained) | {
        Path("best.safetensors"): None
    }


def test_the_results_may_be_their_own_source(script):
    before, seeds = contents(script.BASELINES), [*script.BASELINES.glob("results/*/seed*")]
    with pytest.raises(InvalidInput, match="--no-ship"):
        script.publish(seeds)
    script.publish(seeds, ship=False)
    assert len(seeds) == 2 and contents(script.BASELINES) == before


@pytest.mark.parametrize(
    ("run", "cause"),
    [
        ({"scores": None}, "unscored"),
        ({"finished": False}, "unfinished"),
        ({"seed": 2}, "seed 2 is given twice"),
        ({"settings": replace(SETTINGS, seconds=1.5)}, "a time limit ended"),
        ({"settings": replace(SETTINGS, cap=9)}, "differ only in their seed"),
        ({"settings": replace(SETTINGS, name="flappy-other")}, "differ only in their seed"),
    ],
)
def test_an_unfit_run_is_refused(script, runs, tmp_path, run, cause):
    before, odd = contents(script.BASELINES), {"settings": SETTINGS, "seed": 4, "scores": [5]} | run
    with pytest.raises(InvalidInput, match=cause):
        script.publish([*runs, write_run(tmp_path / "odd", **odd)])
    assert contents(script.BASELINES) == before


def test_a_time_limit_that_was_not_reached_is_no_matter(script, runs, tmp_path):
    script.publish([*runs, write_run(tmp_path / "limited", replace(SETTINGS, seconds=60), 4, scores=[5])])
    assert json.loads((script.BASELINES / "results/flappy-pilot/seed4/run.json").read_bytes())["seed"] == 4


def test_a_whole_run_among_the_results_is_not_deleted(script):
    run = write_run(script.BASELINES / "results/flappy-pilot/seed1", SETTINGS, scores=[5])
    with pytest.raises(InvalidInput, match="would delete"):
        script.publish([run])


@pytest.mark.parametrize("name", ["", "..", "ablation"])
def test_a_name_cannot_replace_another_folder(script, tmp_path, name):
    with pytest.raises(InvalidInput, match="name"):
        script.publish([write_run(tmp_path / "odd", replace(SETTINGS, name=name), scores=[5])])


@pytest.mark.parametrize(("owner", "step", "calls"), [(shutil, "copy", 13), (Path, "rename", 4)])
def test_a_failure_at_any_step_loses_nothing(script, runs, monkeypatch, owner, step, calls):
    before, real = contents(script.BASELINES), getattr(owner, step)
    for failing in range(calls):
        count = iter(range(100))

        def faulty(*args, count=count, failing=failing):
            if next(count) == failing:
                raise OSError("the disk is full")
            return real(*args)

        monkeypatch.setattr(owner, step, faulty)
        with pytest.raises(OSError, match="disk is full"):
            script.publish(runs)
        assert contents(script.BASELINES) == before
