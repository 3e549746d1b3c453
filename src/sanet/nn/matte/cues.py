"""How each pixel compares with the background and the subject around it.

A small network cannot gather that from afar by itself, and it is the same on any background.
"""

import torch
from torch import Tensor
from torch.nn import functional

CHANNELS = 12
CELL = 8
WINDOWS = 15, 5
"""In cells. What is known within the narrower one counts for more."""


def compare_colours(image: Tensor, prior: Tensor) -> Tensor:
    """(B, CHANNELS, H, W), from RGB (B, 3, H, W) and a rough opacity (B, 1, H, W), both in 0..1."""
    sure_background = (1 - functional.max_pool2d(prior, CELL)) ** 8
    means = functional.avg_pool2d(torch.cat([image, image.square()], dim=1), CELL)
    moments = _spread(means * sure_background, sure_background)
    colour, squares = moments.chunk(2, dim=1)
    roughness = (squares - colour.square()).mean(dim=1, keepdim=True).clamp(min=0).sqrt()
    sure_subject = prior.square().square()
    sums = functional.avg_pool2d(torch.cat([image * sure_subject, sure_subject], dim=1), CELL)
    known = torch.cat([colour, _spread(sums[:, :3], sums[:, 3:]), roughness], dim=1)
    known = functional.interpolate(known, scale_factor=CELL, mode="bilinear")
    background, subject, roughness = known.split(3, dim=1)

    offset, span = image - background, subject - background
    distance = offset.square().mean(dim=1, keepdim=True).sqrt()
    # In units of the background's own variation, so that black on black stands out too.
    surprise = offset / (distance + 3 * roughness + 0.02)
    share = _dot(offset, span) / (_dot(span, span) + 0.003)
    magnitudes = torch.cat([distance, roughness], dim=1)
    cues = 2 * offset, 2 * (image - subject), 2 * surprise, share.clamp(-0.5, 1.5) - 0.5
    return torch.cat([*cues, 2 * magnitudes / (magnitudes + 0.05) - 1], dim=1)


def _spread(sums: Tensor, weights: Tensor) -> Tensor:
    """Weighted means around each cell, from as far away as it takes to find any weight."""
    both = torch.cat([sums, weights], dim=1)
    whole = both.mean(dim=(2, 3), keepdim=True)
    means = (whole[:, :-1] + 1e-6 * 0.5) / (whole[:, -1:] + 1e-6)
    for side in WINDOWS:
        near = functional.avg_pool2d(both, (side, 1), 1, (side // 2, 0))
        near = functional.avg_pool2d(near, (1, side), 1, (0, side // 2))
        means = (near[:, :-1] + 0.02 * means) / (near[:, -1:] + 0.02)
    return means


def _dot(one: Tensor, other: Tensor) -> Tensor:
    return (one * other).sum(dim=1, keepdim=True)
