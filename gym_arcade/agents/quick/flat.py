"""A network's parameters as one vector, so that clipping, stepping or copying them all is one operation."""

from operator import is_
from typing import Any

import torch as th
from torch import nn
from torch.nn import functional as F

# These treat every weight alone, so to them one long vector is the same as many tensors.
ELEMENTWISE = (th.optim.Adam, th.optim.AdamW, th.optim.RMSprop, th.optim.SGD)
ONE = th.ones((), device="cpu")  # Torch takes longer to wrap a Python number than to add it.
NEGLIGIBLE = 1e-24
FLUSH_INTERVAL = 256  # Too few steps for a moment to decay from NEGLIGIBLE to a denormal.


class FlatParameters:
    """Makes each parameter a view of `vector`."""

    def __init__(self, network: nn.Module) -> None:
        self.parameters = parameters = list(network.parameters())
        self.vector = th.cat([parameter.detach().flatten() for parameter in parameters])
        # If they are such views already, they stay where they are: a user may hold on to their storage.
        storage = self.vector.new_empty(0).set_(parameters[0].untyped_storage())
        if storage.shape == self.vector.shape and all(
            map(th.Tensor.is_set_to, parameters, _split(storage, parameters))
        ):
            self.vector = storage
        for parameter, view in zip(parameters, _split(self.vector, parameters), strict=True):
            parameter.data = view
        self.gradient = th.zeros_like(self.vector)
        self.gradients = dict(zip(parameters, _split(self.gradient, parameters), strict=True))


class FlatOptimizer:
    """Takes an `ELEMENTWISE` optimizer's steps for it, through a twin over the vector.

    The optimizer's state becomes views of the twin's, so it can be read, saved, loaded or stepped at any time.
    """

    def __init__(self, flat: FlatParameters, optimizer: th.optim.Optimizer) -> None:
        self.flat, self.vector, self.gradient, self.optimizer = flat, flat.vector, flat.gradient, optimizer
        self._twin = type(optimizer)([self.vector])  # type: ignore[call-arg]
        self._state: dict[str, Any] = self._twin.state[self.vector]
        self._views: list[th.Tensor] = []  # The optimizer's state, as last shared.
        self._counts = th.zeros(1)  # Each parameter's "step".
        self._steps = 0

    def get_ready(self) -> bool:
        """Take in what was done to the optimizer since the last step. False if it no longer treats weights alike."""
        parameters, (group, *others) = self.flat.parameters, self.optimizer.param_groups
        if others or not _same(group["params"], parameters):
            return False
        settings = self._twin.param_groups[0]
        settings.update(group, params=settings["params"])
        if settings.get("fused", False) is None and settings["foreach"] is None:
            settings["fused"] = True
        if not _same(self._tensors(), self._views) or len(set(self._counts.tolist())) > 1:
            states = [self.optimizer.state.get(parameter, {}) for parameter in parameters]
            if len({(*sorted(state), float(state.get("step", 0))) for state in states}) > 1:
                return False
            self._state.clear()
            for name, first in states[0].items():
                whole = first if name == "step" else th.cat([state[name].flatten() for state in states])
                self._state[name] = whole.to(self.vector.device)
            self._share_state()
        for parameter, gradient in self.flat.gradients.items():
            if parameter.grad is not gradient:
                parameter.grad = gradient
        return True

    def step(self, max_grad_norm: float) -> None:
        norm = self.gradient.dot(self.gradient).item() ** 0.5
        if norm > max_grad_norm:
            self.gradient *= max_grad_norm / (norm + 1e-6)
        group, state = self._twin.param_groups[0], self._state
        if "exp_avg" in state and group["fused"] and not (group["amsgrad"] or group["weight_decay"]):
            self._counts.add_(ONE)
            self._adam(group, state)
        else:
            self.vector.grad = self.gradient
            self._twin.step()
            self._counts[1:].add_(1)  # The twin has counted the first.
            if state and not self._views:
                self._share_state()
        self._steps += 1
        if self._steps % FLUSH_INTERVAL == 0:
            # A dead unit's moments decay into denormal numbers, which slow a CPU down severalfold.
            for moment in state.values():
                moment.copy_(F.hardshrink(moment, NEGLIGIBLE))

    def _tensors(self) -> list[th.Tensor]:
        return [tensor for state in self.optimizer.state.values() for tensor in state.values()]

    def _share_state(self) -> None:
        parameters = self.flat.parameters
        for parameter, state in zip(parameters, _split_state(self._state, parameters), strict=True):
            self.optimizer.state[parameter].update(state)
        self._counts = th.zeros(1)
        if "step" in self._state:
            self._counts = self.optimizer.state[parameters[0]]["step"].as_strided([len(parameters)], [1])
            self._state["step"] = self._counts[0]
        self._views = self._tensors()

    def _adam(self, group: dict, state: dict) -> None:
        """The kernel that Adam.step ends in. It is private, but the public ways there slow an update by 5% or more."""
        th._fused_adam_(
            [self.vector],
            [self.gradient],
            [state["exp_avg"]],
            [state["exp_avg_sq"]],
            [],
            [state["step"]],
            lr=group["lr"],
            beta1=group["betas"][0],
            beta2=group["betas"][1],
            weight_decay=0.0,
            eps=group["eps"],
            amsgrad=False,
            maximize=group["maximize"],
        )


def _split(vector: th.Tensor, parameters: list[nn.Parameter]) -> list[th.Tensor]:
    parts = vector.split([parameter.numel() for parameter in parameters])
    return [part.view(parameter.shape) for parameter, part in zip(parameters, parts, strict=True)]


def split_saved_state(optimizer: th.optim.Optimizer, saved: dict[str, Any]) -> dict[str, Any] | None:
    """A hook for `load_state_dict`. The first release saved the optimizer of the whole vector."""
    parameters, (group, *others) = optimizer.param_groups[0]["params"], saved["param_groups"]
    if others or not len(group["params"]) == 1 < len(parameters):
        return None
    state = dict(enumerate(_split_state(saved["state"].get(0, {}), parameters)))
    return {"state": state, "param_groups": [group | {"params": list(state)}]}


def _split_state(state: dict[str, th.Tensor], parameters: list[nn.Parameter]) -> list[dict[str, th.Tensor]]:
    """Each parameter's share of the state that an optimizer of the whole vector has."""
    parts = {
        name: whole.repeat(len(parameters)) if name == "step" else _split(whole, parameters)
        for name, whole in state.items()
    }
    return [{name: part[index] for name, part in parts.items()} for index in range(len(parameters))]


def _same(these: list, those: list) -> bool:
    return len(these) == len(those) and all(map(is_, these, those))
