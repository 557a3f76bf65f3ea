import os
import pickle
import subprocess
import sys
from unittest import mock

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from gym_arcade.registration import ENVIRONMENTS

IMPORTS = "import numba, numpy as np\nfrom gym_arcade.engine.jit import kernel\n"
# Each of these kernels gives 1, until the 1 in the file `constants` or `other` is changed.
CONSTANTS = "import numpy as np\nVALUE, TABLE, NESTED = 1, np.array([0, 1]), ((0, 1.0),)\n"
OTHER = f"""{IMPORTS}
callee, foreign = kernel(lambda: 1), numba.njit(lambda: 1)
default = kernel(lambda value=1: value)
closure = (lambda value: kernel(lambda: value))(1)
"""
USES = ["VALUE", "constants.VALUE", "TABLE[-1]", "NESTED[0][-1]", "[VALUE for _ in range(2)][0]"]
USES += ["other.callee()", "other.default()", "other.closure()", "other.foreign()"]
PROGRAM = f"""{IMPORTS}
import constants, other
from constants import *
kernels = [{", ".join(f"kernel(lambda: {use})" for use in USES)}]
print(*(f"{{each():.0f}}/{{len(each.stats.cache_hits)}}" for each in kernels))
"""
SMALL = f"{IMPORTS}answer = kernel(lambda: 7)\nprint(answer(), len(answer.stats.cache_hits))\n"
NOTEBOOK = f"""{IMPORTS}
import gymnasium
from gym_arcade.engine.game import Game, Kernels, State
from gym_arcade.engine.views import GameEnv

start = kernel(lambda game, rules: None)
worth = kernel(lambda: PRIZE)

@kernel
def advance(game, rules, action):
    game.status.reward += worth()

@kernel
def observe(game, rules, frame):
    frame[0] = 0

class Prize(Game):
    state_type, action_names, ticks_per_second, draw = State, ("take",), 1, None

    def __init__(self):
        super().__init__(Kernels(start, advance, observe), State.zeros(1), gymnasium.spaces.Box(0, 1, (1,)))

class PrizeEnv(GameEnv):
    game_type = Prize

def play():
    (env := PrizeEnv()).reset()
    print(env.step(0)[1])
"""


@pytest.fixture
def run(tmp_path):
    def run(code, **variables):
        variables = (
            os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"} | variables
        )
        command = [sys.executable, "-W", "error::RuntimeWarning", "-c", code]
        return subprocess.check_output(command, cwd=tmp_path, env=variables, text=True).split()

    return run


def test_code_is_cached_until_something_that_it_uses_changes(run, tmp_path):
    def write(value):
        (tmp_path / "constants.py").write_text(CONSTANTS.replace("1", value))
        (tmp_path / "other.py").write_text(OTHER.replace("1", value))

    write("1")
    assert run(PROGRAM) == ["1/0"] * 9
    assert run(PROGRAM) == ["1/1"] * 8 + ["1/0"]  # nothing vouches for a function that is not a kernel
    write("2")
    assert run(PROGRAM) == ["2/0"] * 9
    assert {path.name for path in tmp_path.iterdir()} == {"constants.py", "other.py", "cache"}


def test_a_notebooks_next_environment_has_the_cells_as_they_stand(run):
    cells = [
        "try: play()\nexcept numba.TypingError: print('undefined')",
        "PRIZE = 1; play()",
        "PRIZE = 2; play()",
        "PRIZE = 1; play()",
        "worth = kernel(lambda: -PRIZE); play()",
    ]
    for _ in ("compiling", "from the cache"):
        assert run(NOTEBOOK + "\n".join(cells)) == ["undefined", "1.0", "2.0", "1.0", "-1.0"]


def test_a_notebooks_game_can_be_sent_to_another_process(run):
    run(NOTEBOOK + "PRIZE = 3\nimport cloudpickle\nwith open('game', 'wb') as file: cloudpickle.dump(PrizeEnv(), file)")
    assert run("import pickle; env = pickle.load(open('game', 'rb')); env.reset(); print(env.step(0)[1])") == ["3.0"]


