import numpy as np
import pytest
import stable_baselines3 as sb3
from hypothesis import given
from hypothesis import strategies as st

from gym_arcade.agents.replay import PrioritizedReplayBuffer
from gym_arcade.agents.replay.sum_tree import find_leaves, new_tree, set_leaves
from gym_arcade.errors import ArcadeError, InvalidInput
from tests.agents.replay.streams import Stream

ERRORS = np.array([0.1, -2.0, 0.5, 4.0, 0.0, 1.0])


def six_transitions(**kwargs):
    stream = Stream(n_envs=2)
    buffer = stream.fill(stream.buffer(PrioritizedReplayBuffer, 10, **kwargs), 3)
    buffer.update_priorities(np.arange(6), ERRORS)
    return stream, buffer


@given(st.lists(st.integers(0, 9), min_size=1, max_size=40).filter(any))
def test_the_tree_finds_what_a_cumulative_sum_does(values):
    tree = new_tree(len(values))
    set_leaves(tree, np.arange(len(values)), np.full(len(values), 1e18))  # It must leave no rounding error behind.
    set_leaves(tree, np.arange(len(values)), np.array(values, float))
    points = np.arange(sum(values)) + 0.5
    assert find_leaves(tree, points / sum(values)).tolist() == np.cumsum(values).searchsorted(points).tolist()
    assert all(values[leaf] for leaf in find_leaves(tree, np.array([0.0, 1.0])))


@pytest.mark.parametrize("alpha", [0, 0.6, 1])
def test_sampling_frequencies_match_priorities(alpha):
    _, buffer = six_transitions(alpha=alpha)
    drawn = np.concatenate([buffer.draw(7).indices for _ in range(5000)])
    priorities = (np.abs(ERRORS) + 1e-6) ** alpha
    assert np.bincount(drawn) / len(drawn) == pytest.approx(priorities / priorities.sum(), abs=0.01)


@pytest.mark.parametrize("beta", [0, 0.4, 1])
def test_weights_are_the_papers(beta):
    _, buffer = six_transitions(alpha=0.6, beta=beta)
    samples = buffer.sample(64)
    priorities = (np.abs(ERRORS) + 1e-6) ** 0.6
    weights = (6 * priorities[samples.indices] / priorities.sum()) ** -beta
    np.testing.assert_allclose(samples.weights[:, 0], weights / weights.max(), rtol=1e-6)


def test_a_new_transition_gets_the_highest_priority_so_far():
    stream, buffer = six_transitions(alpha=0.5)
    buffer.update_priorities([3], [0.25])
    assert stream.fill(buffer, 1).priorities[[3, 6, 7, 8]] == pytest.approx([0.5, 2, 2, 0], abs=1e-5)


def test_priorities_and_draws_go_on_after_a_resume():
    stream, buffer = six_transitions()
    resumed = stream.buffer(PrioritizedReplayBuffer, 10)
    resumed.load_state(buffer.state())
    step = stream.step()
    buffer.add(*step)
    resumed.add(*step)
    assert resumed.priorities.tolist() == buffer.priorities.tolist()
    assert resumed.draw(50).indices.tolist() == buffer.draw(50).indices.tolist()


@pytest.mark.parametrize(("indices", "errors"), [([0], [np.nan]), ([-1], [1]), ([99], [1]), ([0, 1], [1])])
def test_bad_priorities_change_nothing(indices, errors):
    _, buffer = six_transitions()
    before = buffer.priorities.tolist()
    with pytest.raises(InvalidInput, match="one finite TD error"):
        buffer.update_priorities(indices, errors)
    assert buffer.priorities.tolist() == before


def test_it_raises_under_an_algorithm_that_never_refreshes_priorities():
    model = sb3.DQN("MlpPolicy", "CartPole-v1", replay_buffer_class=PrioritizedReplayBuffer, buffer_size=200)
    with pytest.raises(ArcadeError, match="never refreshes priorities"):
        model.learn(200)


def test_it_serves_an_algorithm_that_does():
    _, buffer = six_transitions(alpha=1)
    for _ in range(3):
        samples = buffer.sample(4)
        buffer.update_priorities(samples.indices, samples.rewards)
        assert buffer.priorities[samples.indices] == pytest.approx(samples.rewards.abs()[:, 0].numpy(), abs=1e-5)
