"""What a stack says about a map: does each place share its depth with the subject, or the rest?

Depth is not saliency. So nothing here knows which end of the sweep is near, or takes any part of
the frame for background. Everything is 0 where the slices do not differ.
"""

import torch
from torch import Tensor
from torch.nn import functional

from sanet.nn.compact.sharpness import match_focus

CHANNELS = 14
CELL = 4
REACHES = (3, 9)
"""The sides of a place's neighbourhoods, in cells; the whole frame is a third."""


class DepthVotes:
    """Relative sharpness (B, T, h, w) as each place's vote for the slices in which it is sharp."""

    def __init__(self, sharpness: Tensor) -> None:
        self.sharpness = sharpness = sharpness.float().contiguous()
        contrast = (sharpness.square().mean(dim=1, keepdim=True) + 1e-12).sqrt()
        self.clarity = contrast / (contrast + 0.15)
        self.shares = (3 * sharpness / (contrast + 0.03)).softmax(dim=1)
        self.votes = self.shares * self.clarity
        positions = torch.linspace(-1, 1, sharpness.shape[1], device=sharpness.device)
        self.depth = (self.shares * positions[:, None, None]).sum(dim=1, keepdim=True)
        self.offset = self.depth - _average(self.depth, self.clarity)
        self.crowds = _pool_neighbourhoods(self.votes)
        company = [3 * self._at_own_depth(crowd) for crowd in self.crowds]
        self.shape = [2 * self.clarity, 3 * self.offset.abs() * self.clarity, *company]
        self.shape += [self._measure_steps(side) for side in (3, 7)]

    def weigh(self, logits: Tensor) -> Tensor:
        """The evidence (B, CHANNELS, h, w) for and against a map's logits (B, 1, h, w)."""
        subject = logits.detach().float().sigmoid()
        leanings = []
        for crowd, chosen, usual in zip(
            self.crowds,
            _pool_neighbourhoods(self.votes * subject),
            _pool_neighbourhoods(subject),
            strict=True,
        ):
            # Of the neighbours at each depth, the share that is subject.
            leanings.append(3 * self._at_own_depth((chosen + 1e-3 * usual) / (crowd + 1e-3) - 0.5))
        side = _average(self.offset, self.clarity * subject)
        alongside = 3 * self.offset * self.clarity * side / (side.abs() + 0.05)
        apart = 3 * side.abs() * self.clarity
        match = match_focus(self.sharpness, subject)
        return torch.cat([*self.shape, *leanings, alongside, apart, match], dim=1)

    def _at_own_depth(self, values: Tensor) -> Tensor:
        """From a value for each slice and cell, (B, T, ., .), to each place's own."""
        if values.shape[2] > 1:
            values = functional.interpolate(values, scale_factor=CELL, mode="bilinear")
        return (self.votes * values).sum(dim=1, keepdim=True)

    def _measure_steps(self, side: int) -> Tensor:
        """How much the depth varies around each place."""
        moments = torch.cat([self.clarity * self.depth**power for power in range(3)], dim=1)
        weight, first, second = _box_filter(moments, side).split(1, dim=1)
        variance = (second - first.square() / (weight + 1e-6)).clamp(min=0)
        return 6 * (variance * weight + 1e-12).sqrt()


def _pool_neighbourhoods(values: Tensor) -> list[Tensor]:
    cells = functional.avg_pool2d(values, CELL)
    return [*(_box_filter(cells, side) for side in REACHES), cells.mean(dim=(2, 3), keepdim=True)]


def _box_filter(values: Tensor, side: int) -> Tensor:
    padded = functional.pad(values, (side // 2,) * 4, mode="replicate")
    return functional.avg_pool2d(functional.avg_pool2d(padded, (side, 1), 1), (1, side), 1)


def _average(values: Tensor, weights: Tensor) -> Tensor:
    total = (values * weights).sum(dim=(2, 3), keepdim=True)
    return total / (weights.sum(dim=(2, 3), keepdim=True) + 1)
