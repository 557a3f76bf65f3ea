"""A stand-in for a current ML-Agents player, built on mlagents-envs' own message classes.

An agent's first sensor gives its number, its episode, its step, a random number from the seed, and its last action.
Each step pays 1. Agent i's episodes last `lengths[i]` steps, and every second one is interrupted.
"""

import io
import itertools
import random
import struct

import numpy as np
from mlagents_envs.communicator_objects.agent_info_pb2 import AgentInfoProto
from mlagents_envs.communicator_objects.command_pb2 import RESET
from mlagents_envs.communicator_objects.observation_pb2 import PNG, ObservationProto
from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto
from mlagents_envs.side_channel.engine_configuration_channel import EngineConfigurationChannel as Engine
from PIL import Image
from player_kit import OPTIONS, dial, misbehave, note

METHOD = "/communicator_objects.UnityToExternalProto/Exchange"
CONTINUOUS, BRANCHES = OPTIONS.get("continuous", 0), OPTIONS.get("branches", [3])
BEHAVIORS = OPTIONS.get("behaviors", ["Walker?team=0"])
IDS = itertools.count(100)
PICTURE = np.arange(6 * 8 * 3, dtype=np.uint8).reshape(6, 8, 3)


def floats(values, shape=None, **more):
    values = np.asarray(values, float)
    return ObservationProto(shape=shape or values.shape, float_data={"data": values.ravel()}, **more)


def sensor(kind):
    if kind in ("rays", "table"):
        return floats([7, 8] if kind == "rays" else [[1, 2, 3], [4, 5, 6]])
    first = kind.endswith("first")
    layout = {"shape": (3, 6, 8) if first else (6, 8, 3), "dimension_properties": [1, 2, 2] if first else [2, 2, 1]}
    if kind.startswith("grid"):
        return floats(PICTURE.transpose(2, 0, 1) if first else PICTURE, **layout)
    Image.fromarray(PICTURE).save(file := io.BytesIO(), "PNG")
    return ObservationProto(compression_type=PNG, compressed_data=file.getvalue(), **layout)


class Agent:
    def __init__(self, behavior, number, length, world):
        self.behavior, self.number, self.length, self.world = behavior, number, length, world
        self.id, self.episode = next(IDS), -1
        self.begin()

    def begin(self, absence=0):
        self.episode, self.step, self.absence = self.episode + 1, 0, absence
        self.action = [0] * (CONTINUOUS + len(BRANCHES))
        if OPTIONS.get("new_ids"):
            self.id = next(IDS)

    def info(self):
        done, noise = self.step == self.length, float(OPTIONS.get("noise", self.world.random()))
        own = [] if OPTIONS.get("blind") else [floats([self.number, self.episode, self.step, noise, *self.action])]
        return AgentInfoProto(
            id=self.id,
            observations=own + [sensor(kind) for kind in OPTIONS.get("sensors", [])],
            reward=0.75 * bool(self.step),
            group_reward=0.25 * bool(self.step),
            done=done,
            max_step_reached=done and self.episode % 2 == 1,
            action_mask=[index == 1 for index in range(sum(BRANCHES))],
        )


def report(infos):
    message = UnityMessageProto(header={"status": 200})
    message.unity_output.rl_output.side_channel = bytes(16) + struct.pack("<i", 0)
    for behavior, info in infos:
        message.unity_output.rl_output.agentInfos[behavior].value.append(info)
    actions = {
        "num_continuous_actions": CONTINUOUS,
        "num_discrete_actions": len(BRANCHES),
        "discrete_branch_sizes": BRANCHES,
    }
    for behavior in dict(infos):
        message.unity_output.rl_initialization_output.brain_parameters.add(brain_name=behavior, action_spec=actions)
    return message


def note_settings(data):
    while data:
        (size,) = struct.unpack_from("<i", data, 16)
        channel, body, data = data[:16], data[20 : 20 + size], data[20 + size :]
        if channel == Engine().channel_id.bytes_le and body[0] == Engine.ConfigurationType.TIME_SCALE:
            note(time_scale=struct.unpack("<f", body[-4:])[0])
        if b"gravity" in body:
            note(gravity=struct.unpack("<f", body[-4:])[0])


def play():
    raw_call = dial("--mlagents-port", OPTIONS.get("method", METHOD))

    def call(message):
        reply = UnityMessageProto.FromString(raw_call(message.SerializeToString()))
        if reply.header.status != 200:
            note(command="quit")
            raise SystemExit
        note_settings(reply.unity_input.rl_input.side_channel)
        return reply.unity_input

    hello = {"communication_version": OPTIONS.get("version", "1.5.0"), "capabilities": {"baseRLCapabilities": True}}
    first = call(UnityMessageProto(header={"status": 200}, unity_output={"rl_initialization_output": hello}))
    note(seed=first.rl_initialization_input.seed)
    world, lengths = random.Random(first.rl_initialization_input.seed), OPTIONS.get("lengths", [5])
    order = call(UnityMessageProto(header={"status": 200})).rl_input
    assert order.command == RESET
    agents = [Agent(name, number, length, world) for name in BEHAVIORS for number, length in enumerate(lengths)]
    while True:
        run_until_reset(agents, call, world)
        for agent in agents:
            agent.begin() if agent.step else setattr(agent, "absence", 0)


def run_until_reset(agents, call, world):
    """Options: endings come `apart` from decisions; agents are `absent` for a while after one; they take `turns`."""
    for tick in itertools.count():
        misbehave(tick)
        endings = []
        for agent in agents:
            agent.absence = max(0, agent.absence - 1)
            if agent.step == agent.length:
                endings.append((agent.behavior, agent.info()))
                agent.begin(OPTIONS.get("absent", 0))
        if endings and OPTIONS.get("apart"):
            if call(report(endings)).rl_input.command == RESET:
                return
            endings = []
        turns = OPTIONS.get("turns", 1)
        asking = [agent for agent in agents if not agent.absence and agent.number % turns == tick % turns]
        world.shuffle(asking)
        order = call(report(endings + [(agent.behavior, agent.info()) for agent in asking])).rl_input
        if order.command == RESET:
            return
        for name in BEHAVIORS:
            own = [agent for agent in asking if agent.behavior == name]
            for agent, action in zip(own, order.agent_actions[name].value, strict=True):
                agent.step, agent.action = agent.step + 1, [*action.continuous_actions, *action.discrete_actions]


if __name__ == "__main__":
    play()
