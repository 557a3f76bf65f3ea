"""A network's parameters as one vector, so that clipping, stepping or copying them all is one operation."""

import torch as th
from torch import nn
from torch.nn import functional as F

# These treat every weight alone, so to them one long vector is the same as many tensors.
ELEMENTWISE = (th.optim.Adam, th.optim.AdamW, th.optim.RMSprop, th.optim.SGD)
NEGLIGIBLE = 1e-24
FLUSH_INTERVAL = 256  # Too few steps for a moment to decay from NEGLIGIBLE to a denormal.


class FlatParameters:
    def __init__(self, network: nn.Module) -> None:
        parameters = list(network.parameters())
        self.vector = th.cat([parameter.detach().flatten() for parameter in parameters])
        self.gradient = th.zeros_like(self.vector)
        self._views, self.gradients = _split(self.vector, parameters), _split(self.gradient, parameters)
        self.bind()

    def bind(self) -> None:
        """Take in any parameter that was given new storage, as `load_from_vector` does."""
        for parameter, view in self._views.items():
            if parameter.data_ptr() != view.data_ptr():
                parameter.data = view.copy_(parameter.detach())


class FlatOptimizer:
    """Remakes an elementwise optimizer over the vector, as `optimizer`."""

    def __init__(self, flat: FlatParameters, like: th.optim.Optimizer, kwargs: dict) -> None:
        settings = {"lr": like.defaults["lr"], **kwargs}
        if "fused" in like.defaults and not {"fused", "foreach"} & settings.keys():
            settings["fused"] = True
        self.vector, self.gradient = flat.vector, flat.gradient
        self.optimizer = type(like)([self.vector], **settings)
        self._steps = 0

    def step(self, max_grad_norm: float) -> None:
        norm = self.gradient.dot(self.gradient).item() ** 0.5
        if norm > max_grad_norm:
            self.gradient *= max_grad_norm / (norm + 1e-6)
        group, state = self.optimizer.param_groups[0], self.optimizer.state.get(self.vector, {})
        if "exp_avg" in state and group["fused"] and not (group["amsgrad"] or group["weight_decay"]):
            self._adam(group, state)
        else:
            self.vector.grad = self.gradient
            self.optimizer.step()
        self._steps += 1
        if self._steps % FLUSH_INTERVAL == 0:
            # A dead unit's moments decay into denormal numbers, which slow a CPU down severalfold.
            for moment in filter(th.is_tensor, state.values()):
                moment.copy_(F.hardshrink(moment, NEGLIGIBLE))

    def _adam(self, group: dict, state: dict) -> None:
        """The kernel that Adam.step ends in. It is private, but the public ways there slow an update by 5% or more."""
        th._fused_adam_(
            [self.vector],
            [self.gradient],
            [state["exp_avg"]],
            [state["exp_avg_sq"]],
            [],
            [state["step"].add_(1)],
            lr=group["lr"],
            beta1=group["betas"][0],
            beta2=group["betas"][1],
            weight_decay=0.0,
            eps=group["eps"],
            amsgrad=False,
            maximize=group["maximize"],
        )


def _split(vector: th.Tensor, parameters: list[nn.Parameter]) -> dict[nn.Parameter, th.Tensor]:
    parts = vector.split([parameter.numel() for parameter in parameters])
    return {parameter: part.view(parameter.shape) for parameter, part in zip(parameters, parts, strict=True)}
