"""The messages of API-4, the protocol of Udacity's players. Fields that we do not need are left out.

A map is declared as repeated entries, and packed floats as bytes, which numpy reads in one call.
"""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
from typing_extensions import dataclass_transform

from gym_arcade.errors import needs_extra

with needs_extra("unity"):
    import grpc  # noqa: F401  (the relay needs it, and this is where its absence gets a clear message)
    from pure_protobuf.annotations import Field
    from pure_protobuf.message import BaseMessage

VERSION = "API-4"
OK = 200
DISCRETE = 0
RESET = 1
FLOAT = np.dtype("<f4")


@dataclass_transform(field_specifiers=(field,))
class Message(BaseMessage):
    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        dataclass(cls)


class Resolution(Message):
    width: Annotated[int, Field(1)] = 0
    height: Annotated[int, Field(2)] = 0
    grey: Annotated[bool, Field(3)] = False


class Brain(Message):
    observation_size: Annotated[int, Field(1)] = 0
    stacked: Annotated[int, Field(2)] = 0
    action_size: Annotated[int, Field(3)] = 0
    cameras: Annotated[list[Resolution], Field(4)] = field(default_factory=list)
    action_type: Annotated[int, Field(6)] = DISCRETE
    name: Annotated[str, Field(8)] = ""


class Hello(Message):
    version: Annotated[str, Field(2)] = ""
    brains: Annotated[list[Brain], Field(5)] = field(default_factory=list)


class AgentInfo(Message):
    observation: Annotated[bytes, Field(1)] = b""
    images: Annotated[list[bytes], Field(2)] = field(default_factory=list)
    reward: Annotated[float, Field(7)] = 0.0
    done: Annotated[bool, Field(8)] = False
    max_step_reached: Annotated[bool, Field(9)] = False


class AgentInfos(Message):
    agents: Annotated[list[AgentInfo], Field(1)] = field(default_factory=list)


class BrainAgents(Message):
    value: Annotated[AgentInfos, Field(2)] = field(default_factory=AgentInfos)


class RLOutput(Message):
    global_done: Annotated[bool, Field(1)] = False
    brains: Annotated[list[BrainAgents], Field(2)] = field(default_factory=list)


class Output(Message):
    report: Annotated[RLOutput, Field(1)] = field(default_factory=RLOutput)
    hello: Annotated[Hello, Field(2)] = field(default_factory=Hello)


class AgentAction(Message):
    values: Annotated[bytes, Field(1)]


class AgentActions(Message):
    actions: Annotated[list[AgentAction], Field(1)]


class BrainActions(Message):
    brain: Annotated[str, Field(1)]
    value: Annotated[AgentActions, Field(2)]


class RLInput(Message):
    brains: Annotated[list[BrainActions], Field(1)] = field(default_factory=list)
    is_training: Annotated[bool | None, Field(3)] = None
    command: Annotated[int | None, Field(4)] = None


class Seed(Message):
    seed: Annotated[int, Field(1)]


class Input(Message):
    order: Annotated[RLInput | None, Field(1)] = None
    seed: Annotated[Seed | None, Field(2)] = None


class Header(Message):
    status: Annotated[int, Field(1)] = 0


class UnityMessage(Message):
    header: Annotated[Header, Field(1)] = field(default_factory=Header)
    output: Annotated[Output | None, Field(2)] = None  # the player's
    input: Annotated[Input | None, Field(3)] = None  # ours


def seed_reply(seed: int) -> bytes:
    return bytes(UnityMessage(Header(OK), input=Input(seed=Seed(seed))))


def reset_reply(training: bool) -> bytes:
    return bytes(UnityMessage(Header(OK), input=Input(RLInput(is_training=training, command=RESET))))


def step_reply(brain: str, action: int, training: bool) -> bytes:
    actions = AgentActions([AgentAction(np.array(action, FLOAT).tobytes())])
    return bytes(UnityMessage(Header(OK), input=Input(RLInput([BrainActions(brain, actions)], training))))
