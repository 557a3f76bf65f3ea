import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageSequence

from gym_arcade.cli import main
from gym_arcade.errors import InvalidInput
from gym_arcade.runs import Agent
from gym_arcade.runs.clips import record
from tests.ui.folders import FLAPPY, pilot, write_run


def true_frames(count, seed=3):
    agent = pilot()
    with agent.playing(render_mode="rgb_array") as env:
        observation = env.reset(seed=seed)[0]
        for _ in range(count):
            yield env.render().astype(int)
            observation = env.step(agent.predict(observation)[0])[0]


def read_gif(path):
    with Image.open(path) as gif:
        return [(np.asarray(frame.convert("RGB")), frame.info["duration"]) for frame in ImageSequence.Iterator(gif)]


@pytest.mark.parametrize(("fps", "stride"), [(60, 1), (15, 2), (12, 3)])
def test_a_gif_shows_the_game_in_real_time(tmp_path, fps, stride):
    clip = record(pilot(), tmp_path / "clip.gif", seconds=1, seed=3, fps=fps)
    frames, durations = zip(*read_gif(tmp_path / "clip.gif"), strict=True)
    assert (len(frames), sum(durations), clip.frames, clip.seconds) == (30 // stride, 1000, 30 // stride, 1)
    for shown, true in zip(frames, list(true_frames(30))[::stride], strict=True):
        assert abs(shown - true).mean() < 2
        assert abs(shown - true).max() < 48


def test_an_mp4_shows_the_game_in_real_time(tmp_path):
    ffmpeg = pytest.importorskip("imageio_ffmpeg")
    record(pilot(), path := tmp_path / "-a clip: 100%.MP4", seconds=1, seed=3)
    about, *frames = ffmpeg.read_frames(str(path))
    assert (about["size"], about["fps"], len(frames)) == ((288, 512), 30, 30)
    assert abs(np.frombuffer(frames[-1], np.uint8) - list(true_frames(30))[-1].ravel()).mean() < 4


def test_a_clip_ends_with_its_game(tmp_path):
    agent = Agent(pilot().learner, replace(FLAPPY, env_kwargs={"score_limit": 1}))
    clip = record(agent, tmp_path / "clip.gif", seconds=100, seed=3, scale=0.25)
    # The first pipe starts at 288, moves 4 a tick, and scores on the tick after it reaches 48.
    assert (clip.score, clip.frames) == (1, (288 - 48) // 4 + 2)
    assert read_gif(tmp_path / "clip.gif")[0][0].shape == (128, 72, 3)


@pytest.mark.parametrize(
    ("name", "keywords", "reason"),
    [
        ("clip.avi", {}, "must end in"),
        ("clip.gif", {"seconds": 600}, "a GIF of this size can last 30.3 seconds"),
        ("clip.mp4", {"seconds": 1e9}, "seconds must be"),
        ("clip.gif", {"seconds": float("nan")}, "seconds must be"),
        ("clip.gif", {"scale": 0}, "scale must be"),
        ("clip.gif", {"fps": 0}, "fps must be"),
        ("clip.gif", {"seed": -1}, "seed"),
    ],
)
def test_a_refused_clip_leaves_the_old_file_alone(tmp_path, name, keywords, reason):
    (tmp_path / name).write_text("old")
    with pytest.raises(InvalidInput, match=reason):
        record(pilot(), tmp_path / name, **keywords)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_the_command_replaces_a_file_only_when_told_to(tmp_path, capsys):
    args = ["record", str(write_run(tmp_path / "run")), "--out", str(tmp_path / "new" / "a.gif"), "--seconds", "0.2"]
    main([*args, "--json"])
    assert json.loads(capsys.readouterr().out)["frames"] == 6
    with pytest.raises(SystemExit, match="--force"):
        main(args)
    main([*args, "--force", "--fps", "10"])
    assert len(read_gif(tmp_path / "new" / "a.gif")) == 2
