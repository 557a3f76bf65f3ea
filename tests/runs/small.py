"""Runs that take a moment."""

from dataclasses import replace
from pathlib import Path

from gym_arcade.agents.settings import (
    DQNSettings,
    EvolutionSettings,
    PPOSettings,
    PQNSettings,
    QRDQNSettings,
    QTableSettings,
)
from gym_arcade.runs import Selection, Settings

FORMAT_1 = Path(__file__).with_name("format1")
FORMAT_1_KINDS = ["ppo", "dqn", "qrdqn", "qtable", "evolution"]
REPLAY = {"n_envs": 4, "net_arch": (8,), "batch_size": 8, "buffer_size": 2000, "learning_starts": 40}
REPLAY |= {"replay_ratio": 0.05, "exploration_steps": 1000, "target_update_interval": 100}
AGENTS = {
    "ppo": (PPOSettings(n_envs=4, n_steps=16, batch_size=32, n_epochs=1, net_arch=(8,)), 640),
    "pqn": (PQNSettings(n_envs=4, n_steps=16, batch_size=32, n_epochs=1, net_arch=(8,), dueling=True), 640),
    "dqn": (DQNSettings(**REPLAY, double=True, dueling=True, prioritized=True, n_steps=2), 640),
    "qrdqn": (QRDQNSettings(**REPLAY, n_quantiles=4), 640),
    "qtable": (QTableSettings(), 2_000_000),
    "evolution": (EvolutionSettings(population=50), 1_000_000),
}


def small(kind, **changes):
    agent, steps = AGENTS[kind]
    settings = Settings("small", "FlappyBirdFeatures-v0", agent, steps, cap=5, selection=Selection(steps // 4, 3))
    return replace(settings, **changes)


def stop_at(steps):
    return lambda training: training.steps >= steps and training.stop()
