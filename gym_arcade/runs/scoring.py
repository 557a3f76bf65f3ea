"""The score that a finished run keeps."""

from gym_arcade.runs.agent import load_agent
from gym_arcade.runs.evaluation import Evaluation, Watch, evaluate
from gym_arcade.runs.files import write_json
from gym_arcade.runs.folder import RunFolder
from gym_arcade.runs.settings import Settings


def score_run(folder: RunFolder, settings: Settings, episodes: int, watch: Watch | None = None) -> Evaluation:
    """Score the best agent on unseen games, and store that. `settings` are the user's own, so they vouch for it."""
    best = load_agent(folder.path).vouched(settings.env, settings.env_kwargs)
    result = evaluate(best, episodes, watch=watch)
    write_json(folder.score_file, result.to_json())
    return result
