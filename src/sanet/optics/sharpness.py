"""Which focus suits a subject."""

import cv2
import numpy as np

from sanet.io.images import averaged, fitted
from sanet.io.picture import Floats, Pixels
from sanet.optics.lens import fill

GRID_SIDE = 512
LEAST_STEP = 2
"""In slices, between a subject and a background that depth is to tell apart."""
WIDEST_GAP = 0.05
"""As a share of the longer side."""


def sharpest_slice(depth: Floats, saliency: Floats) -> float:
    """The median of `depth` (H, W) within a subject, (H, W) in 0..1."""
    size = fitted((depth.shape[1], depth.shape[0]), GRID_SIDE)
    subject = averaged(saliency, size)
    # The rim shows the background's detail as much as the subject's.
    inset = cv2.distanceTransform((subject > 0.5).astype(np.uint8), cv2.DIST_L2, 3)
    weights = np.minimum(inset, 0.02 * max(size)) ** 2 if inset.any() else subject
    return float(np.quantile(averaged(depth, size), 0.5, weights=weights, method="inverted_cdf"))


def edge_focus(depth: Floats, saliency: Floats) -> tuple[Floats, Pixels]:
    """The subject's own depth (h, w), carried on beyond it; and where its edge runs."""
    inset = cv2.distanceTransform((saliency > 0.5).astype(np.uint8), cv2.DIST_L2, 3)
    reach = min(0.015 * max(depth.shape), 0.5 * float(inset.max()))
    focus = fill(depth[..., None], (inset >= reach).astype(np.float32))[..., 0]
    return cv2.GaussianBlur(focus, (0, 0), max(reach, 1)), (inset > 0) & (inset < 2)


def seen_through(depth: Floats, saliency: Floats) -> Pixels:
    """Narrow places within a subject that are sharp with the background, and not with it.

    A wider one is rather a farther part of the subject.
    """
    inside = saliency > 0.5
    behind = fill(depth[..., None], (saliency < 0.1).astype(np.float32))[..., 0]
    step = np.median(depth[inside]) - behind
    far = inside & (np.abs(step) > LEAST_STEP) & ((depth - behind) * step < 0.5 * step**2)
    window = np.ones((round(WIDEST_GAP * max(depth.shape)) | 1,) * 2, np.uint8)
    return far & (cv2.morphologyEx((inside & ~far).astype(np.uint8), cv2.MORPH_CLOSE, window) > 0)
