from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gym_arcade.cli.console import parse, print_json
from gym_arcade.cli.options import AgentOptions, require_replaceable


@dataclass(frozen=True, kw_only=True)
class Options(AgentOptions):
    """Save a clip of an agent playing one game. It needs no display."""

    out: Path
    """A .gif or .mp4 file."""
    seconds: float = 10
    """The longest that the clip may be."""
    seed: int = 0
    scale: float = 1
    """The picture's size, against the game's own."""
    fps: float = 60
    """The most frames a second to keep. Fewer make a smaller file."""
    force: bool = False
    """Replace the file if it exists."""
    json: bool = False
    """Print JSON."""


def main(args: Sequence[str]) -> None:
    options = parse(Options, "record", args)
    from gym_arcade.runs.clips import record  # Only now, so that --help is quick.

    require_replaceable(options.out, options.force)
    clip = record(options.load(), options.out, options.seconds, options.seed, options.scale, options.fps)
    if options.json:
        print_json({"file": str(options.out)} | clip._asdict())
    else:
        print(f"wrote {options.out}: {clip.seconds:.1f} s, score {clip.score:g}")
