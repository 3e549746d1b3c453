"""What each stage trains of a compact network, as modules that take cached tokens."""

from typing import Any

import torch
from torch import Tensor, nn

from sanet.nn.layers import to_channels_last


class WholeHead(nn.Module):
    def __init__(self, network: Any) -> None:
        super().__init__()
        self.head = network.head.requires_grad_(True)

    def forward(self, image: Tensor, levels: Tensor, steps: Tensor, sharpness: Tensor) -> Any:
        tokens = _dequantise(levels, steps)
        return self.head(to_channels_last(image), tokens, to_channels_last(sharpness))


class AfterDraft(WholeHead):
    def __init__(self, network: Any) -> None:
        super().__init__(network)
        self.head.drafting_layers.requires_grad_(False)


class Draft(nn.Module):
    def __init__(self, network: Any) -> None:
        super().__init__()
        self.head = network.head.requires_grad_(False)
        self.head.drafting_layers.requires_grad_(True)

    def forward(self, image: Tensor, levels: Tensor, steps: Tensor) -> tuple[Tensor, ...]:
        _, guesses = self.head.draw_draft(_dequantise(levels, steps))
        return tuple(reversed(guesses))


def _dequantise(levels: Tensor, steps: Tensor) -> Tensor:
    """int8 levels (B, h, w, C) and their steps (B, C) to tokens (B, C, h, w)."""
    device = levels.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else steps.dtype
    return levels.to(dtype).mul_(steps[:, None, None].to(dtype)).permute(0, 3, 1, 2)
