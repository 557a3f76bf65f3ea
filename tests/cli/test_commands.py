import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from gym_arcade.cli import COMMANDS, main
from gym_arcade.cli.options import parse_pairs
from gym_arcade.cli.scripts import baseline_names, baseline_script
from gym_arcade.registration import ENVIRONMENTS
from gym_arcade.runs import RunFolder
from gym_arcade.runs.files import read_arrays

QUICK = ["--steps", "1000000", "--cap", "10", "--selection.games", "4", "--selection.cap", "10", "--eval-episodes", "5"]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def answer(capsys):
    def run(*args):
        main([*args, "--json"])
        return json.loads(capsys.readouterr().out)

    return run


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    try:
        main([command, "--help"])
    except SystemExit as stop:
        assert not stop.code
    assert f"gym-arcade {command}" in capsys.readouterr().out


def test_list_shows_everything(answer):
    listed = answer("list")
    assert [row["id"] for row in listed["environments"]] == list(ENVIRONMENTS)
    assert [row["name"] for row in listed["baselines"]] == baseline_names()


@pytest.mark.parametrize("name", baseline_names())
def test_published_results_come_from_the_scripts_as_they_stand(name):
    settings, results = baseline_script(name).SETTINGS, Path(baseline_script(name).__file__).with_name("results")
    assert settings.name == name
    for record in results.glob(f"{name}/*/run.json"):
        stored = RunFolder(record.parent).read().settings
        assert [name for name in stored.differences(settings.on(stored.env)) if name.startswith("agent.")] == []
    assert settings.seconds is None  # A result must not depend on the machine's speed.


def test_train_then_eval_agree_and_a_second_run_gets_its_own_folder(answer):
    first, second = (answer("train", "flappy-qtable", "--seed", "2", *QUICK) for _ in range(2))
    assert [first["folder"], second["folder"]] == [str(Path("runs", f"flappy-qtable-seed2{end}")) for end in ("", "-2")]
    assert first["score"] == second["score"] == answer("eval", first["folder"], "--episodes", "5")
    assert (first["score"]["cap"], first["score"]["episodes"]) == (10, 5)
    assert answer("train", "--resume", first["folder"], "--steps", "2000000", "--eval-episodes", "0")["leg"] == 1


def test_a_script_is_the_same_as_its_command(answer):
    script = baseline_script("flappy-evolve").__file__
    printed = subprocess.check_output([sys.executable, script, "--seed", "1", "--json", *QUICK])
    assert json.loads(printed)["score"] == answer("train", "flappy-evolve", "--seed", "1", *QUICK)["score"]


def test_settings_can_be_overridden_and_flappys_own_do_not_follow(capsys):
    overrides = "--env CartPole-v1 --agent.n-envs 2 --agent.net-arch 4 4 --agent.no-double --steps 20 --out run"
    main(["train", "flappy-dqn", *overrides.split(), "--eval-episodes", "1", "--env-kwargs", "max_episode_steps=9"])
    assert "selection.target=None" in capsys.readouterr().err
    settings = RunFolder("run").read().settings
    assert (settings.env, settings.env_kwargs, settings.selection.target) == (
        "CartPole-v1",
        {"max_episode_steps": 9},
        None,
    )
    assert (settings.agent.net_arch, settings.agent.double, settings.agent.exploration_probabilities) == (
        (4, 4),
        False,
        None,
    )


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("fly", "no command"),
        ("train", "name a baseline"),
        ("train flappy", "no baseline"),
        ("train flappy-qtable --steps 0", "steps cannot be 0"),
        ("train flappy-qtable --seed -1", "seed must be"),
        ("train flappy-dqn --agent.gamma 3", "gamma cannot be 3"),
        ("train flappy-qtable --device cuda", "only on the CPU"),
        ("eval flappy-qtable --device cuda", "only on the CPU"),
        ("train flappy-dqn --agent.mask-probability 0.9", "no effect while n_heads is 1"),
        ("train missing.py", "not a Python script"),
        ("train flappy-qtable --env Banana-v0", "plays only"),
        ("train flappy-ppo --env Nothing-v0", "Nothing"),
        ("train flappy-ppo --env-kwargs colour=red", "keyword argument 'colour'"),
        ("train flappy-ppo --env-kwargs rush", "NAME=VALUE"),
        ("train --resume nowhere", "not a run folder"),
        ("eval nobody", "neither a run folder"),
        ("eval flappy-evolve --episodes 0", "episodes must be"),
        ("eval flappy-evolve --env Banana-v0", "observations"),
        ("eval flappy-evolve --last", "last"),
        ("bench everything", "everything"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(command, cause, tmp_path):
    with pytest.raises(SystemExit) as stop:
        main(command.split())
    assert cause in stop.value.code and "\n" not in stop.value.code
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("option", ["--steps many", "--stepz 5"])
def test_a_mistyped_option_is_named(option, capsys):
    with pytest.raises(SystemExit) as stop:
        main(["train", "flappy-qtable", *option.split()])
    assert stop.value.code == 2 and option.split()[0] in capsys.readouterr().err


def test_keyword_values():
    pairs = ("a=3", "b=0.5", "c=False", "d=None", "e=84,84", "f=(84, 84)", "g=rush", "frame-skip=2", "h=a,b=c")
    assert list(parse_pairs((pairs,)).values()) == [3, 0.5, False, None, [84, 84], [84, 84], "rush", 2, "a,b=c"]


@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_a_stopped_or_killed_run_resumes(how, answer):
    options = "--out run --agent.n-envs 8 --steps 1000000000 --selection.every 1000000000 --selection.games 1"
    code = "import gym_arcade.runs.checkpoint as c; c.SECONDS = 0; from gym_arcade.cli import main; main()"
    with subprocess.Popen(
        [sys.executable, "-c", code, "train", "flappy-dqn", *options.split()],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not Path("run/last.safetensors").exists():
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(getattr(signal, how))
        assert (b"--resume run" in process.communicate()[1]) == (how == "SIGINT")
    arrays, notes = read_arrays(Path("run/checkpoint.safetensors"))
    assert any("replay" in name for name in arrays)
    with pytest.raises(SystemExit, match=r"cannot change agent\.gamma"):
        main(["train", "--resume", "run", "--agent.gamma", "0.5"])
    steps = notes["progress"]["steps"] + 80
    assert answer("train", "--resume", "run", "--steps", str(steps), "--eval-episodes", "0")["steps"] == steps


def test_importing_and_listing_load_nothing_heavy():
    code = "import sys, gym_arcade; from gym_arcade.cli import main; main(['list']); "
    assert python(code + "assert not {'torch', 'pygame', 'numba'} & {*sys.modules}").returncode == 0


WITHOUT_EXTRAS = f"""
import sys

class Absent:
    def find_spec(self, name, *_):
        if name in ("torch", "stable_baselines3", "sb3_contrib", "pygame", "tensorboard", "matplotlib"):
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, Absent())
from gym_arcade.cli import main
main(["train", "flappy-qtable", *{QUICK}])
main(["record", "flappy-evolve", "--out", "a.gif", "--seconds", "1"])
main(["train", "flappy-ppo"])
"""


def test_without_the_extras_the_torch_free_agents_work_and_the_others_name_the_install():
    result = python(WITHOUT_EXTRAS)
    assert "mean score" in result.stdout and Path("a.gif").exists()
    assert result.stderr.splitlines()[-1].endswith('pip install ".[train]"') and "Traceback" not in result.stderr
