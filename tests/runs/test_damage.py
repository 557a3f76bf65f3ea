"""A damaged run folder works rightly, or gets one line that names a file."""

import random
import shutil

import numpy as np
import pytest

from gym_arcade.agents.replay.transitions import transition_dtype
from gym_arcade.errors import InvalidInput
from gym_arcade.files import write_json
from gym_arcade.runs import Evaluation, Training, load_agent
from gym_arcade.runs.curve import Point, read_curve
from gym_arcade.runs.files import read_arrays, write_arrays
from tests.runs.damage import contents, edit_header, try_damaged
from tests.runs.small import FORMAT_1, FORMAT_1_KINDS

HEADING = "steps,seconds,episodes,train_score,greedy_score\n"


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # Huge weights overflow.
@pytest.mark.parametrize("kind", FORMAT_1_KINDS)
def test_seeded_damage(kind, tmp_path):
    sound, rng = shutil.copytree(FORMAT_1 / kind, tmp_path / "sound"), random.Random(kind)
    write_json(sound / "score.json", Evaluation("FlappyBirdFeatures-v0", 0, 5, "points", [1, 2], None).to_json())
    commands = ["eval"] * 8 + ["resume"] * 10 + ["record", "report"]
    errors = [try_damaged(sound, tmp_path / str(index), command, rng) for index, command in enumerate(commands)]
    assert any(errors) and not all(errors)


def with_action(rows):
    records = rows.copy().view(transition_dtype(1))
    records["action"][3] = 10**9
    return records.view(np.uint8)


@pytest.mark.parametrize(
    ("kind", "name", "change"),
    [
        ("dqn", "model.replay.transitions", with_action),
        ("dqn", "model.replay.priorities", lambda priorities: np.tile(priorities, 100)),
        ("dqn", "model.replay.priorities", np.negative),
        ("dqn", "optimizer.0.exp_avg", lambda moments: moments[:1]),
        ("ppo", "optimizer.0.exp_avg_sq", lambda moments: moments - 1),
        ("qtable", "draft", lambda table: table[:1]),
        ("evolution", "population", lambda flock: flock * np.nan),
    ],
)
def test_state_that_compiled_code_would_trust_is_checked(kind, name, change, tmp_path):
    run = shutil.copytree(FORMAT_1 / kind, tmp_path / kind)
    arrays, notes = read_arrays(run / "checkpoint.safetensors")
    arrays[f"training.{name}"] = change(arrays[f"training.{name}"])
    write_arrays(run / "checkpoint.safetensors", arrays, notes)
    before = contents(run)
    with pytest.raises(InvalidInput, match=r"checkpoint\.safetensors is damaged"):
        Training.resume(run).run()
    assert contents(run) == before


@pytest.mark.parametrize("kind", FORMAT_1_KINDS)
def test_weights_are_not_read_as_another_type(kind, tmp_path):
    """The checksum does not cover the header."""

    def as_integers(header):
        return {name: entry | {"dtype": "I32"} if "dtype" in entry else entry for name, entry in header.items()}

    run = shutil.copytree(FORMAT_1 / kind, tmp_path / kind)
    edit_header(run / "best.safetensors", as_integers)
    with pytest.raises(InvalidInput, match="is int32"):
        load_agent(run)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + HEADING + "8,0.5,0,,\r\n,,,,\r\n  \r\n25000,1.5,3,2.25,4\r\n",
        HEADING.replace(",", ";") + "8;0,5;0;;\n25000;1,5;3;2,25;4",
        HEADING.replace(",", "\t") + "25000\t1.5\t3\t2.25\t4\n8\t0.5\t0\t\t",
        "," + HEADING + "0,8.0,0.5,0.0,NA,nan\n1,25000.0,1.5,3.0,2.25,4.0\n",
    ],
)
def test_a_curve_that_was_saved_again_reads_the_same(text, tmp_path):
    (tmp_path / "curve.csv").write_bytes(text.encode())
    assert read_curve(tmp_path / "curve.csv") == [Point(8, 0.5, 0, None, None), Point(25000, 1.5, 3, 2.25, 4)]


@pytest.mark.parametrize("row", ["25.000,1,3,2,4", "25000,1,3", "25000,1,3,inf,", "25000,1,5,3,2,4"])
def test_an_unclear_row_of_a_curve_is_named(row, tmp_path):
    (tmp_path / "curve.csv").write_text(HEADING + row)
    with pytest.raises(InvalidInput, match="line 2"):
        read_curve(tmp_path / "curve.csv")
