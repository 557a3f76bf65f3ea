"""Whether what a quick path would bypass is stock: as torch, SB3 or this package wrote it, and with no hooks."""

from importlib import import_module
from typing import Any

import torch as th
from torch import nn

PACKAGES = {"torch", "gymnasium", "stable_baselines3", "sb3_contrib", "gym_arcade"}
# Torch has no public way to ask for hooks.
MODULE_HOOKS = ("_forward_pre_hooks", "_forward_hooks", "_backward_pre_hooks", "_backward_hooks")
GRADIENT_HOOKS = ("_backward_hooks", "_post_accumulate_grad_hooks")
GLOBAL_HOOKS = [getattr(nn.modules.module, f"_global{name}") for name in MODULE_HOOKS] + [
    getattr(import_module("torch.optim.optimizer"), f"_global_optimizer_{when}_hooks") for when in ("pre", "post")
]


def is_stock(owner: object, name: str) -> bool:
    """Whether no subclass, instance attribute or patch has replaced that method."""
    method: Any = getattr(owner, name)
    if getattr(method, "__self__", None) is not owner:
        return False
    # A decorator may copy `__module__` from the function that it wraps, but not `__globals__`.
    return getattr(method, "__globals__", {}).get("__name__", "").partition(".")[0] in PACKAGES


class Watch:
    """Remembers all that its answers rest on, so that `changed` can tell in microseconds when to ask again."""

    def __init__(self, device: th.device) -> None:
        self._device = device.type
        self._owners: list[object] = []
        self._names: list[str] = []
        self._hooks: list[dict] = []
        self._members: list[dict] = []
        self._parameters: list[nn.Parameter] = []

    def get(self, owner: object, name: str) -> Any:
        self._owners.append(owner)
        self._names.append(name)
        return getattr(owner, name)

    def methods(self, owner: object, *names: str) -> bool:
        return all(self.get(owner, name) and is_stock(owner, name) for name in names)

    def networks(self, *networks: nn.Module) -> bool:
        """Stock modules, whose parameters are float32 and each used in one place."""
        for module in (module for network in networks for module in network.modules()):
            if isinstance(module, th.jit.ScriptModule) or type(module).__module__.partition(".")[0] not in PACKAGES:
                return False
            self._members += [module._modules, module._parameters, module._buffers]
            if not self._no_hooks(module, *MODULE_HOOKS):
                return False
            if not (isinstance(module, nn.ModuleList) or self.methods(module, "forward")):
                return False
        parameters = [each for network in networks for _, each in network.named_parameters(remove_duplicate=False)]
        self._parameters += parameters
        self._hooks += GLOBAL_HOOKS
        plain = {each.dtype for each in parameters} == {th.float32} and len(set(parameters)) == len(parameters)
        return plain and not any(GLOBAL_HOOKS) and not th.is_autocast_enabled(self._device)

    def training(self, network: nn.Module, optimizer: th.optim.Optimizer) -> bool:
        """No parameter is frozen, and nothing comes between a gradient and its step."""
        for parameter in network.parameters():
            # Each is None until the first hook makes it a dictionary.
            made = [name for name in GRADIENT_HOOKS if self.get(parameter, name) is not None]
            if not (self._no_hooks(parameter, *made) and self.get(parameter, "requires_grad")):
                return False
        steps = self.methods(optimizer, "step", "zero_grad")
        return steps and self._no_hooks(optimizer, "_optimizer_step_pre_hooks", "_optimizer_step_post_hooks")

    def start(self) -> None:
        """Call after the last question."""
        self._idle_hooks = [hooks for hooks in self._hooks if not hooks]
        self._busy_hooks = [hooks for hooks in self._hooks if hooks]
        self._seen = self._look()
        self._seen_members = [members.copy() for members in self._members]
        self._addresses = [parameter.data_ptr() for parameter in self._parameters]

    def changed(self) -> bool:
        return self.moved() or any(self._idle_hooks) or not all(self._busy_hooks) or self._look() != self._seen

    def moved(self) -> bool:
        """Whether a layer or a parameter was replaced, or given new storage as by `load_from_vector`."""
        try:
            replaced = self._members != self._seen_members
        except RuntimeError:  # Two tensors were compared, so one has taken the other's place.
            return True
        return replaced or list(map(th.Tensor.data_ptr, self._parameters)) != self._addresses

    def _look(self) -> tuple:
        return list(map(getattr, self._owners, self._names)), th.is_autocast_enabled(self._device)

    def _no_hooks(self, owner: object, *names: str) -> bool:
        hooks = [getattr(owner, name) for name in names]
        self._hooks += hooks
        return not any(hooks)
