"""Errors that a user can cure. The command line prints them as one line, with no traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class ArcadeError(Exception):
    """Its message names the cause and the cure."""


class InvalidInput(ArcadeError, ValueError):
    """A wrong keyword, action, setting or file."""


class UnknownKeyword(InvalidInput, TypeError):
    """A keyword that an environment does not have. It is a TypeError too, as Python's own would be."""


class MissingExtra(ArcadeError, ImportError):
    """An optional dependency is not installed."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"{error.name} is not installed; install gym_arcade with its {extra} extra, "
            f'as by this in a checkout: pip install ".[{extra}]"'
        ) from error
