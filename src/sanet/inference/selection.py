"""A network's small map of a capture, and what it becomes at the image's own edges."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from sanet.capture.capture import Capture
from sanet.inference.matte.depth_cues import edge_focus, seen_through
from sanet.io.images import averaged
from sanet.io.picture import Floats, Pixels
from sanet.optics.edges import guided, snapped


@dataclass(frozen=True, eq=False)
class Selection:
    capture: Capture
    logits: Floats
    """(h, w) over the whole frame."""
    follows_edges: bool = True
    least_area: float = 0
    solid: bool = True
    """All three as in a `Family`."""

    def saliency(self, image: Pixels) -> Floats:
        """float32 in 0..1, at the size of the capture's `image` or of a smaller copy."""
        return self._finished(_sigmoid(self._enlarged(image)))

    @cached_property
    def matte(self) -> Floats:
        """At the size of the capture's overview."""
        # These need SciPy, which takes longer to import than a mask to make.
        from sanet.inference.matte.band import matte
        from sanet.inference.matte.colours import weighed_by_colour

        image, depth, gaps = self.capture.overview, self.capture.depth, None
        logits = self._enlarged(image)
        saliency = self._finished(_sigmoid(logits.copy()))
        if not saliency.min() < 0.5 < saliency.max():
            return saliency.round()
        if depth is not None:
            depth = averaged(depth, saliency.shape[::-1])
            gaps = seen_through(depth, saliency)
            # Where the subject is sharp, what lies behind it is smooth, and easy to tell from it.
            image = self.capture.focused_at(*edge_focus(depth, saliency))
        return matte(image, snapped(weighed_by_colour(logits, image)), gaps)

    def _enlarged(self, image: Pixels) -> Floats:
        if self.follows_edges:
            return guided(self.logits, image)
        return cv2.resize(self.logits, image.shape[1::-1])

    def _finished(self, values: Floats) -> Floats:
        if np.count_nonzero(values > 0.5) < self.least_area * values.size:
            values[:] = 0
        return snapped(values) if self.solid else values


def _sigmoid(values: Floats) -> Floats:
    """In place, and without overflow."""
    values *= 0.5
    np.tanh(values, out=values)
    values += 1
    values *= 0.5
    return values
