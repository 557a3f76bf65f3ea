import io
import json
import os
import re
import shutil
import subprocess
import sys
from base64 import b64decode
from dataclasses import replace
from html import unescape

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageColor

from gym_arcade.cli import main
from gym_arcade.runs import RunFolder, Training
from gym_arcade.runs.curve import Point
from gym_arcade.runs.report import write_report
from gym_arcade.runs.report.curves import COLOURS, draw_curves
from gym_arcade.runs.report.groups import load_groups
from gym_arcade.runs.report.numbers import brief, margin
from gym_arcade.runs.report.picture import new_figure
from gym_arcade.runs.report.tables import score_table, settings_table
from tests.ui.folders import FLAPPY, write_run

pytest.importorskip("matplotlib")

ODD_NAME = r"_<b>$\notacommand{$ & <script>document.title='ran'</script> 鳥"
CHROMIUM_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1200,1700"
)


def line(*scores):
    return [Point(100 * index, index, index, score, score) for index, score in enumerate(scores)]


def rows(table):
    return [dict(zip(table[0], row, strict=True)) for row in table[1:]]


def pixels_of(image, colour):
    return (np.asarray(image.convert("RGB")) == ImageColor.getrgb(colour)).all(axis=2).sum()


@pytest.mark.parametrize(("count", "t"), [(2, 12.706), (3, 4.303), (5, 2.776), (31, 2.042), (1001, 1.962)])
def test_the_interval_agrees_with_students_table(count, t):
    values = np.random.default_rng(0).normal(size=count)
    assert margin(values) == pytest.approx(t * values.std(ddof=1) / count**0.5, rel=3e-4)


@given(st.floats(0.01, 9e11))
def test_a_brief_number_keeps_three_digits(value):
    text = brief(value)
    assert "e" not in text
    assert float(text.replace("k", "e3").replace("M", "e6").replace("G", "e9")) == pytest.approx(value, rel=0.0051)


def test_seeds_make_one_row_and_a_copy_is_not_a_seed(tmp_path):
    for seed, scores in enumerate([[9, 11], [20, 20], [25, 35]]):
        write_run(tmp_path / "results" / "pilot" / f"seed{seed}", seed=seed, scores=scores, with_agent=False)
    copy = write_run(tmp_path / "copy", seed=1, scores=[20, 20])
    (row,) = rows(score_table(load_groups([tmp_path / "results", copy, copy])))
    assert (row["Seeds"], row["Final score (pipes)"], row["95% interval"]) == ("3", "20.0", "0.0 to 44.8, over 3 seeds")


def test_an_interval_stops_at_a_cap_on_points(tmp_path):
    for seed, score in enumerate([1000, 1000, 970]):
        write_run(tmp_path / str(seed), seed=seed, scores=[score])
    assert rows(score_table(load_groups([tmp_path])))[0]["95% interval"] == "947.0 to 1,000.0, over 3 seeds"


def test_only_settings_that_differ_are_listed_and_they_tell_namesakes_apart(tmp_path):
    write_run(tmp_path / "a")
    write_run(tmp_path / "b", replace(FLAPPY, env_kwargs={"course": "rush"}, steps=5000))
    assert settings_table(load_groups([tmp_path])) == [
        ["Setting", "pilot (steps=1,000,000, course=default)", "pilot (steps=5,000, course=rush)"],
        ["steps", "1,000,000", "5,000"],
        ["env_kwargs.course", "", "rush"],
    ]


def drawn(folder, panel):
    """The bold line of one panel, and the thin ones, as lists of points."""
    with new_figure(11, 6) as figure:
        draw_curves(figure, load_groups([folder]))
        lines = [(line.get_linewidth() > 1, line.get_xydata()) for line in figure.axes[panel].lines]
    lines = [(bold, points[~np.isnan(points[:, 1])].tolist()) for bold, points in lines if len(points)]
    return [[points for bold, points in lines if bold == wanted and len(points) > 1 - bold] for wanted in (True, False)]


@pytest.mark.parametrize(
    ("finished", "mean", "thin"),
    [(True, [[0, 1], [100, 3], [200, 5]], []), (False, [[0, 1], [100, 3]], [[[100, 4], [200, 8]]])],
)
def test_a_short_seed_keeps_its_score_only_if_it_has_finished(tmp_path, finished, mean, thin):
    write_run(tmp_path / "long", seed=1, curve=line(2, 4, 8))
    write_run(tmp_path / "short", seed=2, curve=line(0, 2), finished=finished)
    assert drawn(tmp_path, 0) == [[mean], thin]


