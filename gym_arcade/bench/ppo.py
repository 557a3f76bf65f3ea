"""Our PPO beside stock SB3's, and beside SBX and rejax where they are installed, all on one core."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any, NamedTuple

from gym_arcade.bench.figures import Figure, Job, median_rates
from gym_arcade.errors import needs_extra

with needs_extra("train"):
    import stable_baselines3
    import torch

    from gym_arcade.agents import PPO, PQN, make_vec_env


class Size(NamedTuple):
    env: str
    n_envs: int
    n_steps: int
    n_epochs: int
    batch_size: int
    net_arch: list[int]
    activation: str


REFERENCE = Size("gym_arcade/FlappyBirdFeatures-v0", 512, 16, 1, 1024, [32, 32], "ReLU")
OTHERS = {
    "batches of 64": Size("CartPole-v1", 1, 512, 10, 64, [64, 64], "Tanh"),
    "continuous actions": Size("Pendulum-v1", 4, 128, 10, 64, [64, 64], "Tanh"),
    "batches of 256": Size("gym_arcade/Banana-v0", 64, 32, 4, 256, [64, 64], "Tanh"),
    "256-256 networks": Size("gym_arcade/Banana-v0", 64, 32, 4, 256, [256, 256], "ReLU"),
}
STOCK = "stock SB3"


def figures(seconds: float) -> Iterator[Figure]:
    """Steps a second of whole training: playing, and learning from it."""
    torch.set_num_threads(1)
    for name, size in ({"reference": REFERENCE} | OTHERS).items():
        with _one_core():
            jobs = {STOCK: _learning(stable_baselines3.PPO, size), "ours": _learning(PPO, size)}
            if size is REFERENCE:
                jobs |= {"our PQN": _learning(PQN, size)} | _peers(size)
            rates = median_rates(jobs, 3 * seconds)
        yield Figure(f"PPO, {name}, {STOCK}", stock := rates.pop(STOCK), "steps/s")
        for contender, rate in rates.items():
            yield Figure(f"PPO, {name}, {contender}", rate, "steps/s", STOCK, rate / stock)


def _learning(algorithm: Any, size: Size, activation: Any = None) -> Job:
    policy = {"net_arch": size.net_arch, "activation_fn": activation or getattr(torch.nn, size.activation)}
    sizes = {name: getattr(size, name) for name in ("n_steps", "n_epochs", "batch_size")}
    model = algorithm(
        "MlpPolicy", make_vec_env(size.env, size.n_envs), policy_kwargs=policy, seed=1, device="cpu", **sizes
    )
    model.set_logger(stable_baselines3.common.logger.Logger(None, []))

    def learn(rollouts: int) -> int:
        model.learn(steps := rollouts * size.n_envs * size.n_steps, log_interval=None, reset_num_timesteps=False)
        return steps

    return learn


def _peers(size: Size) -> dict[str, Job]:
    """rejax needs an environment in JAX, so it plays its own CartPole. Compiling is not timed."""
    if not (find_spec("sbx") and find_spec("rejax")):
        return {}
    import jax
    import rejax
    import sbx

    steps = size.n_envs * size.n_steps
    algorithm = rejax.PPO.create(
        env="CartPole-v1",
        num_envs=size.n_envs,
        num_steps=size.n_steps,
        num_epochs=size.n_epochs,
        num_minibatches=steps // size.batch_size,
        agent_kwargs={"hidden_layer_sizes": size.net_arch, "activation": "relu"},
    )
    state = algorithm.init_state(jax.random.PRNGKey(1))
    loop = jax.jit(lambda count, start: jax.lax.fori_loop(0, count, lambda _, s: algorithm.train_iteration(s), start))

    def learn(rollouts: int) -> int:
        jax.block_until_ready(loop(rollouts, state))
        return rollouts * steps

    return {"SBX": _learning(sbx.PPO, size, jax.nn.relu), "rejax": learn}


@contextmanager
def _one_core() -> Iterator[None]:
    """JAX has no setting for it, but the threads that it starts inherit this."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