def test_kernels_can_be_defined_by_exec_and_can_recurse(run):
    code = f"{IMPORTS}@kernel\ndef factorial(n): return n * factorial(n - 1) if n else 1\nprint(factorial(5))"
    assert run(f"exec({code!r}, {{}})") == ["120"]


def test_a_damaged_entry_is_compiled_again_and_mended(run, tmp_path):
    run(SMALL)
    (entry,) = (tmp_path / "cache" / "kernels").iterdir()
    sound = entry.read_bytes()
    code = sound.index(b"\x7fELF" if sys.platform == "linux" else b"cpython")
    for damaged in (b"", sound[:-9], sound[:code] + bytes(200) + sound[code + 200 :]):
        entry.write_bytes(damaged)
        assert run(SMALL) == ["7", "0"]
    assert run(SMALL) == ["7", "1"]


def test_runs_with_nowhere_to_cache(run, tmp_path):
    (tmp_path / "cache").touch()
    assert run(SMALL) == ["7", "0"]


def test_runs_when_the_disk_fills_up_later(run):
    pytest.importorskip("resource")
    fill = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
    assert run(SMALL + fill + SMALL.replace("7", "8")) == ["7", "0", "8", "0"]
    assert run(SMALL + SMALL.replace("7", "8")) == ["7", "1", "8", "0"]


def test_numbas_switches_are_not_hidden_by_the_cache(run):
    code = f"{IMPORTS}try: kernel(lambda row: row[2])(np.zeros(4)[:2])\nexcept IndexError: print('caught')"
    assert [run(code), run(code, NUMBA_BOUNDSCHECK="1")] == [[], ["caught"]]


def plays():
    """Of every built-in id, single and in threads, and of the learners that train inside Flappy Bird's rules."""
    from gym_arcade.agents import Evolution, QTable

    names = [name for name, entry in ENVIRONMENTS.items() if entry.env.startswith(("flappy.", "banana."))]
    for name, keywords in [*((name, {}) for name in names), ("FlappyBird-v0", {"use_lidar": False})]:
        env = gymnasium.make(name, render_mode="rgb_array", **keywords)
        envs = gymnasium.make_vec(name, 3, num_threads=2, max_episode_steps=25, frame_stack=2, **keywords)
        yield env.reset(seed=1), env.step(1), envs.reset(seed=2)
        if "Pixels" not in name and not keywords:
            yield env.render()
        for actions in np.random.default_rng(0).integers(env.action_space.n, size=(4 if "Pixels" in name else 40, 3)):
            yield envs.step(actions), envs.states.tobytes()
    yield Evolution(population=20, seed=1).learn(1).population
    with mock.patch("gym_arcade.agents.flappy.qtable.BRIEF_STEPS", 5000):
        yield QTable(seed=1).learn(1).table


def test_without_the_compiler_results_are_the_same(run, tmp_path, request):
    code = "import pickle, tests.engine.test_jit as test; pickle.dump([*test.plays()], open('results', 'wb'))"
    results = []
    for switch in ({"NUMBA_DISABLE_JIT": "1"}, {"NUMBA_CACHE_DIR": os.environ.get("NUMBA_CACHE_DIR", "")}):
        run(code, PYTHONPATH=str(request.config.rootpath), **switch)
        results.append(pickle.loads((tmp_path / "results").read_bytes()))
    for interpreted, compiled in zip(*results, strict=True):
        assert data_equivalence(interpreted, compiled, exact=True)


def test_kernels_can_be_named_by_their_module(run):
    by_name = NOTEBOOK.replace("Kernels(start, advance, observe)", "__name__")
    assert run(f"{by_name}\nPrize.rules_module, PRIZE = __name__, 4\nplay()") == ["4.0"]