@pytest.mark.parametrize("draw", [np.random.default_rng(seed) for seed in range(6)])
def test_a_mean_does_not_move_when_a_seed_joins_or_leaves(tmp_path, draw):
    """Each seed's score is constant, so any move would come from which seeds are counted."""
    for seed in range(3):
        times = np.sort(draw.choice(5000, draw.integers(2, 900), replace=False)) + 300 * seed
        curve = [Point(int(time) * 7, float(time), 0, 10.0**seed, 10.0**seed) for time in times]
        write_run(tmp_path / str(seed), seed=seed, curve=curve, finished=bool(draw.integers(2)), with_agent=False)
    for panel in range(4):
        (mean,), thin = drawn(tmp_path, panel)
        assert {score for _, score in mean} == {37} and thin


def rescore(folder, **fields):
    stored = json.loads((folder / "score.json").read_bytes())
    old = {name: value for name, value in stored.items() if name not in ("same_episode", "cut_off", "score_unit")}
    (folder / "score.json").write_text(json.dumps(old | fields))


@pytest.mark.parametrize(
    ("seeds", "fields", "interval"),
    [
        ([[7, 7, 7]], {"same_episode": True}, "none: one episode"),
        ([[7, 7, 7]], {}, "none: all 3 episodes score the same"),
        ([[1000, 1000]], {}, "none: all 2 episodes are at the cap"),
        ([[1000, 1000], [1000, 1000]], {}, "none: all 2 seeds are at the cap"),
        ([[-5, -5], [-5, -5]], {"cap_unit": "steps", "cut_off": 2}, "none: all 2 seeds are at the cap"),
        ([[0.1, 0.2], [0.15, 0.15]], {}, "none: all 2 seeds score the same"),
        ([[7, 7], [8, 8]], {"same_episode": True}, "1.1 to 13.9, over 2 seeds"),
        ([[0.5, 0.501]], {}, "0.494 to 0.507, over 2 episodes"),
    ],
)
def test_no_interval_has_zero_width(tmp_path, seeds, fields, interval):
    for seed, scores in enumerate(seeds):
        rescore(write_run(tmp_path / str(seed), seed=seed, scores=scores), **fields)
    (row,) = rows(score_table(load_groups([tmp_path])))
    assert row["95% interval"] == interval
    assert row.get("Note") == ("evaluation seeds change nothing" if "same_episode" in fields else None)


def test_a_time_limit_counts_only_where_it_ended_a_seed(tmp_path):
    """Each of these runs took two seconds, but the last, which took one."""
    for seed, seconds in enumerate([None, 60, 90, 2]):
        write_run(tmp_path / str(seed), replace(FLAPPY, seconds=seconds), seed)
    write_run(tmp_path / "4", replace(FLAPPY, seconds=2), 4, line(1, 2))
    groups = load_groups([tmp_path])
    assert [sorted(run.record.seed for run in group.runs) for group in groups] == [[0, 1, 2], [3, 4]]
    assert [row["State"] for row in rows(score_table(groups))] == ["finished", "1 ended by seconds, 1 finished"]


def test_the_state_says_what_ended_each_seed(tmp_path):
    for seed, ending in enumerate(["target", "target", "steps", None]):
        folder = RunFolder(write_run(tmp_path / str(seed), seed=seed, finished=bool(ending)))
        record = folder.read()
        folder.write(replace(record, progress=replace(record.progress, ended_by=ending)))
    assert rows(score_table(load_groups([tmp_path])))[0]["State"] == "1 ended by steps, 2 ended by target, 1 unfinished"


def test_scores_that_mean_different_things_get_their_own_sections(tmp_path):
    theirs = replace(FLAPPY, env="CartPole-v1")
    games = [replace(FLAPPY, env="RetroGame-v0", env_kwargs={"game": game}) for game in ("a/One", "Two", "b\\Two")]
    for seed, settings in enumerate([theirs, theirs, replace(theirs, score_key="coins"), *games]):
        write_run(tmp_path / str(seed), settings, seed, with_agent=False)
    old = tmp_path / "1" / "run.json"
    old.write_text(json.dumps(json.loads(old.read_bytes()) | {"format": 1}))
    write_report(tmp_path, tmp_path / "report.html")
    assert [*map(unescape, re.findall("<h2>(.*?)</h2>", (tmp_path / "report.html").read_text(encoding="utf-8")))] == [
        "CartPole-v1",
        "CartPole-v1, scored by any info['score'], or else the return",
        "CartPole-v1, scored by info['coins']",
        "RetroGame-v0, One",
        "RetroGame-v0, Two",
    ]


