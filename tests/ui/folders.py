"""Run folders made to order, with no training."""

import numpy as np

from gym_arcade.agents.learner import Spaces, learner_class
from gym_arcade.agents.making import make_single
from gym_arcade.agents.settings import EvolutionSettings
from gym_arcade.files import write_json
from gym_arcade.flappy.six_features import GAP_BOTTOM, VELOCITY
from gym_arcade.runs import Agent, Evaluation, RunFolder, Settings
from gym_arcade.runs.curve import Point, write_curve
from gym_arcade.runs.files import write_arrays
from gym_arcade.runs.folder import Progress, RunRecord

FLAPPY = Settings("pilot", "FlappyBirdFeatures-v0", EvolutionSettings(population=50, hidden=1), steps=10**6)
CURVE = [Point(0, 0.0, 0, None, None), Point(100, 1.0, 5, 1.0, None), Point(200, 2.0, 9, 3.0, 4.0)]


def untrained(settings):
    with make_single(settings.env, **settings.env_kwargs) as env:
        spaces = Spaces(env.observation_space, env.action_space)
    return Agent(learner_class(settings.agent).for_playing(settings.agent, spaces), settings)


def pilot():
    """One neuron: flap when about to sink to the bottom of the gap."""
    agent, genome = untrained(FLAPPY), np.zeros(9, np.float32)
    genome[[GAP_BOTTOM, VELOCITY, 6, 7, 8]] = 200, -10, 100, 1, -94
    agent.learner.load_weights({"champion": genome})
    return agent


def write_run(path, settings=FLAPPY, seed=1, curve=CURVE, scores=None, finished=True, with_agent=True):
    """Its agent is the pilot, whatever the settings say."""
    folder, learner, last = RunFolder(path), pilot().learner, curve[-1]
    path.mkdir(parents=True)
    progress = Progress(last.steps, last.seconds, last.episodes, finished=finished)
    folder.write(RunRecord(settings, seed, learner.spaces, {}, progress))
    write_curve(folder.curve_file, curve)
    if scores:
        write_json(folder.score_file, Evaluation(settings.env, 0, 1000, "points", scores, None).to_json())
    if with_agent:
        write_arrays(folder.agent_file("best"), learner.weights(), {})
    return path
