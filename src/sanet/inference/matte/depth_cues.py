"""What a stack's depth tells a matte: where the subject's edge is sharp, and where it has gaps."""

import cv2
import numpy as np

from sanet.capture.capture import Capture
from sanet.io.images import resize_by_area
from sanet.io.picture import Floats, Pixels, from_unit, to_unit
from sanet.optics.inpainting import inpaint

MOST_BLENDED = 5
LEAST_STEP = 2
"""In slices, between a subject and a background that depth is to tell apart."""
WIDEST_GAP = 0.05
"""As a share of the longer side."""


def focus_on_edge(capture: Capture, depth: Floats, saliency: Floats) -> Pixels:
    """uint16 RGB (h, w, 3): a blend of the slices in which the subject's edge is sharp."""
    focus, edge = _find_edge_focus(depth, saliency)
    wanted = np.quantile(focus[edge], (np.arange(MOST_BLENDED) + 0.5) / MOST_BLENDED)
    chosen, size = sorted(set(map(capture.find_slice, wanted))), focus.shape[::-1]
    blend = np.zeros((*focus.shape, 3), np.float32)
    for index, one_hot in zip(chosen, np.eye(len(chosen)), strict=True):
        pixels = capture.show_slice(index).read(max(size))
        share = np.interp(focus, chosen, one_hot).astype(np.float32)
        blend += share[..., None] * to_unit(resize_by_area(pixels, size))
    return from_unit(blend, np.uint16)


def _find_edge_focus(depth: Floats, saliency: Floats) -> tuple[Floats, Pixels]:
    """The subject's own depth (h, w), carried on beyond it; and where its edge runs."""
    inset = cv2.distanceTransform((saliency > 0.5).astype(np.uint8), cv2.DIST_L2, 3)
    reach = min(0.015 * max(depth.shape), 0.5 * float(inset.max()))
    focus = inpaint(depth[..., None], (inset >= reach).astype(np.float32))[..., 0]
    return cv2.GaussianBlur(focus, (0, 0), max(reach, 1)), (inset > 0) & (inset < 2)


def find_gaps(depth: Floats, saliency: Floats) -> Pixels:
    """Narrow places within a subject that are sharp with the background, and not with it.

    A wider one is rather a farther part of the subject.
    """
    inside = saliency > 0.5
    behind = inpaint(depth[..., None], (saliency < 0.1).astype(np.float32))[..., 0]
    step = np.median(depth[inside]) - behind
    far = inside & (np.abs(step) > LEAST_STEP) & ((depth - behind) * step < 0.5 * step**2)
    window = np.ones((round(WIDEST_GAP * max(depth.shape)) | 1,) * 2, np.uint8)
    return far & (cv2.morphologyEx((inside & ~far).astype(np.uint8), cv2.MORPH_CLOSE, window) > 0)
