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
        return False  # training simulates what it needs of one

    def make_card(self, name: str) -> Card:
        return super().make_card(name).model_copy(update={"gives": "matte"})


class MatteNetwork(nn.Module):
    """It sharpens a rough opacity. Run on ever larger copies of an image, it is its own prior."""

    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.stem = _conv_relu(12 + cues.CHANNELS, widths[0])
        self.down, self.narrow, self.up = nn.ModuleList(), nn.ModuleList(), nn.ModuleList()
        for fine, coarse in pairwise(widths):
            self.down.append(nn.Sequential(_conv_relu(fine, coarse, 2), _Residual(coarse)))
            self.narrow.append(nn.Conv2d(coarse, fine, 1))
            self.up.append(_conv_relu(fine, fine))
        self.output = nn.Conv2d(widths[0], 1, 1)

    def forward(self, image: Tensor, focused: Tensor, prior: Tensor, hints: Tensor) -> Tensor:
        """The opacity's logits (B, 1, H, W), for sides that are multiples of 16.

        `image` is RGB (B, 3, H, W) in 0..1. `focused` is the same scene with only the subject in
        focus, or the image again. `prior` is (B, 1, H, W) in 0..1. The three `hints` are whether
        there is a stack, whether the prior is this network's own, and a user's rough
        strokes: 1 where a part is lost, -1 beside the subject, and 0 elsewhere.
        """
        change, doubt = focused - image, 4 * prior * (1 - prior)
        defocus = change.abs().mean(dim=1, keepdim=True)
        parts = (
            4 * image - 2,
            8 * change,
            2 * defocus / (defocus + 0.03),
            2 * prior - 1,
            doubt,
            hints,
        )
        inputs = torch.cat([*parts, cues.compare_colours(focused, prior)], dim=1)
        levels = [self.stem(to_channels_last(inputs))]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels.pop()
        for narrow, up in zip(reversed(self.narrow), reversed(self.up), strict=True):
            above = functional.interpolate(narrow(features), scale_factor=2)
            features = up(levels.pop() + above)
        return self.output(features) + PRIOR_WEIGHT * (prior - 0.5)


class _Residual(nn.Sequential):
    def __init__(self, width: int) -> None:
        super().__init__(_conv_relu(width, width), nn.Conv2d(width, width, 3, padding=1))

    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


def _conv_relu(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    """There is no batch norm, whose statistics would differ from one scale to the next."""
    convolution = nn.Conv2d(inputs, outputs, 3, stride, padding=1)
    nn.init.kaiming_normal_(convolution.weight)
    return nn.Sequential(convolution, nn.ReLU(inplace=True))
