"""Where in the sweep is each place sharp?"""

import torch
from torch import Tensor
from torch.nn import functional

NOISE_FLOOR = 0.01


def measure_sharpness(stack: Tensor) -> Tensor:
    """A normalised stack (B, 3, T, s, s) to (B, T, s / 2, s / 2).

    Each slice's local contrast is taken relative to the mean over slices, which hides exposure
    and texture. The result is 0 where slices do not differ, and so for an absent stack.
    """
    grey = (stack.mean(dim=1) * 0.226 + 0.449).clamp(min=0)
    grey = grey / (grey.mean(dim=(2, 3), keepdim=True) + 0.05)
    padded = functional.pad(grey, (1, 1, 1, 1), mode="replicate")
    contrast = (grey - _sum_windows(padded, 3) / 9).abs()
    contrast = _sum_windows(functional.avg_pool2d(functional.pad(contrast, (1,) * 4), 2), 2) / 4
    mean = contrast.mean(dim=1, keepdim=True)
    return (contrast - mean) / (mean + NOISE_FLOOR / 3)


def _sum_windows(values: Tensor, side: int) -> Tensor:
    """Runtimes add shifted copies many times faster than they pool."""
    for axis in (2, 3):
        first, *rest = (values.narrow(axis, n, values.shape[axis] - side + 1) for n in range(side))
        values = sum(rest, first)
    return values


def match_focus(sharpness: Tensor, subject: Tensor) -> Tensor:
    """How much each place comes into focus with `subject` (B, 1, h, w) and with the rest.

    Gives (B, 2, h, w), whatever the sweep's direction.
    """
    matches = []
    for region in (subject, 1 - subject):
        weight = region / (region.sum(dim=(2, 3), keepdim=True) + 1)
        profile = (sharpness * weight).sum(dim=(2, 3), keepdim=True)
        profile = profile / (profile.square().mean(dim=1, keepdim=True) + 1e-3).sqrt()
        matches.append((sharpness * profile).mean(dim=1, keepdim=True))
    return 3 * torch.cat(matches, dim=1)
