"""Synergistic attention: each level learns from the one above, each modality from the other."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from sanet.nn.layers import ChannelWeights, conv_bn, upsample

AFFINITY_BLOCK = 2**24
"""The most entries of the N x N affinity matrix that exist at once, for each scene."""


class Pair(NamedTuple):
    """Both modalities' features at one level, each (B, width, H, W).

    Examples
    --------
    >>> sanet.nn.Pair(image=torch.ones(1, 32, 8, 8), stack=torch.zeros(1, 32, 8, 8)).image.shape
    torch.Size([1, 32, 8, 8])
    """

    image: Tensor
    stack: Tensor


class SynergisticAttention(nn.Module):
    """Merge a level with the one above it, which has half its size.

    Parameters
    ----------
    width : int
        The channels of every input and of the result; at least 16.
    co_attention : bool
        Whether the two modalities then attend to each other.
    transposed : bool
        Whether the stack side follows the paper's equations, and not the released model.

    Examples
    --------
    >>> level = sanet.nn.Pair(torch.ones(1, 32, 8, 8), torch.ones(1, 32, 8, 8))
    >>> above = sanet.nn.Pair(torch.ones(1, 32, 4, 4), torch.ones(1, 32, 4, 4))
    >>> sanet.nn.SynergisticAttention(32)(level, above, above).stack.shape
    torch.Size([1, 32, 8, 8])
    """

    def __init__(self, width: int, co_attention: bool = True, transposed: bool = False) -> None:
        super().__init__()
        self.image = LevelMerge(width)
        self.stack = LevelMerge(width)
        self.co_attention = CoAttention(width, transposed) if co_attention else None

    def forward(self, level: Pair, above: Pair, decoded: Pair) -> Pair:
        """`above` is the encoders' next level, and `decoded` what the decoder made of it."""
        merged = Pair(
            self.image(level.image, above.image, decoded.image),
            self.stack(level.stack, above.stack, decoded.stack),
        )
        return self.co_attention(merged) if self.co_attention else merged


class LevelMerge(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.refine = conv_bn(width, width, 3)
        self.channel_weights = ChannelWeights(width)
        self.merge = nn.Conv2d(2 * width, width, 1)

    def forward(self, level: Tensor, above: Tensor, decoded: Tensor) -> Tensor:
        upper = upsample(decoded, 2)
        weighted = level + self.channel_weights(above) * level
        return self.merge(torch.cat([upper + self.refine(upper), weighted], dim=1))


class CoAttention(nn.Module):
    """Each modality gathers its own features, weighted by their affinity to the other's."""

    def __init__(self, width: int, transposed: bool) -> None:
        super().__init__()
        self.transposed = transposed
        self.image = GatedMerge(width)
        self.stack = GatedMerge(width)

    def forward(self, features: Pair) -> Pair:
        attended = self.attend(features)
        return Pair(
            self.image(features.image, attended.image), self.stack(features.stack, attended.stack)
        )

    def attend(self, features: Pair) -> Pair:
        # The affinities are unscaled, which half precision cannot bear.
        with torch.autocast(features.image.device.type, enabled=False):
            image, stack = (part.flatten(2).float() for part in features)
            for_image = _gather(image, stack)
            for_stack = _gather(stack, image) if self.transposed else _scatter(stack, image)
        return Pair(
            for_image.reshape(features.image.shape), for_stack.reshape(features.stack.shape)
        )


class GatedMerge(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate = nn.Conv2d(width, 1, 1)
        self.merge = nn.Conv2d(2 * width, width, 1)

    def forward(self, own: Tensor, attended: Tensor) -> Tensor:
        return self.merge(torch.cat([own, attended * self.gate(attended).sigmoid()], dim=1))


def _gather(own: Tensor, other: Tensor) -> Tensor:
    """own . softmax(own^T other, over own's places); both are (B, C, N)."""

    def block(places: slice) -> Tensor:
        return own @ (other[..., places].mT @ own).softmax(dim=2).mT

    return torch.cat(list(_run_in_blocks(block, own.shape[2])), dim=2)


def _scatter(own: Tensor, other: Tensor) -> Tensor:
    """own . softmax(other^T own, over own's places): the released model's stack side."""

    def block(places: slice) -> Tensor:
        return own[..., places] @ (other[..., places].mT @ own).softmax(dim=2)

    first, *rest = _run_in_blocks(block, own.shape[2])
    return sum(rest, first)


def _run_in_blocks(block: Callable[[slice], Tensor], places: int) -> Iterator[Tensor]:
    rows = max(1, AFFINITY_BLOCK // places)
    recompute = rows < places and torch.is_grad_enabled()
    for start in range(0, places, rows):
        part = slice(start, start + rows)
        yield checkpoint(block, part, use_reentrant=False) if recompute else block(part)
