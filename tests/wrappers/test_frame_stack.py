import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from hypothesis import given
from hypothesis import strategies as st

from gym_arcade.errors import InvalidInput
from gym_arcade.wrappers import FrameStack, VectorFrameStack


class Noise(gymnasium.Env):
    """Random frames in episodes of random length, written over one another as careless environments do."""

    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, shape=(3,), dtype=np.uint8):
        self.observation_space, self.frame = Box(0, 255, shape, dtype), np.zeros(shape, dtype)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.draw(), {}

    def step(self, action):
        frame, ending = self.draw(), self.np_random.random()
        return frame.copy() if ending < 0.4 else frame, 0.0, ending < 0.2, 0.2 <= ending < 0.4, {}

    def draw(self):
        self.frame[...] = self.np_random.integers(256, size=self.frame.shape)
        return self.frame


@pytest.mark.parametrize(
    ("shape", "dtype", "stacked", "arrange"),
    [
        ((5,), np.float32, (15,), lambda stack: stack),
        ((), np.float32, (3,), lambda stack: stack),
        ((2, 5), np.float32, (30,), lambda stack: stack),
        ((40, 50), np.uint8, (3, 40, 50), lambda stack: stack),
        ((2, 40, 50), np.uint8, (6, 40, 50), lambda stack: stack),
        ((40, 50, 1), np.uint8, (3, 40, 50), lambda stack: stack.transpose(0, 3, 1, 2)),
        ((40, 50, 3), np.uint8, (9, 40, 50), lambda stack: stack.transpose(0, 3, 1, 2)),
    ],
)
def test_holds_what_gymnasiums_stack_holds_in_sb3s_layout(shape, dtype, stacked, arrange):
    ours = FrameStack(Noise(shape, dtype), 3)
    copying = gymnasium.wrappers.TransformObservation(Noise(shape, dtype), np.copy, None)
    theirs = gymnasium.wrappers.FrameStackObservation(copying, 3)
    results = [(ours.reset(seed=0), theirs.reset(seed=0))]
    for _ in range(30):
        results.append((ours.step(0), theirs.step(0)))
        if any(results[-1][0][2:4]):
            results.append((ours.reset(), theirs.reset()))
    assert ours.observation_space == Box(0, 255, stacked, dtype)
    for (our_stack, *_), (their_stack, *_) in results:
        assert np.array_equal(our_stack, arrange(their_stack).reshape(stacked))


@given(st.sampled_from(AutoresetMode), st.integers(1, 5), st.sampled_from([(3,), (6, 7, 3)]), st.integers(0, 1000))
def test_the_vector_stack_equals_a_vector_of_single_stacks(mode, n, shape, seed):
    ours = VectorFrameStack(SyncVectorEnv([lambda: Noise(shape)] * 3, autoreset_mode=mode), n)
    theirs = SyncVectorEnv([lambda: FrameStack(Noise(shape), n)] * 3, autoreset_mode=mode)
    assert ours.observation_space == theirs.observation_space
    assert data_equivalence(ours.reset(seed=seed), theirs.reset(seed=seed))
    for step in range(25):
        result = ours.step([0, 0, 0])
        assert data_equivalence(result, theirs.step([0, 0, 0]))
        mask = result[2] | result[3]
        if mask.any() and (mode is AutoresetMode.DISABLED or step % 4 == 0):
            assert data_equivalence(*(envs.reset(options={"reset_mask": mask}) for envs in (ours, theirs)))


@pytest.mark.parametrize("env_id", ["FlappyBirdFeatures-v0", "FlappyBirdPixels-v0"])
def test_equals_the_built_in_keyword(env_id):
    keywords = {"num_envs": 3, "autoreset_mode": AutoresetMode.SAME_STEP}
    wrapped = VectorFrameStack(gymnasium.make_vec(f"gym_arcade/{env_id}", frame_stack=1, **keywords), 3)
    native = gymnasium.make_vec(f"gym_arcade/{env_id}", frame_stack=3, **keywords)
    assert data_equivalence(wrapped.reset(seed=0), native.reset(seed=0))
    for _ in range(70):
        assert data_equivalence(wrapped.step([0, 1, 0]), native.step([0, 1, 0]))


def test_the_channel_axis_can_be_named():
    assert FrameStack(Noise((7, 7, 20)), 2, channels_last=True).observation_space.shape == (40, 7, 7)


def test_refuses_what_it_cannot_stack():
    with pytest.raises(InvalidInput, match="Box"):
        FrameStack(gymnasium.make("FrozenLake-v1"), 2)
    with pytest.raises(InvalidInput, match="frame_stack"):
        FrameStack(Noise(), 0)


def test_a_snapshot_takes_the_stack_along():
    name = "gym_arcade:FlappyBirdFeatures-v0"
    env, own = FrameStack(gymnasium.make(name), 3), gymnasium.make(name, frame_stack=3)
    envs = VectorFrameStack(gymnasium.make_vec(name, 2), 3)
    env.reset(seed=0), own.reset(seed=0), envs.reset(seed=1)
    states, expected, ended = [], [], False
    while not ended:
        observation, _, ended, *_ = own.step(0)
        expected.append(observation)
        env.step(0)
        states.append(env.clone_state())
    for at in (4, 0, 8):
        assert (env.restore_state(states[at]) == expected[at]).all() and (env.step(0)[0] == expected[at + 1]).all()
        assert (envs.restore_state(states[at], 1)[1] == expected[at]).all()
        assert (envs.step([0, 0])[0][1] == expected[at + 1]).all()
    assert (env.restore_state(envs.clone_state(1)) == expected[9]).all()
    envs.restore_state(states[-1])
    assert (envs.step([0, 0])[0] == own.reset()[0]).all()
    for other in (FrameStack(gymnasium.make(name), 2), own.unwrapped):
        with pytest.raises(InvalidInput, match="same id and keywords"):
            other.restore_state(states[0])
    with pytest.raises(InvalidInput, match="SAME_STEP"):
        VectorFrameStack(gymnasium.make_vec(name, 2, autoreset_mode="SAME_STEP"), 3).restore_state(states[-1])
    with pytest.raises(InvalidInput, match="no clone_state"):
        FrameStack(Noise(), 2).clone_state()
