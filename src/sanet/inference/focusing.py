"""A scene with only its subject in focus, in which the background is smooth and easy to tell."""

import cv2
import numpy as np

from sanet.capture.capture import Capture
from sanet.io.images import resize_by_area
from sanet.io.picture import Floats, Pixels, from_unit, to_unit
from sanet.optics.inpainting import inpaint

MOST_BLENDED = 5


def focus_on_edge(capture: Capture, subject: Pixels) -> Pixels | None:
    """A blend of the slices in which the edge of `subject` is sharp; None if it has no edge.

    The boolean `subject` and the uint16 RGB result have the size of the capture's `shown_small`.
    """
    assert capture.depth is not None
    image, size = capture.shown_small, subject.shape[::-1]
    inset = cv2.distanceTransform(subject.astype(np.uint8), cv2.DIST_L2, 3)
    edge = (inset > 0) & (inset < 2)
    if not edge.any():
        return None
    focus = _extend_depth(resize_by_area(capture.depth, size), inset)
    wanted = np.quantile(focus[edge], (np.arange(MOST_BLENDED) + 0.5) / MOST_BLENDED)
    chosen = sorted(set(map(capture.find_slice, wanted)))
    light = np.array(cv2.mean(to_unit(image))[:3])
    blend = np.zeros(image.shape, np.float32)
    for index, one_hot in zip(chosen, np.eye(len(chosen)), strict=True):
        pixels = to_unit(resize_by_area(capture.show_slice(index).read(max(size)), size))
        # Only focus may tell it from the image, so a slice's exposure and tint are levelled.
        pixels *= np.float32(light / (np.array(cv2.mean(pixels)[:3]) + 1e-6))
        blend += np.interp(focus, chosen, one_hot).astype(np.float32)[..., None] * pixels
    return from_unit(blend, np.uint16)


def _extend_depth(depth: Floats, inset: Floats) -> Floats:
    """The subject's own depth, from well within its edge, carried on beyond it."""
    reach = min(0.015 * max(depth.shape), 0.5 * float(inset.max()))
    extended = inpaint(depth[..., None], (inset >= reach).astype(np.float32))[..., 0]
    return cv2.GaussianBlur(extended, (0, 0), max(reach, 1))
