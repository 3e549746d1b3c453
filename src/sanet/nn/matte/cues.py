"""How each pixel compares with the background and the subject around it.

A small network cannot gather that from afar by itself, and it is the same on any background.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

CHANNELS = 17
"""With the network's other inputs, a multiple of 8, for which onnxruntime has quicker code."""
CELL, NEAR_CELL = 8, 4
WINDOWS = 15, 5
"""In cells. What is known within the narrower one counts for more."""


class Cues(NamedTuple):
    planes: Tensor
    """(B, CHANNELS, H, W), in about -2..2."""
    shares: Tensor
    """(B, 2, H, W): the opacity that would explain a pixel, by the wider and the nearer colours."""


def compare_colours(image: Tensor, prior: Tensor) -> Cues:
    """From RGB (B, 3, H, W) and a rough opacity (B, 1, H, W), both in 0..1."""
    wide = _estimate_wide_colours(image, prior)
    near = _estimate_near_colours(image, prior, _enlarge(wide[:, :6], CELL // NEAR_CELL))
    wide, near = _enlarge(wide, CELL), _enlarge(near, NEAR_CELL)
    background, subject, roughness = wide[:, :3], wide[:, 3:6], wide[:, 6:]

    offset, near_offset = image - background, image - near[:, :3]
    distance = (_dot(offset, offset) / 3).sqrt()
    # In units of the background's own variation, so that black on black stands out too.
    surprise = offset / (distance + 3 * roughness + 0.02)
    magnitudes = torch.cat([distance, roughness], dim=1)
    shares = torch.cat(
        [_unmix(offset, subject - background), _unmix(near_offset, near[:, 3:] - near[:, :3])],
        dim=1,
    )
    grey = image.mean(dim=1, keepdim=True)
    detail = grey - _blur(grey, 3)
    planes = (
        2 * offset,
        2 * (image - subject),
        2 * surprise,
        2 * magnitudes / (magnitudes + 0.05) - 1,
        shares - 0.5,
        2 * near_offset / (near_offset.abs() + 0.1),
        2 * detail / (detail.abs() + 0.02),
    )
    return Cues(torch.cat(planes, dim=1), shares)


def _estimate_wide_colours(image: Tensor, prior: Tensor) -> Tensor:
    """For each cell: the background's colour, the subject's, and the background's roughness."""
    is_clear = (1 - functional.max_pool2d(prior, CELL)) ** 8
    means = _average(torch.cat([image, image.square()], dim=1), CELL)
    moments = _spread(means * is_clear, is_clear)
    colour, squares = moments[:, :3], moments[:, 3:]
    roughness = (squares - colour.square()).mean(dim=1, keepdim=True).clamp(min=0).sqrt()
    sums = _average(_weigh(image, prior.square().square()), CELL)
    return torch.cat([colour, _spread(sums[:, :3], sums[:, 3:]), roughness], dim=1)


def _estimate_near_colours(image: Tensor, prior: Tensor, wide: Tensor) -> Tensor:
    """The two colours from a dozen pixels around, or the `wide` ones where those show neither."""
    colours = []
    for share, fallback in ((1 - prior, wide[:, :3]), (prior, wide[:, 3:])):
        cells = _average(_weigh(image, share.square().square().square()), NEAR_CELL)
        near = _blur(cells, 3)
        colours.append((near[:, :3] + 0.02 * fallback) / (near[:, 3:] + 0.02))
    return torch.cat(colours, dim=1)


def _spread(sums: Tensor, weights: Tensor) -> Tensor:
    """Weighted means around each cell, from as far away as it takes to find any weight."""
    both = torch.cat([sums, weights], dim=1)
    whole = both.mean(dim=(2, 3), keepdim=True)
    means = (whole[:, :-1] + 1e-6 * 0.5) / (whole[:, -1:] + 1e-6)
    for side in WINDOWS:
        near = _blur(both, side)
        means = (near[:, :-1] + 0.02 * means) / (near[:, -1:] + 0.02)
    return means


def _unmix(offset: Tensor, span: Tensor) -> Tensor:
    return (_dot(offset, span) / (_dot(span, span) + 0.003)).clamp(-0.5, 1.5)


def _weigh(image: Tensor, weights: Tensor) -> Tensor:
    return torch.cat([image * weights, weights], dim=1)


def _average(planes: Tensor, cell: int) -> Tensor:
    return _convolve_box(planes, (cell, cell), stride=cell)


def _blur(planes: Tensor, side: int) -> Tensor:
    down = _convolve_box(planes, (side, 1), padding=(side // 2, 0))
    return _convolve_box(down, (1, side), padding=(0, side // 2))


def _convolve_box(
    planes: Tensor, shape: tuple[int, int], stride: int = 1, padding: tuple[int, int] = (0, 0)
) -> Tensor:
    """In onnxruntime, this is several times quicker than average pooling."""
    channels = int(planes.shape[1])
    kernel = planes.new_full((channels, 1, *shape), 1 / (shape[0] * shape[1]))
    return functional.conv2d(planes, kernel, None, stride, padding, groups=channels)


def _enlarge(planes: Tensor, factor: int) -> Tensor:
    return functional.interpolate(planes, scale_factor=factor, mode="bilinear")


def _dot(one: Tensor, other: Tensor) -> Tensor:
    return (one * other).sum(dim=1, keepdim=True)
