"""Which focus suits a subject."""

import cv2
import numpy as np

from sanet.io.images import fit_size, resize_by_area
from sanet.io.picture import Floats

GRID_SIDE = 512


def find_sharpest_slice(depth: Floats, saliency: Floats) -> float:
    """The median of `depth` (H, W) within a subject, (H, W) in 0..1."""
    size = fit_size((depth.shape[1], depth.shape[0]), GRID_SIDE)
    subject = resize_by_area(saliency, size)
    # The rim shows the background's detail as much as the subject's.
    inset = cv2.distanceTransform((subject > 0.5).astype(np.uint8), cv2.DIST_L2, 3)
    weights = np.minimum(inset, 0.02 * max(size)) ** 2 if inset.any() else subject
    return float(
        np.quantile(resize_by_area(depth, size), 0.5, weights=weights, method="inverted_cdf")
    )
