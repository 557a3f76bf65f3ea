"""DQN policies. They also work in stock SB3's DQN, and every setting can be written in JSON."""

from typing import Any, ClassVar

import torch as th
from gymnasium import spaces
from stable_baselines3.common.torch_layers import CombinedExtractor, NatureCNN
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.dqn.policies import DQNPolicy
from torch import nn

from gym_arcade.agents.dqn.networks import QNetwork
from gym_arcade.agents.dqn.small_cnn import SmallCNN
from gym_arcade.errors import InvalidInput

NAMED_CLASSES = {"activation_fn": (nn, nn.Module), "optimizer_class": (th.optim, th.optim.Optimizer)}


class MlpPolicy(DQNPolicy):
    """Takes SB3's keywords, where `activation_fn` and `optimizer_class` may be names such as "GELU" and "RMSprop".

    :param head_arch: Hidden layers, after `net_arch`, that each head and each dueling stream has to itself.
        By default none, except that several heads share only the features extractor and each get all of `net_arch`.
    :param layer_norm: Whether to normalise before every hidden activation.
    """

    defaults: ClassVar[dict[str, Any]] = {}
    q_net: QNetwork
    q_net_target: QNetwork

    def __init__(
        self, observation_space: spaces.Space, action_space: spaces.Discrete, lr_schedule: Schedule, **kwargs: Any
    ) -> None:
        plain = {"head_arch": None, "layer_norm": False, "dueling": False, "n_heads": 1}
        kwargs = plain | self.defaults | kwargs
        self.architecture = {name: kwargs.pop(name) for name in plain}
        for keyword in NAMED_CLASSES:
            if isinstance(kwargs.get(keyword), str):
                kwargs[keyword] = class_named(keyword, kwargs[keyword])
        if kwargs.get("features_extractor_class") is SmallCNN:
            shared = {"layer_norm": self.architecture["layer_norm"]}
            kwargs["features_extractor_kwargs"] = shared | (kwargs.get("features_extractor_kwargs") or {})
            kwargs["net_arch"] = kwargs.get("net_arch") or []
        super().__init__(observation_space, action_space, lr_schedule, **kwargs)

    def make_q_net(self) -> QNetwork:
        return QNetwork(**self._update_features_extractor(self.net_args), **self.architecture).to(self.device)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | self.architecture


class CnnPolicy(MlpPolicy):
    """The Nature paper's network, as in SB3."""

    defaults: ClassVar[dict[str, Any]] = {"features_extractor_class": NatureCNN}


class SmallCnnPolicy(MlpPolicy):
    """The image policy for a CPU."""

    defaults: ClassVar[dict[str, Any]] = {"features_extractor_class": SmallCNN}


class MultiInputPolicy(MlpPolicy):
    """For `Dict` observations, as in SB3."""

    defaults: ClassVar[dict[str, Any]] = {"features_extractor_class": CombinedExtractor}


class DuelingMlpPolicy(MlpPolicy):
    defaults: ClassVar[dict[str, Any]] = {"dueling": True}


class DuelingCnnPolicy(CnnPolicy):
    defaults: ClassVar[dict[str, Any]] = CnnPolicy.defaults | {"dueling": True}


def class_named(keyword: str, name: str) -> type:
    module, base = NAMED_CLASSES[keyword]
    found = getattr(module, name, None)
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InvalidInput(f"{keyword}={name!r} is not a class in {module.__name__}; check its spelling and case")
    return found
