"""The receptive field block, which narrows an encoder's map while widening its view."""

import torch
from torch import Tensor, nn

from sanet.nn.layers import conv_bn


class ReceptiveFieldBlock(nn.Module):
    """Narrow a map by four branches, each of which sees farther than the last.

    Parameters
    ----------
    channels, width : int
        The input's channels, and the result's.

    Examples
    --------
    >>> sanet.nn.ReceptiveFieldBlock(64, 32)(torch.ones(1, 64, 8, 8)).shape
    torch.Size([1, 32, 8, 8])
    """

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList([nn.Sequential(conv_bn(channels, width, 1))])
        self.branches.extend(
            nn.Sequential(
                conv_bn(channels, width, 1),
                conv_bn(width, width, (1, reach)),
                conv_bn(width, width, (reach, 1)),
                conv_bn(width, width, 3, dilation=reach),
            )
            for reach in (3, 5, 7)
        )
        self.merge = conv_bn(4 * width, width, 3)
        self.shortcut = conv_bn(channels, width, 1)

    def forward(self, features: Tensor) -> Tensor:
        """(B, channels, H, W) to (B, width, H, W)."""
        branches = torch.cat([branch(features) for branch in self.branches], dim=1)
        return torch.relu(self.merge(branches) + self.shortcut(features))
