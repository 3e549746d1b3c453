"""Fill the unknown places of a picture smoothly from the known ones around them."""

import cv2
import numpy as np

from sanet.io.picture import Floats


def inpaint(values: Floats, known: Floats) -> Floats:
    """Continue `values` (H, W, C) smoothly into where `known` (H, W) falls from 1 to 0."""
    height, width = known.shape
    if max(height, width) == 1 or known.min() >= 1:
        return values
    half, weight = ((width + 1) // 2, (height + 1) // 2), known[..., None]
    coarse_known = cv2.resize(known, half, interpolation=cv2.INTER_AREA)
    coarse = np.atleast_3d(cv2.resize(values * weight, half, interpolation=cv2.INTER_AREA))
    coarse = inpaint(coarse / (coarse_known[..., None] + 1e-8), np.minimum(4 * coarse_known, 1))
    return weight * values + (1 - weight) * np.atleast_3d(cv2.resize(coarse, (width, height)))
