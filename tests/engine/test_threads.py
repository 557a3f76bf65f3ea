import gc
import multiprocessing
import os
import threading

import gymnasium
import numpy as np
import pytest

pytestmark = pytest.mark.skipif(os.cpu_count() < 2, reason="there is one core")


def stepped():
    envs = gymnasium.make_vec("gym_arcade/FlappyBird-v0", 64, num_threads=2)
    envs.reset(seed=0)
    advance(envs)
    return envs


def advance(envs):
    return [envs.step(np.zeros(64, int))[0] for _ in range(20)][-1]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_survives_a_fork():
    envs, context = stepped(), multiprocessing.get_context("fork")
    answers = context.Queue()
    context.Process(target=lambda: answers.put(advance(envs)), daemon=True).start()
    assert np.array_equal(answers.get(timeout=60), advance(envs))


@pytest.mark.parametrize("close", [True, False])
def test_workers_end_with_their_environment(close):
    before = set(threading.enumerate())
    envs = stepped()
    (worker,) = set(threading.enumerate()) - before
    if close:
        envs.close()
    else:
        del envs
        gc.collect()
    worker.join(30)
    assert not worker.is_alive()
