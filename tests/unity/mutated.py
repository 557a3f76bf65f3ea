"""A stand-in's conversation, recorded once over loopback and then played back with one message mutated."""

import random
from collections import Counter
from contextlib import closing

import numpy as np

from gym_arcade.errors import ArcadeError
from gym_arcade.unity.player import Player, PlayerError
from tests.mutations import mutate_bytes


def play(make):
    with closing(make()) as env:
        env.action_space.seed(0)
        assert env.reset()[0] in env.observation_space
        for _ in range(5):
            observation, reward, terminated, truncated, _ = env.step(env.action_space.sample())
            assert observation in env.observation_space
            assert np.isfinite(reward).all()
            if not hasattr(env, "num_envs") and (terminated or truncated):
                return


def record(make, monkeypatch):
    messages, exchange = [], Player.exchange
    with monkeypatch.context() as patch:
        patch.setattr(Player, "exchange", lambda *args: messages.append(exchange(*args)) or messages[-1])
        play(make)
    return messages


def play_back(make, monkeypatch, messages):
    def launch(player, *args):
        player.close, player.unsent = lambda: None, iter(messages)

    def exchange(player, reply=None):
        if (message := next(player.unsent, None)) is None:
            raise player.failure("has no more to say")
        return message

    with monkeypatch.context() as patch:
        patch.setattr(Player, "__init__", launch)
        patch.setattr(Player, "exchange", exchange)
        patch.setattr(Player, "running", True)
        patch.setattr(Player, "failure", lambda player, cause: PlayerError(cause))
        play(make)


def assert_plays_or_refuses(make, monkeypatch, count, mutate=mutate_bytes):
    clean, outcomes = record(make, monkeypatch), Counter()
    for seed in range(count):
        rng, messages = random.Random(seed), list(clean)
        chosen = rng.randrange(len(messages))
        messages[chosen] = mutate(messages[chosen], rng)
        try:
            play_back(make, monkeypatch, messages)
            outcomes["played"] += 1
        except ArcadeError:
            outcomes["refused"] += 1
    assert outcomes["played"] and outcomes["refused"]
