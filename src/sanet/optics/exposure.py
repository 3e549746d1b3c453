"""Differences of exposure and tint between slices: those to level, and those past levelling."""

import cv2
import numpy as np

from sanet.io.images import resize_by_area
from sanet.io.picture import Floats, Pixels, to_unit
from sanet.optics.defocus import GAMMA

SWATCH = 48, 48
FAINTEST = 0.12
"""Of the usual contrast."""
MOST_CLIPPED = 0.4
"""Of the frame, beyond what is usual."""


def take_swatch(values: Pixels) -> Floats:
    """Counts (H, W, C) to a few cells of linear light, which defocus moves but does not change."""
    light = cv2.pow(to_unit(resize_by_area(values, (192, 192))), GAMMA)
    return resize_by_area(np.atleast_3d(light), SWATCH)


def find_failed(swatches: Floats, gain: float) -> Pixels:
    """Which of (T, h, w, C) are black or blown out; `gain` lifts counts to their whole range."""
    values = swatches ** (1 / GAMMA) * gain
    contrast, clipped = values.std(axis=(1, 2)).mean(axis=1), (values > 0.98).mean(axis=(1, 2, 3))
    usual = np.quantile(contrast, 0.5, method="higher")
    faint = (contrast < FAINTEST * usual) & (usual > 0.01)
    bad = faint | (clipped > np.quantile(clipped, 0.5, method="lower") + MOST_CLIPPED)
    return bad & ~bad.all()


def find_levelling(swatches: Floats) -> Floats:
    """For aligned swatches (T, h, w, C), the factors (T, C) that bring each to the usual one."""
    light = swatches.reshape(len(swatches), -1, swatches.shape[3]) + 1e-9

    def factors(places: Floats) -> Floats:
        totals = light[:, places].sum(axis=1)
        return np.median(totals, axis=0) / totals

    levelled = light * factors(np.arange(light.shape[1]))[:, None]
    # Highlights that clip, and things that move, mislead. What stays the same does not.
    unrest = levelled.std(axis=0).sum(axis=1) / levelled.mean(axis=0).sum(axis=1)
    unrest[(light.max(axis=(0, 2)) > 0.97) | (light.mean(axis=(0, 2)) < 0.05 * light.mean())] += 1
    return factors(np.argsort(unrest)[: len(unrest) // 2]) ** (1 / GAMMA)
