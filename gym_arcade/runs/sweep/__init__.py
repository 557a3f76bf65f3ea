"""Many runs at once, over seeds and settings, on this machine or a Ray cluster."""

from gym_arcade.runs.sweep.sweep import Sweep
from gym_arcade.runs.sweep.trial import Trial

__all__ = ["Sweep", "Trial"]
