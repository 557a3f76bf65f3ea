"""Clips of an agent playing, made without a display."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import gymnasium
import numpy as np
from PIL import Image

from gym_arcade.engine import checks
from gym_arcade.errors import InvalidInput, needs_extra
from gym_arcade.runs.agent import Agent
from gym_arcade.runs.files import replacing

MAX_SECONDS = 3600
MAX_GIF_BYTES = 2**29  # A GIF's frames are held in memory to share a palette; an MP4's stream through.
MAX_GIF_FPS = 50  # Browsers slow down anything faster.
PALETTE_SAMPLES = 12


class Clip(NamedTuple):
    frames: int
    seconds: float
    score: float


def record(agent: Agent, path: str | Path, seconds: float = 10, seed: int = 0, scale: float = 1) -> Clip:
    """Write a GIF or an MP4 of one episode, cut off after `seconds` of game time."""
    path = Path(path)
    write = {".gif": _write_gif, ".mp4": _write_mp4}.get(path.suffix.lower())
    if write is None:
        raise InvalidInput(f"{path} must end in .gif or .mp4")
    if not (0 < seconds <= MAX_SECONDS and 0.1 <= scale <= 8):
        raise InvalidInput(f"seconds must be above 0 and at most {MAX_SECONDS}, and scale from 0.1 to 8")
    with agent.playing(render_mode="rgb_array") as env:
        fps, scores = env.metadata.get("render_fps") or 30, []
        count = max(1, round(seconds * fps))
        frames = (_scaled(frame, scale) for frame in islice(_episode(agent, env, seed, scores), count))
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            write(partial, frames, fps, count)
    return Clip(len(scores), len(scores) / fps, scores[-1])


def _episode(agent: Agent, env: gymnasium.Env, seed: int, scores: list[float]) -> Iterator[np.ndarray]:
    """Yield each frame, after adding the score so far to `scores`."""
    observation, info = env.reset(seed=checks.seed(seed))
    total, ended = 0.0, False
    while True:
        scores.append(float(info.get("score", total)))
        yield np.asarray(env.render())
        if ended:
            return
        observation, reward, terminated, truncated, info = env.step(agent.learner.act(np.asarray(observation)[None])[0])
        total, ended = total + float(reward), terminated or truncated


def _scaled(frame: np.ndarray, scale: float) -> Image.Image:
    image = Image.fromarray(frame)
    size = max(2, round(image.width * scale)), max(2, round(image.height * scale))
    return image.resize(size, Image.Resampling.NEAREST if scale % 1 == 0 else Image.Resampling.BOX)


def _write_gif(path: Path, frames: Iterator[Image.Image], fps: float, count: int) -> None:
    first, stride = next(frames), int(np.ceil(fps / MAX_GIF_FPS))
    if count / stride > (most := MAX_GIF_BYTES // (4 * first.width * first.height)):
        raise InvalidInput(f"a GIF of this size can last {most * stride / fps:.0f} seconds; record less, or an .mp4")
    images = list(islice(chain([first], frames), 0, None, stride))
    samples = Image.fromarray(np.vstack(images[:: max(1, len(images) // PALETTE_SAMPLES)]))
    palette = samples.quantize(127, Image.Quantize.MAXCOVERAGE, kmeans=2)
    for index, image in enumerate(images):
        images[index] = image.quantize(palette=palette, dither=Image.Dither.NONE)
    # A GIF counts in hundredths of a second, so round the moments and not their lengths.
    durations = np.diff(10 * np.round(np.arange(len(images) + 1) * 100 * stride / fps)).astype(int).tolist()
    images[0].save(path, save_all=True, append_images=images[1:], duration=durations, loop=0)


def _write_mp4(path: Path, frames: Iterator[Image.Image], fps: float, count: int) -> None:
    with needs_extra("play"):
        import imageio_ffmpeg

    first = next(frames)
    writer = imageio_ffmpeg.write_frames(str(path.absolute()), first.size, fps=fps, quality=8, macro_block_size=2)
    writer.send(None)
    try:
        for image in chain([first], frames):
            writer.send(image.tobytes())
    finally:
        writer.close()
