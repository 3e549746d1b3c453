"""The matting network, a small U-Net, and its settings."""

from itertools import pairwise
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from sanet.models.card import Card
from sanet.models.settings import Inputs, InputSize
from sanet.nn.config import NetworkConfig
from sanet.nn.layers import to_channels_last
from sanet.nn.matte import cues
from sanet.nn.registry import register

PRIOR_WEIGHT = 8
"""Untrained, the network gives its prior back, as logits of half this size."""
BLOCKS = 1, 1, 1, 2
"""At a half, a quarter, an eighth and a sixteenth of the size."""
FIRST_NORMED = 3
"""Without a norm, the deep levels' values grow until their ReLUs shut for good."""


@register("matte")
class MatteConfig(NetworkConfig):
    """The matting network's settings. `input_size` is the side of training's crops.

    Examples
    --------
    >>> sanet.load_recipe("matte").model.widths
    (16, 24, 40, 64, 96)
    """

    kind: str = "matte"
    input_size: InputSize = 128
    widths: Annotated[tuple[int, ...], Field(min_length=5, max_length=5)] = (16, 24, 40, 64, 96)

    def build(self, pretrained: bool = False) -> nn.Module:
        return MatteNetwork(self.widths)

    @property
    def inputs(self) -> Inputs:
        size = self.input_size
        return Inputs(image_size=size, stack_size=size, slices=1, short_stack="repeat")

    @property
    def reads_stack(self) -> bool:
        return False

    def make_card(self, name: str) -> Card:
        return super().make_card(name).model_copy(update={"gives": "matte"})


class MatteNetwork(nn.Module):
    """It sharpens a rough opacity. Run on ever larger copies of an image, it is its own prior."""

    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.stem = _conv_relu(7 + cues.CHANNELS, widths[0])
        self.down, self.narrow, self.up = nn.ModuleList(), nn.ModuleList(), nn.ModuleList()
        for level, (fine, coarse) in enumerate(pairwise(widths), 1):
            norm = _Norm() if level >= FIRST_NORMED else nn.Identity()
            blocks = [_Residual(coarse, norm) for _ in range(BLOCKS[level - 1])]
            self.down.append(nn.Sequential(norm, _conv_relu(fine, coarse, 2), *blocks))
            self.narrow.append(nn.Sequential(norm, nn.Conv2d(coarse, fine, 1)))
            self.up.append(_conv_relu(fine, fine))
        self.output = nn.Conv2d(widths[0], 3, 1)

    def forward(self, image: Tensor, prior: Tensor, hints: Tensor) -> Tensor:
        """The opacity's logits (B, 1, H, W), for sides that are multiples of 16.

        `image` is RGB (B, 3, H, W) in 0..1, and `prior` is (B, 1, H, W) in 0..1. The two `hints`
        are whether the prior is this network's own, and a user's rough stroke: 1 over a part that
        is lost, and 0 elsewhere.
        """
        planes, shares = cues.compare_colours(image, prior)
        doubt = 4 * prior * (1 - prior)
        inputs = torch.cat([4 * image - 2, 2 * prior - 1, doubt, hints, planes], dim=1)
        levels = [self.stem(to_channels_last(inputs))]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels.pop()
        for narrow, up in zip(reversed(self.narrow), reversed(self.up), strict=True):
            above = functional.interpolate(narrow(features), scale_factor=2)
            features = up(levels.pop() + above)
        found = self.output(features)
        # The network says how far to go by the colours, which are exact where they can be trusted.
        by_colour = found[:, 1:] * shares.clamp(0.02, 0.98).logit()
        return found[:, :1] + by_colour.sum(dim=1, keepdim=True) + PRIOR_WEIGHT * (prior - 0.5)


class _Norm(nn.Module):
    """Over each place's channels. Batch norm's statistics would differ from scale to scale."""

    def forward(self, features: Tensor) -> Tensor:
        centred = features - features.mean(dim=1, keepdim=True)
        return centred * (centred.square().mean(dim=1, keepdim=True) + 1e-4).rsqrt()


class _Residual(nn.Sequential):
    def __init__(self, width: int, norm: nn.Module) -> None:
        super().__init__(norm, _conv_relu(width, width), nn.Conv2d(width, width, 3, padding=1))

    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


def _conv_relu(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, padding=1)
    nn.init.kaiming_normal_(convolution.weight)
    return nn.Sequential(convolution, nn.ReLU(inplace=True))
