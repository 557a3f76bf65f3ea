"""The messages of API-4, the protocol of Udacity's players. Fields that we do not need are left out.

A map is declared as repeated entries, and packed floats as bytes, which numpy reads in one call.
"""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np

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


@dataclass
class Resolution(BaseMessage):
    width: Annotated[int, Field(1)] = 0
    height: Annotated[int, Field(2)] = 0
    grey: Annotated[bool, Field(3)] = False


@dataclass
class Brain(BaseMessage):
    observation_size: Annotated[int, Field(1)] = 0
    stacked: Annotated[int, Field(2)] = 0
    action_size: Annotated[int, Field(3)] = 0
    cameras: Annotated[list[Resolution], Field(4)] = field(default_factory=list)
    action_type: Annotated[int, Field(6)] = DISCRETE
    name: Annotated[str, Field(8)] = ""


@dataclass
class Hello(BaseMessage):
    version: Annotated[str, Field(2)] = ""
    brains: Annotated[list[Brain], Field(5)] = field(default_factory=list)


@dataclass
class AgentInfo(BaseMessage):
    observation: Annotated[bytes, Field(1)] = b""
    images: Annotated[list[bytes], Field(2)] = field(default_factory=list)
    reward: Annotated[float, Field(7)] = 0.0
    done: Annotated[bool, Field(8)] = False
    max_step_reached: Annotated[bool, Field(9)] = False


@dataclass
class AgentInfos(BaseMessage):
    agents: Annotated[list[AgentInfo], Field(1)] = field(default_factory=list)


@dataclass
class BrainAgents(BaseMessage):
    value: Annotated[AgentInfos, Field(2)] = field(default_factory=AgentInfos)


@dataclass
class RLOutput(BaseMessage):
    global_done: Annotated[bool, Field(1)] = False
    brains: Annotated[list[BrainAgents], Field(2)] = field(default_factory=list)


@dataclass
class Output(BaseMessage):
    report: Annotated[RLOutput, Field(1)] = field(default_factory=RLOutput)
    hello: Annotated[Hello, Field(2)] = field(default_factory=Hello)


@dataclass
class AgentAction(BaseMessage):
    values: Annotated[bytes, Field(1)]


@dataclass
class AgentActions(BaseMessage):
    actions: Annotated[list[AgentAction], Field(1)]


@dataclass
class BrainActions(BaseMessage):
    brain: Annotated[str, Field(1)]
    value: Annotated[AgentActions, Field(2)]


@dataclass
class RLInput(BaseMessage):
    brains: Annotated[list[BrainActions], Field(1)] = field(default_factory=list)
    is_training: Annotated[bool | None, Field(3)] = None
    command: Annotated[int | None, Field(4)] = None


@dataclass
class Seed(BaseMessage):
    seed: Annotated[int, Field(1)]


@dataclass
class Input(BaseMessage):
    order: Annotated[RLInput | None, Field(1)] = None
    seed: Annotated[Seed | None, Field(2)] = None


@dataclass
class Header(BaseMessage):
    status: Annotated[int, Field(1)] = 0


@dataclass
class Message(BaseMessage):
    header: Annotated[Header, Field(1)] = field(default_factory=Header)
    output: Annotated[Output | None, Field(2)] = None  # the player's
    input: Annotated[Input | None, Field(3)] = None  # ours


def seed_reply(seed: int) -> bytes:
    return bytes(Message(Header(OK), input=Input(seed=Seed(seed))))


def reset_reply(training: bool) -> bytes:
    return bytes(Message(Header(OK), input=Input(RLInput(is_training=training, command=RESET))))


def step_reply(brain: str, action: int, training: bool) -> bytes:
    actions = AgentActions([AgentAction(np.array(action, FLOAT).tobytes())])
    return bytes(Message(Header(OK), input=Input(RLInput([BrainActions(brain, actions)], training))))
