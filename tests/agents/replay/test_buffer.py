import numpy as np
import pytest
import safetensors.numpy
import stable_baselines3 as sb3
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st
from stable_baselines3.common.buffers import NStepReplayBuffer

from gym_arcade.agents.replay import FrameReplayBuffer, PrioritizedReplayBuffer
from gym_arcade.errors import InvalidInput
from tests.agents.replay.streams import Stream, naive

PIXELS = spaces.Box(0, 255, (4, 84, 84), np.uint8)
FRAMES = [((2,), np.float32), ((1,), np.float64), ((3, 2, 2), np.uint8), ((1, 33, 33), np.uint8)]


@settings(max_examples=200)
@given(
    seed=st.integers(0, 2**32),
    kind=st.sampled_from([FrameReplayBuffer, PrioritizedReplayBuffer]),
    n_envs=st.integers(1, 3),
    rows=st.integers(1, 20),
    depth=st.integers(1, 4),
    frame=st.sampled_from(FRAMES),
    padding=st.sampled_from(["repeat", "zero", "noise"]),
    ending=st.sampled_from([0, 0.1, 0.5, 1]),
    n_steps=st.integers(1, 5),
    stretches=st.lists(st.tuples(st.integers(1, 25), st.sampled_from(["go on", "reset", "resume"])), max_size=5),
)
def test_returns_what_a_naive_buffer_does(seed, kind, n_envs, rows, depth, frame, padding, ending, n_steps, stretches):
    stream = Stream(seed, n_envs, depth, *frame, padding, ending)
    buffer = stream.buffer(kind, rows * n_envs, n_steps=n_steps, gamma=0.9)
    history, seams = [], set()
    for steps, then in stretches:
        for _ in range(steps):
            history.append(stream.step())
            buffer.add(*history[-1])
        if then != "go on":
            stream.restart()
            seams.add(len(history))
        if then == "reset":
            buffer.mark_seam()
        if then == "resume":
            saved = safetensors.numpy.save(buffer.state())
            buffer = stream.buffer(kind, rows * n_envs, n_steps=n_steps, gamma=0.9)
            buffer.load_state(safetensors.numpy.load(saved))

        if frame[0] != (1, 33, 33) and padding != "noise" and not seams:
            assert buffer.size() == min(rows, len(history))
        times = {time % rows: time for time in range(len(history) - buffer.size(), len(history))}
        indices = np.array([row * n_envs + env for row in times for env in range(n_envs)])
        assert set(buffer.draw(2000).indices) == set(indices)
        batch = buffer.batch_at(indices, np.ones(len(indices)))
        obs, next_obs = batch.observations.chunk(2)
        expected = [naive(history, seams, times[i // n_envs], i % n_envs, n_steps, 0.9) for i in indices]
        actual = (obs, batch.actions, batch.returns, next_obs, batch.terminated, batch.discounts)
        for ours, theirs in zip(actual, zip(*expected, strict=True), strict=True):
            np.testing.assert_allclose(np.asarray(ours, float), np.array(theirs, float), atol=1e-5)


def test_n_step_samples_equal_sb3s():
    stream = Stream()
    ours = stream.buffer(FrameReplayBuffer, 50, n_steps=3, gamma=0.9)
    stock = NStepReplayBuffer(50, stream.space, spaces.Discrete(5), "cpu", n_steps=3, gamma=0.9)
    for _ in range(80):
        step = stream.step()
        ours.add(*step)
        stock.add(*step)
    state = ours.rng.bit_generator.state
    indices = ours.draw(300).indices
    ours.rng.bit_generator.state = state
    for actual, expected in zip(ours.sample(300), stock._get_samples(indices), strict=True):
        np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_an_unannounced_restart_is_still_a_seam():
    stream = Stream(ending=0, frame=(8,))
    buffer = stream.fill(stream.buffer(FrameReplayBuffer, 10, n_steps=3, gamma=0.5), 2)
    stream.stacks = [[np.full(8, -1, np.float32)]]
    stream.fill(buffer, 3)
    assert buffer.batch_at(np.arange(5), np.ones(5)).discounts.tolist() == [0.25, 0.5, 0.125, 0.25, 0.5]


@pytest.mark.parametrize("padding", ["repeat", "zero"])
def test_a_pixel_transition_takes_at_most_8_kb(padding):
    stream = Stream(n_envs=2, depth=4, frame=(1, 84, 84), dtype=np.uint8, padding=padding, ending=0.02)
    buffer = stream.fill(stream.buffer(PrioritizedReplayBuffer, 1000, n_heads=10), 700)
    assert buffer.size() == 500
    arrays = [value for value in vars(buffer).values() if isinstance(value, np.ndarray)]
    assert sum(array.nbytes for array in [*arrays, buffer.frames.data]) <= 8192 * 1000
    assert PrioritizedReplayBuffer(20_000, PIXELS, spaces.Discrete(2), "cpu", 16, frame_stack=4).nbytes <= 8000 * 20_000


def test_the_state_is_views_of_the_filled_part():
    stream = Stream(depth=2, frame=(1, 40, 40), dtype=np.uint8, ending=0)
    buffer = stream.fill(stream.buffer(PrioritizedReplayBuffer, 10_000), 10)
    state = buffer.state()
    assert sum(array.nbytes for array in state.values()) < 13 * 1600
    assert np.shares_memory(state["older_frames"], buffer.frames.data.numpy())
    assert np.shares_memory(state["transitions"], buffer.transitions)


def test_masks_are_bernoulli_and_stay_with_their_transition():
    stream = Stream(n_envs=20)
    buffer = stream.fill(stream.buffer(FrameReplayBuffer, 2000, n_heads=10, mask_probability=0.4), 100)
    masks = buffer.batch_at(np.arange(2000), np.ones(2000)).masks
    assert masks.mean(0) == pytest.approx([0.4] * 10, abs=0.04)
    assert masks.sum(1).var() == pytest.approx(10 * 0.4 * 0.6, rel=0.1)
    batch = buffer.draw(100)
    assert (batch.masks == masks[batch.indices]).all()


def test_colour_is_not_mistaken_for_a_stack():
    colour = Stream(frame=(3, 4, 4), dtype=np.uint8, ending=0)
    buffer = FrameReplayBuffer(10, colour.space, spaces.Discrete(5), "cpu", frame_stack=3)
    with pytest.raises(InvalidInput, match="not stacks of 3 frames"):
        colour.fill(buffer, 5)
    with pytest.raises(InvalidInput, match="not 2 frames"):
        FrameReplayBuffer(10, colour.space, spaces.Discrete(5), "cpu", frame_stack=2)


def test_a_buffer_that_cannot_fit_is_refused_with_its_size():
    with pytest.raises(InvalidInput, match=r"10,000,000,000 transitions needs 78,\d{3}\.\d GB"):
        FrameReplayBuffer(10**10, PIXELS, spaces.Discrete(2), "cpu", frame_stack=4)


def test_a_state_from_other_settings_is_refused():
    stream = Stream(n_envs=2)
    state = stream.fill(stream.buffer(FrameReplayBuffer, 10), 3).state()
    with pytest.raises(InvalidInput, match="n_envs=2, not 1"):
        Stream().buffer(FrameReplayBuffer, 10).load_state(state)
    with pytest.raises(InvalidInput, match="prioritized=False"):
        stream.buffer(PrioritizedReplayBuffer, 10).load_state(state)


def test_an_empty_buffer_says_so():
    stream = Stream()
    buffer = stream.fill(stream.buffer(PrioritizedReplayBuffer, 10), 3)
    buffer.reset()
    with pytest.raises(InvalidInput, match="empty"):
        buffer.sample(1)
    assert set(stream.fill(buffer, 1).draw(20).indices) == {3}


def test_stock_dqn_trains_on_it():
    model = sb3.DQN("MlpPolicy", "CartPole-v1", replay_buffer_class=FrameReplayBuffer, buffer_size=100).learn(140)
    assert model._n_updates == 10
