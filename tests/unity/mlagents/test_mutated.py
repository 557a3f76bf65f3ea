import math
from functools import partial

import gymnasium
import pytest

from gym_arcade.errors import InvalidInput
from gym_arcade.unity.player import PlayerError
from tests.mutations import mutate_bytes
from tests.unity.mutated import assert_plays_or_refuses
from tests.unity.stand_ins import MLAGENTS_PLAYER, Build

pytest.importorskip("mlagents_envs", reason="mlagents-envs has a virtual environment of its own")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:mlagents_envs", "ignore:.*infinity")

ID = "gym_arcade/MLAgents-v0"
ODD_VALUES = [0, 1, -1, 7, 10**8, 2**31 - 1, math.nan, math.inf, "", b""]


def fields(message):
    for field, value in message.ListFields():
        yield message, field
        if field.message_type:
            parts = value if field.label == field.LABEL_REPEATED else [value]
            for part in value.values() if field.message_type.GetOptions().map_entry else parts:
                yield from fields(part)


def mutate(data, rng):
    """Mostly a well-formed message, with one field cleared, lengthened, shortened or given an odd value."""
    from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto

    message = UnityMessageProto.FromString(data)
    (parent, field), odd = rng.choice(list(fields(message))), rng.choice(ODD_VALUES)
    value = getattr(parent, field.name)
    changes = [lambda: value.append(value[0]), lambda: value.pop(), lambda: value.__setitem__(0, odd)]
    changes = changes if field.label == field.LABEL_REPEATED else [lambda: setattr(parent, field.name, odd)]
    try:
        rng.choice([*changes, lambda: parent.ClearField(field.name)])()
    except (TypeError, ValueError, AttributeError):
        return mutate_bytes(data, rng)
    return message.SerializeToString()


@pytest.mark.parametrize(
    ("maker", "options"),
    [
        (gymnasium.make, {"lengths": [4], "sensors": ["camera", "grid", "table"], "continuous": 2}),
        (gymnasium.make_vec, {"lengths": [2, 3]}),
    ],
)
def test_mutated_messages_play_or_are_refused(tmp_path, monkeypatch, maker, options):
    make = partial(maker, ID, file_name=Build(tmp_path, MLAGENTS_PLAYER, **options).path)
    assert_plays_or_refuses(make, monkeypatch, 200, mutate)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"blind": True}, "no sensors"), ({"branches": [70_000]}, "the limit is 65,536")],
)
def test_a_behavior_that_cannot_be_played_is_refused(opened, tmp_path, options, cause):
    with pytest.raises(PlayerError, match=cause):
        opened("MLAgents-v0", Build(tmp_path, MLAGENTS_PLAYER, **options))


def test_too_many_players_are_refused_after_the_first(opened, tmp_path):
    build = Build(tmp_path, MLAGENTS_PLAYER)
    with pytest.raises(InvalidInput, match="at most 256 players"):
        opened("MLAgents-v0", build, num_envs=65_536)
    assert len(build.noted("pid")) == 1 and not build.survivors()
