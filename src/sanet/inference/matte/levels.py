"""A cut-out's opacity, from coarse to fine.

The matting network first sees the whole image small, where it can open a wide gap and follow a
long leg. Each matte is then its prior for a larger copy, up to the full size, in tiles where
there is an edge.
"""

import math
from functools import cached_property
from threading import Lock

import cv2
import numpy as np

from sanet.capture.capture import SMALL_SIDE, Capture
from sanet.inference.matte.focusing import focus_on_subject
from sanet.inference.matte.tiles import refine_in_tiles
from sanet.io.images import fit_size, resize_by_area
from sanet.io.picture import Floats, Pixels, Size
from sanet.optics.maps import sigmoid, snap

FIRST_SIDE = 320
DOUBT = 0.3
"""The first level settles what is this near 0 or 1. Later ones would take it for translucency."""
MOST_ENLARGED = 1.15
"""Slices that were enlarged by more would look defocused everywhere."""


class Matte:
    """Each level is computed once, and only when a matte of its size is asked for."""

    def __init__(self, capture: Capture, logits: Floats) -> None:
        """`logits` are a saliency map's, over the whole frame."""
        self.capture, self.logits = capture, logits
        self.sizes = list_levels(capture.size, FIRST_SIDE)
        self._levels: list[Floats] = []
        self._lock = Lock()

    def draw(self, size: Size) -> Floats:
        """float32 (h, w) in 0..1, at the capture's size or a smaller one."""
        # The first level is too rough to be a result, even where it has the size.
        wanted = next(n for n in range(1, len(self.sizes)) if max(self.sizes[n]) >= max(size))
        with self._lock:
            while len(self._levels) <= wanted:
                self._levels.append(self._refine(self.sizes[len(self._levels)]))
        return snap(resize_by_area(self._levels[wanted], size))

    def _refine(self, size: Size) -> Floats:
        image = resize_by_area(self._choose_image(size), size)
        if not self._levels:
            first = refine_in_tiles(image, sigmoid(cv2.resize(self.logits, size)), is_own=False)
            return ((first - DOUBT) / (1 - 2 * DOUBT)).clip(0, 1)
        return refine_in_tiles(image, cv2.resize(self._levels[-1], size), is_own=True)

    def _choose_image(self, size: Size) -> Pixels:
        """Large levels do without the stack, which by then has said what is subject."""
        stack = self.capture.stack
        if not stack or max(size) > MOST_ENLARGED * min(SMALL_SIDE, max(stack[0].size)):
            return self.capture.shown
        return self._focused

    @cached_property
    def _focused(self) -> Pixels:
        subject = cv2.resize(self.logits, self.capture.shown_small.shape[1::-1]) > 0
        return focus_on_subject(self.capture, subject)


def list_levels(size: Size, first_side: float) -> list[Size]:
    """Two or more sizes from `first_side` up to `size`, in even steps that at most double."""
    first = min(first_side, max(size))
    steps = max(1, math.ceil(math.log2(max(size) / first)))
    return [fit_size(size, round(side)) for side in np.geomspace(first, max(size), steps + 1)]
