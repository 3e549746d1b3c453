"""A network's small map of a capture, and what it becomes at the image's own edges."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from sanet.capture.capture import Capture
from sanet.inference.matte import Matte
from sanet.io.picture import Floats, Pixels, Size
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

    def draw_alpha(self, size: Size) -> Floats:
        """float32 in 0..1: the subject's opacity, at the capture's `size` or a smaller one."""
        return np.zeros(size[::-1], np.float32) if self._matte is None else self._matte.draw(size)

    @cached_property
    def _matte(self) -> Matte | None:
        """None if there is nothing to cut out."""
        if self.draw_saliency(self.capture.shown_small).max() > 0.5:
            return Matte(self.capture, self.logits)
        return None

    def _enlarge(self, image: Pixels) -> Floats:
        if self.finishing.enlarging == "guided":
            return enlarge_logits(self.logits, image)
        return cv2.resize(self.logits, image.shape[1::-1])

    def _finish(self, values: Floats) -> Floats:
        if np.count_nonzero(values > 0.5) < self.finishing.least_area * values.size:
            return np.zeros_like(values)
        return snap(values) if self.finishing.snapping else values
