"""AdamW, and Muon (Jordan et al., 2024), which learns more from each step of a short run."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn

from sanet.training.recipe import Optimiser

MOMENTUM = 0.95
LEAST_SIDE = 16
"""Thinner matrices, such as an output layer's, are left to AdamW."""
ADAM_SIZE = 0.2
"""The usual root mean square of AdamW's update. Matching it lets one learning rate serve both."""


def build_optimiser(
    parameters: Iterable[nn.Parameter], settings: Optimiser, half: bool
) -> torch.optim.Optimizer:
    """Without weight decay, AdamW is the paper's Adam. `half` lets Muon work in bfloat16."""
    trained = [each for each in parameters if each.requires_grad]
    groups: list[dict[str, Any]] = [
        {"params": [each for each in trained if each.ndim > 1]},
        {"params": [each for each in trained if each.ndim <= 1], "weight_decay": 0},
    ]
    if settings.method == "muon":
        return Muon(groups, settings.weight_decay, torch.bfloat16 if half else torch.float32)
    return torch.optim.AdamW(groups, weight_decay=settings.weight_decay)


class Muon(torch.optim.AdamW):
    """Matrices move along their orthogonalised momentum; AdamW moves all else.

    torch's own Muon takes neither convolutions nor vectors.
    """

    def __init__(self, groups: list[dict[str, Any]], decay: float, dtype: torch.dtype) -> None:
        super().__init__(groups, weight_decay=decay)
        self.dtype = dtype

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        for group in self.param_groups:
            for weights in group["params"]:
                if weights.ndim > 1 and min(len(weights), weights[0].numel()) >= LEAST_SIDE:
                    self._move(weights, group["lr"], group["weight_decay"])
        super().step()
        return loss

    @torch.no_grad()
    def _move(self, weights: Tensor, rate: float, decay: float) -> None:
        gradient, weights.grad = weights.grad, None  # so that AdamW passes it by
        if gradient is None:
            return
        # AdamW expects a step count in every state that it loads.
        state = self.state[weights] or {"momentum": 0 * gradient, "step": torch.tensor(0.0)}
        self.state[weights] = state
        momentum = state["momentum"].lerp_(gradient, 1 - MOMENTUM)
        update = _orthogonalise(gradient.lerp(momentum, MOMENTUM).flatten(1).to(self.dtype))
        size = rate * ADAM_SIZE * max(update.shape) ** 0.5
        weights.mul_(1 - rate * decay).sub_(update.reshape(weights.shape), alpha=size)


def _orthogonalise(matrix: Tensor) -> Tensor:
    """All singular values brought near 1, by five Newton-Schulz steps."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix
