"""The score that a finished run keeps."""

import json

from gym_arcade.engine import checks
from gym_arcade.files import write_json
from gym_arcade.runs.agent import load_agent
from gym_arcade.runs.curve import number
from gym_arcade.runs.evaluation import Evaluation, Watch, evaluate
from gym_arcade.runs.files import reading
from gym_arcade.runs.folder import RunFolder
from gym_arcade.runs.settings import Settings


def score_run(folder: RunFolder, settings: Settings, episodes: int, watch: Watch | None = None) -> Evaluation:
    """Score the best agent on unseen games, and store that. `settings` are the user's own, so they vouch for it."""
    best = load_agent(folder.path).vouched(settings.env, settings.env_kwargs)
    result = evaluate(best, episodes, watch=watch)
    write_json(folder.score_file, result.to_json())
    return result


def read_scores(folder: RunFolder) -> tuple[list[float], int, str]:
    """The stored games' scores, their cap and its unit. A run that has not been scored has no games."""
    if not folder.score_file.exists():
        return [], 0, ""
    with reading(folder.score_file):
        result = json.loads(folder.score_file.read_bytes())
        if not isinstance(result["scores"], list):
            raise ValueError("its scores are not a list")
        cap = checks.whole("cap", result["cap"]), checks.choice("cap_unit", result["cap_unit"], ("points", "steps"))
        return [number("a score", score) for score in result["scores"]], *cap
