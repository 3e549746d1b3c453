"""What a rough stroke was meant to cover."""

import cv2
import numpy as np

from sanet.inference.matte.levels import list_levels
from sanet.inference.matte.tiles import refine_in_tiles
from sanet.io.images import resize_by_area
from sanet.io.picture import Floats, Pixels
from sanet.models.matting import reopen
from sanet.optics.maps import snap

FIRST_RADIUS = 6
"""The network first looks at a size at which the brush has this radius, as it had in training."""
SURROUNDINGS = 5
"""How far around a stroke it needs to see, in radii."""


def follow_stroke(image: Pixels, alpha: Floats, stroke: Floats, radius: float) -> Floats:
    """The opacity (h, w) of an RGB image anew, given its `alpha` so far and a stroke in 0..1."""
    height, width = alpha.shape
    first, *later = list_levels((width, height), max(1, max(width, height) * FIRST_RADIUS / radius))
    hint = resize_by_area(stroke, first)
    prior = reopen(resize_by_area(alpha, first), hint)
    found = refine_in_tiles(resize_by_area(image, first), prior, False, hint)
    for size in later:
        prior, hint = cv2.resize(found, size), resize_by_area(stroke, size)
        found = refine_in_tiles(resize_by_area(image, size), prior, True, hint)
    return snap(found)


def find_body(alpha: Floats, radius: float) -> Floats:
    """(h, w): 1 on what is too broad for a brush of that `radius` to cover, and 0 away from it."""
    inset = cv2.distanceTransform((alpha > 0.5).astype(np.uint8), cv2.DIST_L2, 5)
    from_core = cv2.distanceTransform((inset <= radius).astype(np.uint8), cv2.DIST_L2, 5)
    return ((1.1 * radius + 3 - from_core) / 2).clip(0, 1)
