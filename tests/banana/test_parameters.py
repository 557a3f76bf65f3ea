import gymnasium
import numpy as np
import pytest

from gym_arcade.errors import InvalidInput
from tests.banana.stage import make, readings


def episode(envs, steps, **options):
    """Observations, rewards, terminations and truncations, under play that is mostly forward."""
    envs.reset(seed=0, options=options)
    actions = np.random.default_rng(0).choice(4, (steps, envs.num_envs), p=[0.8, 0, 0.1, 0.1])
    return [np.array(column) for column in zip(*(envs.step(row)[:4] for row in actions), strict=True)]


@pytest.mark.parametrize(("yellow", "blue"), [(64, 0), (0, 64), (0, 0), (40, 10)])
def test_rays_and_rewards_follow_the_counts(yellow, blue):
    envs = gymnasium.make_vec("gym_arcade/Banana-v0", 256)
    episode(envs, 5)
    observations, rewards, _, _ = episode(envs, 299, yellow_bananas=yellow, blue_bananas=blue)
    assert ((abs(envs.states["bananas"]["x"]) < 50).sum(axis=1) == yellow + blue).all()
    assert all(batch in envs.observation_space for batch in observations)
    seen = readings(observations).sum(axis=(0, 1, 2))
    for yellows, blues in ((seen[0], seen[2]), ((rewards > 0).sum(), (rewards < 0).sum())):
        assert (yellows > 0, blues > 0) == (yellow > 0, blue > 0)
        assert yellows * blue == pytest.approx(blues * yellow, rel=0.2)


def test_each_game_has_its_own_length_from_its_next_episode():
    envs = gymnasium.make_vec("gym_arcade/Banana-v0", 3, episode_steps=4, autoreset_mode="SAME_STEP")
    envs.reset(seed=0)
    envs.set_attr("episode_steps", [1, 3, 400])
    truncated = np.array([envs.step([0, 0, 0])[3] for _ in range(404)])
    assert [(np.flatnonzero(game)[:2] + 1).tolist() for game in truncated.T] == [[4, 5], [4, 7], [4, 404]]


def test_too_many_bananas_are_refused_and_change_nothing():
    envs = gymnasium.make_vec("gym_arcade/Banana-v0", 2)
    for attempt in (
        lambda: make(yellow_bananas=35),
        lambda: make("BananaPixels-v1", yellow_bananas=-1),
        lambda: envs.set_attr("yellow_bananas", [10, 35]),
        lambda: envs.set_attr("yellow_bananas", np.int8([64, 64])),
        lambda: envs.reset(options={"yellow_bananas": 60, "blue_bananas": 5}),
    ):
        with pytest.raises(InvalidInput, match="yellow_bananas"):
            attempt()
    assert envs.get_attr("yellow_bananas") + envs.get_attr("blue_bananas") == (30,) * 4


def test_pictures_show_only_the_colours_in_play():
    def tints(**counts):
        env = make("BananaPixels-v1", render_mode="rgb_array", screen_size=(256, 256), **counts)
        view, picture = np.moveaxis(env.reset(seed=1)[0], 0, -1), env.render()
        halves = np.array_split(picture, 2, axis=1)
        yellowness = [part[..., 0].astype(int) - part[..., 2] for part in (view, *halves)]
        return np.array([[(each > 100).sum(), (each < -40).sum()] for each in yellowness])

    empty = tints(yellow_bananas=0, blue_bananas=0)
    yellow, blue = tints(yellow_bananas=64, blue_bananas=0) - empty, tints(yellow_bananas=0, blue_bananas=64) - empty
    assert (yellow[:, 0] > 0).all() and (yellow[:, 1] <= 0).all()
    assert (blue[:, 1] > 0).all() and (blue[:, 0] <= 0).all()
