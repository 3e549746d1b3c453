"""Blur by a disc whose radius varies from place to place, as a lens does."""

import cv2
import numpy as np

from sanet.io.picture import Floats

GAMMA = 2.2
"""Display values to this power are linear light, in which blur spreads evenly."""
BLUR_LEVELS = 6


def defocus_layer(layer: Floats, defocus: Floats, aperture: float) -> Floats:
    """(H, W, 4), with each place blurred by its `defocus` (H, W), in 0..1, of the `aperture`."""
    return blend_levels(blur_by_levels(layer, aperture), defocus)


def blur_by_disc(layer: Floats, radius: float) -> Floats:
    return cv2.filter2D(layer, -1, _draw_disc(radius))


def blur_by_levels(layer: Floats, aperture: float) -> Floats:
    """(levels, H, W, 4). Radii grow quadratically, since small blurs differ the most."""
    radii = aperture * np.linspace(0, 1, BLUR_LEVELS)[1:] ** 2
    return np.stack([layer, *(blur_by_disc(layer, radius) for radius in radii)])


def blend_levels(levels: Floats, defocus: Floats) -> Floats:
    """Each pixel from the two blur levels around its own radius."""
    level = np.sqrt(np.minimum(defocus, 1)) * (BLUR_LEVELS - 1)
    below = np.minimum(level.astype(np.int32), BLUR_LEVELS - 2)
    rows = below * level.size + np.arange(level.size).reshape(level.shape)
    flat = levels.reshape(-1, 4)
    sharper, softer = flat.take(rows, axis=0), flat.take(rows + level.size, axis=0)
    share = (level - below).astype(np.float32)
    return cv2.blendLinear(sharper, softer, 1 - share, share)


def _draw_disc(radius: float) -> Floats:
    """A disc kernel with a soft rim, so that it grows smoothly from below one pixel."""
    reach = int(np.ceil(radius))
    rows, columns = np.ogrid[-reach : reach + 1, -reach : reach + 1]
    distance = np.hypot(rows, columns)
    rim = np.clip(np.sqrt(radius**2 + 0.25) + 0.5 - distance, 0, 1)
    return (rim / rim.sum()).astype(np.float32)
