"""A network's small map of a capture, and what it becomes at the image's own edges."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from sanet.capture.capture import Capture
from sanet.io.images import averaged
from sanet.io.picture import Floats, Pixels
from sanet.optics.edges import guided, snapped
from sanet.optics.matting import matte
from sanet.optics.sharpness import edge_focus, seen_through


@dataclass(frozen=True, eq=False)
class Selection:
    capture: Capture
    logits: Floats
    """(h, w) over the whole frame."""
    follows_edges: bool = True
    least_area: float = 0
    """Both as in a `Family`."""

    def saliency(self, image: Pixels) -> Floats:
        """float32 in 0..1, at the size of the capture's `image` or of a smaller copy."""
        if self.follows_edges:
            values = snapped(_sigmoid(guided(self.logits, image)))
        else:
            values = _sigmoid(cv2.resize(self.logits, image.shape[1::-1]))
        if np.count_nonzero(values > 0.5) < self.least_area * values.size:
            values[:] = 0
        return values

    @cached_property
    def matte(self) -> Floats:
        """At the size of the capture's overview."""
        image, depth = self.capture.overview, self.capture.depth
        saliency = self.saliency(image)
        if depth is None or not saliency.min() < 0.5 < saliency.max():
            return matte(image, saliency)
        depth = averaged(depth, saliency.shape[::-1])
        # Where the subject is sharp, what lies behind it is smooth, and easy to tell from it.
        image = self.capture.focused_at(*edge_focus(depth, saliency))
        return matte(image, saliency, seen_through(depth, saliency))


def _sigmoid(values: Floats) -> Floats:
    """In place, and without overflow."""
    values *= 0.5
    np.tanh(values, out=values)
    values += 1
    values *= 0.5
    return values
