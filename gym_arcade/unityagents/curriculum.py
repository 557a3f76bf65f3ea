"""A curriculum varies a build's reset parameters. Banana has none, so its curriculum is always empty."""

from typing import Any

from gym_arcade.unityagents.exception import UnityEnvironmentException


class Curriculum:
    get_lesson_number = 0

    def __init__(self, location: Any = None, default_reset_parameters: Any = None) -> None:
        if location is not None:
            raise UnityEnvironmentException("Banana has no reset parameters to vary; leave curriculum out")

    def get_config(self, lesson: int | None = None) -> dict[str, float]:
        return {}
