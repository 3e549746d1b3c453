"""A network's small map of a capture, and what it becomes at the image's own edges."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

import cv2
import numpy as np

from sanet.capture.capture import Capture
from sanet.inference.brush import Patch, Stroke, draw_guiding_stroke, draw_stroke
from sanet.inference.matte.levels import Matte
from sanet.inference.matte.overruling import drop_additions, fill_openings
from sanet.io.picture import Floats, Pixels, Size
from sanet.models.segmenter import Place
from sanet.models.settings import Finishing
from sanet.optics.edges import enlarge_logits
from sanet.optics.maps import sigmoid, snap


@dataclass(frozen=True, eq=False)
class Selection:
    capture: Capture
    logits: Floats
    """(h, w) over the whole frame."""
    finishing: Finishing
    kept: Sequence[Place] = ()
    excluded: Sequence[Place] = ()
    """Where the user clicked, and the matte may not contradict the map."""
    _guided: dict[tuple[Stroke, Size], Patch] = field(default_factory=dict, init=False, repr=False)

    def draw_saliency(self, image: Pixels) -> Floats:
        """float32 in 0..1, at the size of `image`: the capture's, or a smaller copy of it."""
        return self._finish(sigmoid(self._enlarge(image)))

    def draw_alpha(self, size: Size) -> Floats:
        """float32 in 0..1: the subject's opacity, at the capture's `size` or a smaller one."""
        if self._matte is None:
            return np.zeros(size[::-1], np.float32)
        alpha = self._matte.draw(size)
        if self.kept:
            alpha = fill_openings(alpha, self.logits, self.kept)
        if self.excluded:
            alpha = drop_additions(alpha, self.logits, self.excluded)
        return alpha

    def draw_patches(self, strokes: Sequence[Stroke], image: Pixels) -> Iterator[Patch]:
        """What strokes do at the size of `image`. They come one by one, so guided ones are kept."""
        size, frame = image.shape[1::-1], self.capture.size
        draw_alpha = cache(partial(self.draw_alpha, size))
        for stroke in strokes:
            if stroke.guides and (stroke, size) not in self._guided:
                self._guided[stroke, size] = draw_guiding_stroke(stroke, image, draw_alpha(), frame)
            yield self._guided[stroke, size] if stroke.guides else draw_stroke(stroke, size, frame)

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
