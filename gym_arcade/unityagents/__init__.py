"""The interface of `unityagents`, the package that Udacity's course is written for, on our Banana environments.

The modules have the original's names, since course code imports from them too.
"""

from gym_arcade.unityagents.brain import AllBrainInfo, BrainInfo, BrainParameters
from gym_arcade.unityagents.curriculum import Curriculum
from gym_arcade.unityagents.environment import UnityEnvironment
from gym_arcade.unityagents.exception import (
    UnityActionException,
    UnityEnvironmentException,
    UnityException,
    UnityTimeOutException,
)

__all__ = [
    "AllBrainInfo",
    "BrainInfo",
    "BrainParameters",
    "Curriculum",
    "UnityActionException",
    "UnityEnvironment",
    "UnityEnvironmentException",
    "UnityException",
    "UnityTimeOutException",
]
