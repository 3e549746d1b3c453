"""What a stack's depth tells a matte: where the subject's edge is sharp, and where it has gaps."""

import cv2
import numpy as np

from sanet.io.picture import Floats, Pixels
from sanet.optics.inpainting import fill

LEAST_STEP = 2
"""In slices, between a subject and a background that depth is to tell apart."""
WIDEST_GAP = 0.05
"""As a share of the longer side."""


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
