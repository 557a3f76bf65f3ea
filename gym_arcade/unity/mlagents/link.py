"""mlagents-envs' low-level API, run over our own player and server. Its server would listen on every interface."""

import atexit
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from gym_arcade.errors import ArcadeError, needs_extra
from gym_arcade.unity.player import Player

with needs_extra("mlagents"):
    from mlagents_envs.base_env import ActionTuple, DimensionProperty
    from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto
    from mlagents_envs.environment import UnityEnvironment
    from mlagents_envs.side_channel.engine_configuration_channel import EngineConfigurationChannel
    from mlagents_envs.side_channel.environment_parameters_channel import EnvironmentParametersChannel

OK = 200
FRAMES_PER_SECOND = 60


class Link(UnityEnvironment):
    """A launched player, seeded and ready for its first reset."""

    def __init__(self, player: Player, seed: int, time_scale: float, parameters: Mapping[str, float]) -> None:
        self.player, self._relay = player, _Communicator(player)
        engine, values = EngineConfigurationChannel(), EnvironmentParametersChannel()
        if time_scale == 1:
            engine.set_configuration_parameters(time_scale=1)
        else:
            # As Unity's trainer does: frames come as fast as they can, and each stands for the same stretch of time.
            engine.set_configuration_parameters(
                time_scale=time_scale, target_frame_rate=-1, capture_frame_rate=FRAMES_PER_SECOND
            )
        for name, value in parameters.items():
            values.set_float_parameter(name, value)
        try:
            with self._blaming_player():
                super().__init__(seed=seed, side_channels=[engine, values])
        finally:
            atexit.unregister(self._close)  # It would keep a forgotten environment's player alive.

    def _get_communicator(self, *unused: Any) -> "_Communicator":
        return self._relay

    def restart(self) -> None:
        with self._blaming_player():
            self.reset()

    def act(self, behavior: str, continuous: Any, discrete: Any) -> None:
        self.set_actions(behavior, ActionTuple(continuous, discrete))

    def advance(self) -> None:
        with self._blaming_player():
            self.step()

    def pictures(self, behavior: str) -> list[bool]:
        """For each of a behavior's sensors, whether it sends 8-bit pictures."""
        return self._relay.pictures[behavior]

    @contextmanager
    def _blaming_player(self) -> Iterator[None]:
        try:
            yield
        except ArcadeError:
            raise
        except Exception as error:
            reason = " ".join(str(error).split())
            raise self.player.failure(f"sent what mlagents-envs cannot use: {reason}") from error


class _Communicator:
    def __init__(self, player: Player) -> None:
        self._player = player
        self.pictures: dict[str, list[bool]] = {}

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
        for behavior, agents in report.agentInfos.items():
            for agent in agents.value:
                self.pictures[behavior] = [bool(sensor.compression_type) for sensor in agent.observations]
                for sensor in agent.observations:
                    if sensor.compression_type:
                        _declare_channels_last(sensor)
        return message.unity_output


def has_channels_first(shape: Sequence[int], properties: Sequence[int]) -> bool:
    """Unity's package has put channels first since its version 3. A sensor marks them as the axis with no property."""
    first, last = (axis == DimensionProperty.NONE for axis in (properties[0], properties[2]))
    return first if first != last else shape[0] < shape[2]


def _declare_channels_last(sensor: Any) -> None:
    """The PNG is the same either way, but the mlagents-envs that pip can install refuses the newer shape."""
    if has_channels_first(sensor.shape, sensor.dimension_properties or [0] * 3):
        sensor.shape[:] = [*sensor.shape[1:], sensor.shape[0]]
