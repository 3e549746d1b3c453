"""Render what a lens sees of layered surfaces, one focus distance at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from sanet.io.picture import Floats, Pixels, Size, to_unit
from sanet.optics.defocus import GAMMA, blend_levels, blur_by_levels
from sanet.optics.inpainting import inpaint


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
        colour = inpaint(light, 1 - hidden) if hidden.any() else light
        premultiplied = np.dstack([colour * surface.coverage[..., None], surface.coverage])
        layers.append((surface.disparity, blur_by_levels(premultiplied, aperture)))
        hidden = np.maximum(hidden, surface.coverage)
    for distance in focus:
        canvas, *nearer = (
            blend_levels(levels, np.abs(disparity - np.float32(distance)))
            for disparity, levels in reversed(layers)
        )
        for layer in nearer:
            canvas = layer + canvas * cv2.merge([1 - layer[..., 3]] * 4)
        yield np.clip(cv2.cvtColor(canvas, cv2.COLOR_RGBA2RGB), 0, 1) ** np.float32(1 / GAMMA)


def cut_layers(disparity: Floats, count: int = 5) -> list[Surface]:
    """Cut a measured disparity map, (H, W) in 0..1, into surfaces that occlude one another."""
    return [
        Surface((disparity >= far).astype(np.float32), np.clip(disparity, far, near))
        for far, near in pairwise(np.linspace(0, 1, count + 1, dtype=np.float32))
    ]


def to_disparity(measured: Floats, size: Size, is_depth: bool) -> Floats:
    """A map (H, W) at `size`, stretched to 0..1. Where it is 0 it is unknown, and is filled."""
    known = measured > 0
    values = (
        np.reciprocal(measured, out=np.zeros_like(measured), where=known) if is_depth else measured
    )
    values = inpaint(values[..., None], known.astype(np.float32))[..., 0]
    values = cv2.resize(values, size, interpolation=cv2.INTER_NEAREST_EXACT)
    far, near = np.quantile(values, [0.01, 0.99]).tolist()
    return np.clip((values - far) / max(near - far, 1e-6), 0, 1)
