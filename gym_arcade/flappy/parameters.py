"""What users can change about Flappy Bird. The ranges keep the six features within their space."""

from collections.abc import Mapping
from typing import Any

from gym_arcade.engine import checks
from gym_arcade.engine.parameters import Parameter
from gym_arcade.errors import InvalidInput
from gym_arcade.flappy.rules import FLAP_VELOCITY, MAX_FALL, TOP_SPEED, Rewards


class RewardsParameter(Parameter):
    """A dict of rewards by name. Those left out have their defaults."""

    def stored(self, value: Any) -> tuple[float, ...]:
        value = {} if value is None else value
        if not isinstance(value, Mapping) or value.keys() - self.default:
            raise InvalidInput(f"rewards must be a dict with any of the keys {', '.join(self.default)}, not {value!r}")
        rewards = self.default | dict(value)
        return tuple(
            checks.number(f"rewards[{key!r}]", rewards[key], self.lowest, self.highest)
            for key in Rewards.__annotations__
        )

    def shown(self, stored: tuple[float, ...]) -> dict[str, float]:
        return dict(zip(Rewards.__annotations__, stored, strict=True))


SCORE_LIMIT = Parameter("score_limit", None, 0, 2**62, stored_none=2**62)
PIPE_GAP = Parameter("pipe_gap", 100, 30, 300)
PARAMETERS: tuple[Parameter, ...] = (
    SCORE_LIMIT,
    PIPE_GAP,
    Parameter("pipe_spacing", None, 120.0, 280.0, stored_none=0.0),
    Parameter("pipe_speed", 4.0, 1.0, TOP_SPEED),
    Parameter("gravity", 1.0, 0.1, 5.0),
    Parameter("flap_velocity", FLAP_VELOCITY, -MAX_FALL, -1.0),
    RewardsParameter("rewards", {"death": -1.0, "too_high": -0.5, "point": 1.0, "alive": 0.1}, -1e6, 1e6),
)
