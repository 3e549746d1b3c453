"""The default model's stack encoder: where in the sweep is each place sharp?"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sanet.nn.layers import conv_bn_relu

NOISE_FLOOR = 0.01


def relative_sharpness(stack: Tensor) -> Tensor:
    """A normalised stack (B, 3, T, s, s) to (B, T, s / 2, s / 2).

    Each slice's local contrast is taken relative to the mean over slices, which hides exposure
    and texture. The result is 0 where slices do not differ, and so for an absent stack.
    """
    grey = (stack.mean(dim=1) * 0.226 + 0.449).clamp(min=0)
    grey = grey / (grey.mean(dim=(2, 3), keepdim=True) + 0.05)
    padded = functional.pad(grey, (1, 1, 1, 1), mode="replicate")
    contrast = (grey - _window_sums(padded, 3) / 9).abs()
    contrast = _window_sums(functional.avg_pool2d(functional.pad(contrast, (1,) * 4), 2), 2) / 4
    mean = contrast.mean(dim=1, keepdim=True)
    return (contrast - mean) / (mean + NOISE_FLOOR / 3)


def _window_sums(values: Tensor, side: int) -> Tensor:
    """Runtimes add shifted copies many times faster than they pool."""
    for axis in (2, 3):
        first, *rest = (values.narrow(axis, n, values.shape[axis] - side + 1) for n in range(side))
        values = sum(rest, first)
    return values


def focus_match(sharpness: Tensor, subject: Tensor) -> Tensor:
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


class FocusEncoder(nn.Module):
    """Relative sharpness (B, 12, h, w) to features (B, width, h / 2, w / 2)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.volume = nn.Sequential(
            nn.Conv3d(2, 8, 3, stride=2, padding=1),
            nn.ReLU(inplace=True),
            nn.Conv3d(8, 16, 3, stride=(2, 1, 1), padding=1),
            nn.ReLU(inplace=True),
        )
        self.collapse = nn.Sequential(
            conv_bn_relu(16 * 3 + 3, width, 1), conv_bn_relu(width, width, 3)
        )

    def forward(self, sharpness: Tensor) -> Tensor:
        against_scene = sharpness - sharpness.mean(dim=(2, 3), keepdim=True)
        volume = self.volume(torch.stack([sharpness, against_scene], dim=1))
        return self.collapse(torch.cat([volume.flatten(1, 2), _standing_out(sharpness)], dim=1))


def _standing_out(sharpness: Tensor) -> Tensor:
    """(B, 3, h / 2, w / 2): how clear a place's focus is, and how like the frame's and its rim's.

    None of them depends on the sweep's direction.
    """
    pooled = functional.avg_pool2d(sharpness, 4, stride=2, padding=1)
    clarity = (pooled.square().mean(dim=1, keepdim=True) + 1e-3).sqrt()
    profiles = pooled / (clarity + 0.05)
    whole = profiles.mean(dim=(2, 3), keepdim=True)
    rim = torch.cat([profiles[:, :, :2], profiles[..., :2].mT, profiles[..., -2:].mT], dim=3)
    likenesses = [
        (profiles * usual).mean(dim=1, keepdim=True)
        / (usual.square().mean(dim=1, keepdim=True) + 1e-3).sqrt()
        for usual in (whole, rim.mean(dim=(2, 3), keepdim=True))
    ]
    return 3 * torch.cat([clarity, *likenesses], dim=1)
