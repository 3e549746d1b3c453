"""A scene with only its subject in focus, in which the background is smooth and easy to tell."""

import cv2
import numpy as np

from sanet.capture.capture import Capture
from sanet.io.images import resize_by_area
from sanet.io.picture import Pixels, from_unit, to_unit

MOST_BLENDED = 8


def focus_on_subject(capture: Capture, subject: Pixels) -> Pixels:
    """A blend of slices in which all the depths of `subject` are sharp, and no others.

    The boolean `subject` and the uint16 RGB result have the size of the capture's `shown_small`.
    """
    assert capture.depth is not None
    image, size = capture.shown_small, subject.shape[::-1]
    depth = resize_by_area(capture.depth, size)
    # Near the subject's edge, the depth may be the background's.
    inset = cv2.distanceTransform(subject.astype(np.uint8), cv2.DIST_L2, 3)
    core = inset >= min(0.015 * max(size), 0.5 * inset.max())
    first, last = np.quantile(depth[core], [0.03, 0.97])
    chosen = sorted(set(map(capture.find_slice, np.linspace(first, last, MOST_BLENDED))))
    focus = cv2.GaussianBlur(depth, (0, 0), 1.5).clip(first, last)
    position = np.interp(focus, chosen, range(len(chosen))).astype(np.float32)
    light = np.array(cv2.mean(to_unit(image))[:3])
    blend = np.zeros(image.shape, np.float32)
    for number, index in enumerate(chosen):
        pixels = to_unit(resize_by_area(capture.show_slice(index).read(max(size)), size))
        # Only focus may tell it from the image, so a slice's exposure and tint are levelled.
        gains = (light / (np.array(cv2.mean(pixels)[:3]) + 1e-6)).tolist()
        share = (1 - np.abs(position - number)).clip(0)
        blend += pixels * cv2.merge([gain * share for gain in gains])
    return from_unit(blend, np.uint16)
