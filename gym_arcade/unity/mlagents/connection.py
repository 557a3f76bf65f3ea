"""mlagents-envs' low-level API, run over our own player and server. Its server would listen on every interface."""

import atexit
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gym_arcade.errors import needs_extra
from gym_arcade.unity.player import Player

with needs_extra("mlagents"):
    from mlagents_envs.base_env import ActionTuple as ActionTuple
    from mlagents_envs.base_env import DimensionProperty
    from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto
    from mlagents_envs.environment import UnityEnvironment
    from mlagents_envs.side_channel.engine_configuration_channel import EngineConfigurationChannel
    from mlagents_envs.side_channel.environment_parameters_channel import EnvironmentParametersChannel

OK = 200
UNUSABLE = "sent what mlagents-envs cannot use"
FRAMES_PER_SECOND = 60
MAX_ACTIONS = 2**16
MAX_SENSOR_SIZE = 2**26


class Connection(UnityEnvironment):
    """A launched player, seeded and ready for its first reset."""

    def __init__(self, player: Player, seed: int, time_scale: float, parameters: Mapping[str, float]) -> None:
        self.player = player
        self.pictures: dict[str, list[bool]] = {}
        """For each of a behavior's sensors, whether it sends 8-bit pictures."""
        engine, values = EngineConfigurationChannel(), EnvironmentParametersChannel()
        # As Unity's trainer does: frames come as fast as they can, and each stands for the same stretch of time.
        pace = {} if time_scale == 1 else {"target_frame_rate": -1, "capture_frame_rate": FRAMES_PER_SECOND}
        engine.set_configuration_parameters(time_scale=time_scale, **pace)
        for name, value in parameters.items():
            values.set_float_parameter(name, value)
        try:
            with player.blamed(UNUSABLE):
                super().__init__(seed=seed, side_channels=[engine, values])
        finally:
            atexit.unregister(self._close)  # It would keep a forgotten environment's player alive.

    def _get_communicator(self, *unused: Any) -> "_Communicator":
        return _Communicator(self.player)

    def reset(self) -> None:
        with self.player.blamed(UNUSABLE):
            super().reset()

    def step(self) -> None:
        with self.player.blamed(UNUSABLE):
            super().step()

    def _update_behavior_specs(self, output: Any) -> None:
        known = dict(self._env_specs)
        super()._update_behavior_specs(output)
        self._env_specs.update(known)  # Our spaces were made from the first, so later messages are held to it.
        for behavior in self._env_specs.keys() - known.keys():
            _check_spec(behavior, self._env_specs[behavior])
            sensors = output.rl_output.agentInfos[behavior].value[0].observations
            self.pictures[behavior] = [bool(one.compression_type) and len(one.shape) == 3 for one in sensors]

    def _update_state(self, output: Any) -> None:
        super()._update_state(output)
        # The library looks for these in every sensor but those with three axes.
        batches = (batch for pair in self._env_state.values() for steps in pair for batch in steps.obs)
        if not all(np.isfinite(batch).all() for batch in batches if batch.ndim == 4):
            raise ValueError("a sensor with three axes has NaN or infinite values")


class _Communicator:
    def __init__(self, player: Player) -> None:
        self._player = player

    def initialize(self, inputs: Any, poll_callback: Any = None) -> Any:
        hello = UnityMessageProto.FromString(self._player.exchange())
        self._send(inputs)
        return hello.unity_output

    def close(self) -> None:
        """The library calls this before it raises an error, and the error is still to quote the player's log."""

    def _send(self, inputs: Any) -> Any:
        reply = UnityMessageProto(header={"status": OK}, unity_input=inputs)
        return UnityMessageProto.FromString(self._player.exchange(reply.SerializeToString()))

    def exchange(self, inputs: Any, poll_callback: Any = None) -> Any:
        message = self._send(inputs)
        if message.header.status != OK:
            raise self._player.failure(f"quit, with status {message.header.status}")
        report = message.unity_output.rl_output
        report.ClearField("side_channel")  # Statistics for Unity's trainer. Each would bring a warning.
        for agents in report.agentInfos.values():
            for agent in agents.value:
                for sensor in agent.observations:
                    if sensor.compression_type:
                        _declare_channels_last(sensor)
        return message.unity_output


def _check_spec(behavior: str, spec: Any) -> None:
    """The library, and our spaces, allocate whatever a player declares."""
    continuous, branches = spec.action_spec
    if continuous < 0 or min(branches, default=1) < 1 or continuous + sum(branches) > MAX_ACTIONS:
        raise ValueError(f"{behavior} has {continuous} and {branches} actions; the limit is {MAX_ACTIONS:,} in all")
    for sensor in spec.observation_specs:
        shape = sensor.shape
        if len(shape) not in (1, 2, 3) or len(shape) != len(sensor.dimension_property) or min(shape) < 0:
            raise ValueError(f"{behavior} has a sensor of shape {shape} with {len(sensor.dimension_property)} axes")
        if math.prod(shape) > MAX_SENSOR_SIZE:
            raise ValueError(f"{behavior} has a sensor of shape {shape}; the limit is {MAX_SENSOR_SIZE:,} values")


def has_channels_first(shape: Sequence[int], properties: Sequence[int]) -> bool:
    """Unity's package has put channels first since its version 3. A sensor marks them as the axis with no property."""
    first, last = (axis == DimensionProperty.NONE for axis in (properties[0], properties[2]))
    return first if first != last else shape[0] < shape[2]


def _declare_channels_last(sensor: Any) -> None:
    """The PNG is the same either way, but the mlagents-envs that pip can install refuses the newer shape."""
    if has_channels_first(sensor.shape, sensor.dimension_properties or [0] * 3):
        sensor.shape[:] = [*sensor.shape[1:], sensor.shape[0]]
