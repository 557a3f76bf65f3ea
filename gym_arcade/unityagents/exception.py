"""The errors that course code catches."""

from gym_arcade.errors import ArcadeError


class UnityException(ArcadeError):
    """The base of the others."""


class UnityEnvironmentException(UnityException):
    """A build or setting that is not to be had, a player that failed, or an environment that is closed."""


class UnityActionException(UnityException):
    """A wrong action, or a step outside an episode."""


class UnityTimeOutException(UnityException):
    """A real player did not answer in time."""
