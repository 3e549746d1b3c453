"""Render what a lens sees of layered surfaces, one focus distance at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from sanet.io.picture import Floats, Pixels, Size, to_unit

GAMMA = 2.2
BLUR_LEVELS = 6


@dataclass(frozen=True)
class Surface:
    """A part of the scene; it carries on behind any nearer surface."""

    coverage: Floats
    """float32 (H, W) in 0..1."""
    disparity: Floats
    """float32 (H, W): 0 is far and 1 is near."""


def render(
    image: Pixels, surfaces: Sequence[Surface], focus: Iterable[float], aperture: float
) -> Iterator[Floats]:
    """One slice, float32 (H, W, 3) in 0..1, for each disparity in `focus`.

    `surfaces` run from far to near, and the first covers the frame. `aperture` is the radius in
    pixels of the blur disc one unit of disparity out of focus.
    """
    light = to_unit(image) ** np.float32(GAMMA)
    layers = []
    hidden = np.zeros(image.shape[:2], np.float32)
    for surface in reversed(surfaces):
        colour = fill(light, 1 - hidden) if hidden.any() else light
        premultiplied = np.dstack([colour * surface.coverage[..., None], surface.coverage])
        layers.append((surface.disparity, _blur_levels(premultiplied, aperture)))
        hidden = np.maximum(hidden, surface.coverage)
    for distance in focus:
        canvas, *nearer = (
            _defocused(levels, np.abs(disparity - np.float32(distance)))
            for disparity, levels in reversed(layers)
        )
        for layer in nearer:
            canvas = layer + canvas * cv2.merge([1 - layer[..., 3]] * 4)
        yield np.clip(cv2.cvtColor(canvas, cv2.COLOR_RGBA2RGB), 0, 1) ** np.float32(1 / GAMMA)


def layers_of(disparity: Floats, count: int = 5) -> list[Surface]:
    """Cut a measured disparity map, (H, W) in 0..1, into surfaces that occlude one another."""
    return [
        Surface((disparity >= far).astype(np.float32), np.clip(disparity, far, near))
        for far, near in pairwise(np.linspace(0, 1, count + 1, dtype=np.float32))
    ]


def disparity_of(measured: Floats, size: Size, is_depth: bool) -> Floats:
    """A map (H, W) at `size`, stretched to 0..1. Where it is 0 it is unknown, and is filled."""
    known = measured > 0
    values = (
        np.reciprocal(measured, out=np.zeros_like(measured), where=known) if is_depth else measured
    )
    values = fill(values[..., None], known.astype(np.float32))[..., 0]
    values = cv2.resize(values, size, interpolation=cv2.INTER_NEAREST_EXACT)
    far, near = np.quantile(values, [0.01, 0.99]).tolist()
    return np.clip((values - far) / max(near - far, 1e-6), 0, 1)


def fill(values: Floats, known: Floats) -> Floats:
    """Continue `values` (H, W, C) smoothly into where `known` (H, W) falls from 1 to 0."""
    height, width = known.shape
    if max(height, width) == 1 or known.min() >= 1:
        return values
    half, weight = ((width + 1) // 2, (height + 1) // 2), known[..., None]
    coarse_known = cv2.resize(known, half, interpolation=cv2.INTER_AREA)
    coarse = np.atleast_3d(cv2.resize(values * weight, half, interpolation=cv2.INTER_AREA))
    coarse = fill(coarse / (coarse_known[..., None] + 1e-8), np.minimum(4 * coarse_known, 1))
    return weight * values + (1 - weight) * np.atleast_3d(cv2.resize(coarse, (width, height)))


def defocused(layer: Floats, defocus: Floats, aperture: float) -> Floats:
    """(H, W, 4), with each place blurred by its `defocus` (H, W), in 0..1, of the `aperture`."""
    return _defocused(_blur_levels(layer, aperture), defocus)


def _blur_levels(layer: Floats, aperture: float) -> Floats:
    """(levels, H, W, 4). Radii grow quadratically, since small blurs differ the most."""
    radii = aperture * np.linspace(0, 1, BLUR_LEVELS)[1:] ** 2
    return np.stack([layer, *(cv2.filter2D(layer, -1, _disc(radius)) for radius in radii)])


def _defocused(levels: Floats, defocus: Floats) -> Floats:
    """Each pixel from the two blur levels around its own radius."""
    level = np.sqrt(np.minimum(defocus, 1)) * (BLUR_LEVELS - 1)
    below = np.minimum(level.astype(np.int32), BLUR_LEVELS - 2)
    rows = below * level.size + np.arange(level.size).reshape(level.shape)
    flat = levels.reshape(-1, 4)
    sharper, softer = flat.take(rows, axis=0), flat.take(rows + level.size, axis=0)
    share = (level - below).astype(np.float32)
    return cv2.blendLinear(sharper, softer, 1 - share, share)


def _disc(radius: float) -> Floats:
    """A disc kernel with a soft rim, so that it grows smoothly from below one pixel."""
    reach = int(np.ceil(radius))
    rows, columns = np.ogrid[-reach : reach + 1, -reach : reach + 1]
    distance = np.hypot(rows, columns)
    rim = np.clip(np.sqrt(radius**2 + 0.25) + 0.5 - distance, 0, 1)
    return (rim / rim.sum()).astype(np.float32)
