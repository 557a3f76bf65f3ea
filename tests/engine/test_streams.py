import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gym_arcade.engine.game import State
from gym_arcade.engine.seeding import streams_from
from gym_arcade.engine.streams import integer_below, skip_to_next_episode, stream_from, uniform


def stream_of(seed):
    return State.of(stream=stream_from(np.random.default_rng(seed)))["stream"][0]


@given(st.integers(0, 2**128), st.lists(st.sampled_from([0, 2, 8, 1024]), max_size=50))
def test_draws_equal_numpys(seed, counts):
    stream, generator = stream_of(seed), np.random.default_rng(seed)
    for count in counts:
        if count:
            assert integer_below(stream, count) == generator.integers(count)
        else:
            assert uniform(stream, -3.0, 5.0) == generator.uniform(-3, 5)


@given(
    st.sampled_from([2**8, 2**32, 2**64 - 1, 2**200]).flatmap(lambda top: st.lists(st.integers(0, top), max_size=40))
)
def test_streams_seeded_together_start_where_numpys_do(seeds):
    for batch in (seeds, [*seeds, 2**32 - 1, 2**32, 2**64 - 1, *range(20)]):
        assert streams_from(batch).tolist() == [stream_of(seed).tolist() for seed in batch]


def test_no_two_episodes_of_neighbouring_seeds_start_alike():
    draws = []
    for seed in range(50):
        stream = stream_of(seed)
        for _ in range(100):
            skip_to_next_episode(stream)
            draws.append(uniform(stream, 0.0, 1.0))
    assert len(set(draws)) == 5000
    assert np.histogram(draws, 10, (0, 1))[0].min() > 420
