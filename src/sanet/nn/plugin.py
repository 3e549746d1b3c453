"""A user's network, made to answer as ours do."""

from torch import Tensor, nn
from torch.nn import functional

from sanet.errors import SanetError


class PluginNetwork(nn.Module):
    keeps_layout = True
    """Users' code calls `view`, which fails on tensors that are channels-last."""

    def __init__(self, name: str, network: nn.Module) -> None:
        super().__init__()
        self.name, self.network = name, network

    def forward(self, image: Tensor, stack: Tensor) -> tuple[Tensor, ...]:
        """Logits (B, 1, S, S), the result first."""
        found = self.network(image.contiguous(), stack.contiguous())
        outputs = found if isinstance(found, tuple | list) else [found]
        return tuple(self._enlarge(logits, image) for logits in outputs)

    def _enlarge(self, logits: object, image: Tensor) -> Tensor:
        if isinstance(logits, Tensor) and logits.ndim == 4 and logits.shape[1] == 1:
            return functional.interpolate(logits, image.shape[2:], mode="bilinear")
        given = tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
        raise SanetError(
            f"the network {self.name} gave {given}",
            "return logits (B, 1, h, w), or a tuple of them",
        )
