"""A network's small map of a capture, and what it becomes at the image's own edges."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from sanet.capture.capture import Capture
from sanet.inference.matte.depth_cues import find_gaps, focus_on_edge
from sanet.io.images import resize_by_area
from sanet.io.picture import Floats, Pixels
from sanet.models.settings import Finishing
from sanet.optics.edges import enlarge_logits
from sanet.optics.maps import sigmoid, snap


@dataclass(frozen=True, eq=False)
class Selection:
    capture: Capture
    logits: Floats
    """(h, w) over the whole frame."""
    finishing: Finishing

    def draw_saliency(self, image: Pixels) -> Floats:
        """float32 in 0..1, at the size of `image`: the capture's, or a smaller copy of it."""
        return self._finish(sigmoid(self._enlarge(image)))

    @cached_property
    def matte(self) -> Floats:
        """The subject's opacity, at the size of the capture's `shown_small`."""
        # These need SciPy, which takes longer to import than a mask to make.
        from sanet.inference.matte.band import estimate_matte
        from sanet.inference.matte.colours import weigh_by_colour

        image, depth, gaps = self.capture.shown_small, self.capture.depth, None
        logits = self._enlarge(image)
        saliency = self._finish(sigmoid(logits))
        if not saliency.min() < 0.5 < saliency.max():
            return saliency.round()
        if depth is not None:
            depth = resize_by_area(depth, saliency.shape[::-1])
            gaps = find_gaps(depth, saliency)
            # Where the subject is sharp, what lies behind it is smooth, and easy to tell from it.
            image = focus_on_edge(self.capture, depth, saliency)
        return estimate_matte(image, snap(weigh_by_colour(logits, image)), gaps)

    def _enlarge(self, image: Pixels) -> Floats:
        if self.finishing.enlarging == "guided":
            return enlarge_logits(self.logits, image)
        return cv2.resize(self.logits, image.shape[1::-1])

    def _finish(self, values: Floats) -> Floats:
        if np.count_nonzero(values > 0.5) < self.finishing.least_area * values.size:
            return np.zeros_like(values)
        return snap(values) if self.finishing.snapping else values
