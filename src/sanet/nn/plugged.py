"""A user's network, made to answer as ours do."""

from typing import Any

from torch import Tensor, nn
from torch.nn import functional

from sanet.errors import SanetError


class Plugged(nn.Module):
    keeps_layout = True
    """`view` fails on tensors that are channels-last."""

    def __init__(self, name: str, network: nn.Module) -> None:
        super().__init__()
        self.name, self.network = name, network

    def forward(self, image: Tensor, stack: Tensor) -> tuple[Tensor, ...]:
        """Logits (B, 1, S, S), the result first."""
        found: Any = self.network(image.contiguous(), stack.contiguous())
        outputs = found if isinstance(found, tuple | list) else [found]
        for logits in outputs:
            if not isinstance(logits, Tensor) or logits.ndim != 4 or logits.shape[1] != 1:
                given = tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
                raise SanetError(
                    f"the network {self.name} gave {given}; return logits (B, 1, h, w), "
                    "or a tuple of them"
                )
        return tuple(
            functional.interpolate(each, image.shape[2:], mode="bilinear") for each in outputs
        )