def test_the_solved_line_is_drawn_and_names_stay_text(tmp_path):
    write_run(tmp_path / "a", replace(FLAPPY, env="Banana-v0", name=ODD_NAME))
    with new_figure(11, 6) as figure:
        draw_curves(figure, load_groups([tmp_path]))
        assert [text.get_text() for text in figure.legends[0].get_texts()] == [ODD_NAME, "solved: 13"]
        assert [list(panel.lines[-1].get_ydata()) for panel in figure.axes] == [[13, 13]] * 4


def test_a_picture_has_each_groups_curve(tmp_path, capsys):
    write_run(tmp_path / "a", replace(FLAPPY, name=ODD_NAME), curve=line(1, 2, 3), scores=[3])
    write_run(tmp_path / "b", curve=line(*range(0, 4000, 40)))
    main(["report", str(tmp_path), "--out", str(tmp_path / "report.png"), "--json"])
    assert list(json.loads(capsys.readouterr().out)["runs"]) == [ODD_NAME, "pilot"]
    with Image.open(tmp_path / "report.png") as image:
        assert [pixels_of(image, colour) > 300 for colour in COLOURS[:3]] == [True, True, False]


def test_a_run_can_be_reported_while_it_trains(tmp_path):
    def report_once(training):
        if not training.stopping:
            write_report([tmp_path / "run"], tmp_path / "report.html")
            training.stop()

    assert Training(FLAPPY, 1, tmp_path / "run").run(report_once).steps > 0
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("none yet", "unfinished", "no agent file"))


def test_published_results_borrow_the_shipped_agents_clip(tmp_path):
    shipped = RunFolder.find("flappy-evolve").path
    shutil.copytree(shipped, tmp_path / "seed1", ignore=shutil.ignore_patterns("*.safetensors"))
    write_report(tmp_path, tmp_path / "report.html")
    assert "data:image/gif" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("change", [{"env": "planted:Game-v0"}, {"env_kwargs": {"file_name": "planted.py"}}])
def test_a_strangers_run_is_reported_without_running_what_it_names(tmp_path, monkeypatch, change):
    (tmp_path / "planted.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    write_report(write_run(tmp_path / "run", replace(FLAPPY, **change)), tmp_path / "report.html")
    assert "planted" not in sys.modules
    assert "--trust" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_trust_gets_a_strangers_run_its_clip(tmp_path):
    run = write_run(tmp_path / "run", replace(FLAPPY, env=f"gym_arcade.flappy:{FLAPPY.env}"))
    main(["report", str(run), "--out", str(tmp_path / "report.html"), "--trust"])
    assert "data:image/gif" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("folder", "out", "reason"),
    [("run", "a.pdf", "must end in"), ("none", "a.png", "neither a run"), ("run", "run/run.json", "--force")],
)
def test_a_wrong_command_is_refused(tmp_path, folder, out, reason):
    write_run(tmp_path / "run")
    with pytest.raises(SystemExit, match=reason):
        main(["report", str(tmp_path / folder), "--out", str(tmp_path / out)])


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    for seed, scores in enumerate([[1, 2], [8, 9], [4, 5]]):
        write_run(folder / f"seed{seed}", replace(FLAPPY, name=ODD_NAME), seed, line(0, seed, 5 * seed), scores)
    write_run(folder / "published", replace(FLAPPY, cap=7), with_agent=False)
    write_report([folder], folder / "report.html")
    return folder / "report.html"


def test_the_page_holds_all_it_needs_with_a_clip_of_the_best_seed(page):
    text = page.read_text(encoding="utf-8")
    sources = re.findall(r'(?:src|href)="([^,"]*),?([^"]*)"', text)
    assert [kind for kind, _ in sources] == ["data:image/svg+xml;base64", "data:image/gif;base64"]
    assert Image.open(io.BytesIO(b64decode(sources[1][1]))).n_frames > 20
    assert "<small>seed 1</small>" in text


def test_the_page_in_a_browser(page, tmp_path):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    flags = [*CHROMIUM_FLAGS.split(), *as_root, f"--user-data-dir={tmp_path}", f"--screenshot={tmp_path / 'page.png'}"]
    command = [chromium, *flags, "--dump-dom", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=180).stdout
    assert "<title>gym_arcade report</title>" in dom
    assert ODD_NAME in [unescape(cell) for cell in re.findall(r"</i>([^<]*)</td>", dom)]
    with Image.open(tmp_path / "page.png") as image:
        assert all(pixels_of(image, colour) > 500 for colour in COLOURS[:2])
