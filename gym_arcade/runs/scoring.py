"""The score that a finished run keeps."""

import json

import msgspec

from gym_arcade.files import write_json
from gym_arcade.runs.agent import Agent, load_learner
from gym_arcade.runs.evaluation import Evaluation, Watch, evaluate
from gym_arcade.runs.files import optional_output, reading
from gym_arcade.runs.folder import RunFolder
from gym_arcade.runs.settings import Settings


def score_run(folder: RunFolder, settings: Settings, episodes: int, watch: Watch | None = None) -> Evaluation:
    """Score the best agent on unseen seeds, and store that. `settings` are the user's own, so they need no trust."""
    result = evaluate(Agent(load_learner(folder, "best", settings.agent), settings), episodes, watch=watch)
    with optional_output(f"to store the score, run {folder.resume_command}"):
        write_json(folder.score_file, result.to_json())
    return result


def read_score(folder: RunFolder) -> Evaluation | None:
    """None for a run that has not been scored."""
    if not folder.score_file.exists():
        return None
    with reading(folder.score_file):
        result = msgspec.convert(json.loads(folder.score_file.read_bytes()), Evaluation)
        if not result.scores:
            raise ValueError("it has no scores")
        return result
