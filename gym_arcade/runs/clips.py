"""Clips of an agent playing, made without a display."""

import math
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import gymnasium
import numpy as np
from PIL import Image

from gym_arcade.engine import checks
from gym_arcade.errors import InvalidInput, needs_extra
from gym_arcade.files import replacing
from gym_arcade.runs.agent import Agent
from gym_arcade.traits import frame_rate, traits_of, updated_score

MAX_SECONDS, MAX_SIDE = 3600, 4096
MAX_GIF_BYTES = 2**29  # A GIF's frames are held in memory to share a palette; an MP4's stream through.
MAX_GIF_FPS = 50  # Browsers slow down anything faster.
PALETTE_SAMPLES = 12


class Clip(NamedTuple):
    frames: int
    seconds: float
    score: float


def record(
    agent: Agent, path: str | Path, seconds: float = 10, seed: int = 0, scale: float = 1, fps: float = 60
) -> Clip:
    """Write a GIF or an MP4 of one episode, cut off after `seconds` of game time, at `fps` frames a second or fewer."""
    path = Path(path)
    write = {".gif": _write_gif, ".mp4": _write_mp4}.get(path.suffix.lower())
    if write is None:
        raise InvalidInput(f"{path} must end in .gif or .mp4")
    for name, value, low, high in (
        ("seconds", seconds, 0.1, MAX_SECONDS),
        ("scale", scale, 0.1, 8),
        ("fps", fps, 1, 240),
    ):
        if not low <= value <= high:
            raise InvalidInput(f"{name} must be from {low} to {high}, not {value}")
    if path.is_dir():
        raise InvalidInput(f"{path} is a folder; name a file")
    with agent.playing(render_mode="rgb_array") as env:
        if "rgb_array" not in env.metadata.get("render_modes", ()):
            raise InvalidInput(f"{agent.settings.env} draws no pictures to record; score it with: gym-arcade eval")
        rate = frame_rate(env)
        scores: list[float] = []
        stride = math.ceil(rate / (min(fps, MAX_GIF_FPS) if write is _write_gif else fps))
        count = math.ceil(seconds * rate / stride - 1e-9)
        moments = islice(_episode(agent, env, seed, scores), 0, count * stride, stride)
        frames = (_scaled(np.asarray(env.render()), scale) for _ in moments)
        with replacing(path) as partial:
            write(partial, frames, rate / stride, count)
    written = math.ceil(len(scores) / stride)
    return Clip(written, written * stride / rate, scores[-1])


def _episode(agent: Agent, env: gymnasium.Env, seed: int, scores: list[float]) -> Iterator[None]:
    """Pause at each step, after adding the score so far to `scores`."""
    observation, info = env.reset(seed=checks.seed(seed))
    key, score, ended = agent.settings.score_key or traits_of(env).score_key, 0.0, False
    while True:
        scores.append(score)
        yield
        if ended:
            return
        observation, reward, terminated, truncated, info = env.step(agent.learner.act(np.asarray(observation)[None])[0])
        score, ended = updated_score(score, key, reward, info), terminated or truncated


def _scaled(frame: np.ndarray, scale: float) -> Image.Image:
    image = Image.fromarray(frame)
    size = max(2, round(image.width * scale)), max(2, round(image.height * scale))
    if max(size) > MAX_SIDE:
        raise InvalidInput(
            f"that makes a clip of {size[0]}×{size[1]} pixels, and the limit is {MAX_SIDE}; lower the scale"
        )
    return image.resize(size, Image.Resampling.NEAREST if scale % 1 == 0 else Image.Resampling.BOX)


def _write_gif(path: Path, frames: Iterator[Image.Image], fps: float, count: int) -> None:
    first = next(frames)
    if count > (most := MAX_GIF_BYTES // (4 * first.width * first.height)):
        raise InvalidInput(
            f"a GIF of this size can last {math.floor(10 * most / fps) / 10:g} seconds; record less, or an .mp4"
        )
    images = [first, *frames]
    palette = _palette(images[:: math.ceil(len(images) / PALETTE_SAMPLES)])
    for index, image in enumerate(images):
        images[index] = image.quantize(palette=palette, dither=Image.Dither.NONE)
    # A GIF counts in hundredths of a second, so round the moments and not their lengths.
    durations = np.diff(10 * np.round(np.arange(len(images) + 1) * 100 / fps)).astype(int).tolist()
    images[0].save(path, save_all=True, append_images=images[1:], duration=durations, loop=0)


def _palette(images: list[Image.Image]) -> Image.Image:
    """One for the whole clip, so that a frame stores only the pixels that changed."""
    skip = math.ceil(max(images[0].size) / 512)
    samples = Image.fromarray(np.vstack([np.asarray(image)[::skip, ::skip] for image in images]))
    # Median cut keeps a sky smooth, and maximum coverage keeps a beak orange. One index is left for "unchanged".
    common, rare = samples.quantize(80, Image.Quantize.MEDIANCUT), samples.quantize(47, Image.Quantize.MAXCOVERAGE, 2)
    common.putpalette([*(common.getpalette() or ())[: 3 * 80], *(rare.getpalette() or ())[: 3 * 47]])
    return common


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
