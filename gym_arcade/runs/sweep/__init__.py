"""Many runs at once, over seeds and settings, on Ray Tune. Ray is imported only when there is a trial to run."""

from gym_arcade.runs.sweep.sweep import Sweep
from gym_arcade.runs.sweep.trial import Trial

__all__ = ["Sweep", "Trial"]
