"""Takes overhead out of Stable-Baselines3 without changing one bit of what it learns."""

from __future__ import annotations

import copy
import gc
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import Any

import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import dummy_vec_env
from torch.optim.adam import adam

_ACTIVATIONS: dict[type, Callable[..., Any]] = {
    torch.nn.Tanh: torch.tanh,
    torch.nn.ReLU: torch.relu,
}


def tune_process() -> None:
    """For a process that does nothing but train."""
    torch.set_num_threads(1)  # Each run has a core; more threads only fight over small matrices.
    # Checking every distribution's arguments costs a tenth of the time. Recorder looks for NaN.
    torch.distributions.Distribution.set_default_validate_args(False)
    dummy_vec_env.deepcopy = _copy_infos  # type: ignore[attr-defined, assignment]
    gc.collect()
    gc.freeze()


def tune_model(model: BaseAlgorithm) -> None:
    """A small network on a CPU spends most of its time in Python, between the sums."""
    if model.device.type != "cpu":
        return
    for module in model.policy.modules():
        module.forward = _direct(module)
    weights = list(model.policy.parameters())
    model.policy.parameters = lambda recurse=True: iter(weights)  # type: ignore[method-assign]
    parts = (model.policy, getattr(model, "actor", None), getattr(model, "critic", None))
    for optimizer in (getattr(part, "optimizer", None) for part in parts):
        if type(optimizer) is torch.optim.Adam:
            optimizer.step = _JoinedAdam(optimizer).step  # type: ignore[method-assign, assignment]


def _direct(module: torch.nn.Module) -> Callable[..., Any]:
    """The module's function, without its layers' checks for hooks that they do not have."""
    if type(module) is torch.nn.Linear:
        return partial(torch.nn.functional.linear, weight=module.weight, bias=module.bias)
    if type(module) is not torch.nn.Sequential:
        return _ACTIVATIONS.get(type(module), module.forward)
    layers = [_direct(layer) for layer in module]

    def forward(values: torch.Tensor) -> torch.Tensor:
        for layer in layers:
            values = layer(values)
        return values

    return forward


class _JoinedAdam:
    """Steps all of an optimiser's parameters as one tensor, which Adam treats number by number.

    The parameters and the optimiser's state become views of the joined tensors, so they are saved
    and loaded as ever.
    """

    def __init__(self, optimizer: torch.optim.Adam) -> None:
        self._optimizer, self._usual_step = optimizer, optimizer.step
        (self._group,) = optimizer.param_groups
        self._joined: list[torch.Tensor] = []

    def step(self) -> None:
        group = self._group
        if not self._joined and not self._join():
            self._usual_step()
            return
        for hook in self._optimizer._optimizer_step_pre_hooks.values():
            hook(self._optimizer, (), {})
        weights, mean, square, counts, gradient = self._joined
        with torch.no_grad():
            torch._foreach_copy_(self._gradients, [each.grad for each in group["params"]])
            adam(
                [weights],
                [gradient],
                [mean],
                [square],
                [],
                [counts[0].clone()],
                foreach=False,
                amsgrad=False,
                maximize=False,
                beta1=group["betas"][0],
                beta2=group["betas"][1],
                lr=group["lr"],
                weight_decay=group["weight_decay"],
                eps=group["eps"],
            )
            counts += 1

    def _join(self) -> bool:
        """Only once all are in step, which after a warm-up they never are."""
        weights = self._group["params"]
        states: list[Any] = [self._optimizer.state.get(each) for each in weights]
        if any(
            w.grad is None or not s or s["step"] != states[0]["step"]
            for w, s in zip(weights, states)
        ):
            return False
        # Each keeps the alignment of a fresh tensor, on which rounding can depend.
        starts = [0, *accumulate(-(-each.numel() // 16) * 16 for each in weights)]
        joined = [torch.zeros(starts[-1]) for _ in range(4)]
        views = [
            [whole[at : at + w.numel()].view_as(w) for w, at in zip(weights, starts)]
            for whole in joined
        ]
        counts = torch.stack([state["step"] for state in states])
        for index, (each, state) in enumerate(zip(weights, states)):
            each.data = views[0][index].copy_(each.data)
            state["exp_avg"] = views[1][index].copy_(state["exp_avg"])
            state["exp_avg_sq"] = views[2][index].copy_(state["exp_avg_sq"])
            state["step"] = counts[index]
        self._gradients, self._joined = views[3], [*joined[:3], counts, joined[3]]
        return True


def _copy_infos(value: Any) -> Any:
    """DummyVecEnv deep-copies its infos at every step, though they mostly hold plain numbers."""
    if not isinstance(value, list):
        return copy.deepcopy(value)
    return [
        {k: v if isinstance(v, (int, float)) else copy.deepcopy(v) for k, v in info.items()}
        for info in value
    ]
