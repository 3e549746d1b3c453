"""A cut-out's opacity, from coarse to fine.

The matting network first sees the whole image small, where it can open a wide gap and follow a
long leg. Each matte is then its prior for a larger copy, up to the full size, in tiles where
there is an edge.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise, product
from threading import Lock

import cv2
import numpy as np

from sanet.capture.capture import SMALL_SIDE, Capture
from sanet.inference.focusing import focus_on_edge
from sanet.io.images import fit_size, resize_by_area
from sanet.io.picture import Floats, Pixels, Size
from sanet.models.matting import refine_matte
from sanet.optics.maps import SNAP, sigmoid, snap
from sanet.progress import track
from sanet.threads import open_pool

FIRST_SIDE = 320
TILE, MARGIN = 208, 24
"""The network sees each tile with a margin around it."""

MANY_TILES = 50
"""Fewer are not worth a progress bar."""
MOST_ENLARGED = 1.15
"""Slices that were enlarged by more would look defocused everywhere."""
JOINED = 0.08
"""The least opacity by which a part hangs on the subject."""

Window = tuple[slice, slice]


class Matte:
    """Each level is computed once, and only when a matte of its size is asked for."""

    def __init__(self, capture: Capture, logits: Floats) -> None:
        """`logits` are a saliency map's, over the whole frame."""
        self.capture, self.logits = capture, logits
        self.sizes = list_levels(capture.size)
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
        is_first = not self._levels
        can_be_result = not is_first and max(size) >= min(SMALL_SIDE, max(self.capture.size))
        prior = (
            sigmoid(cv2.resize(self.logits, size))
            if is_first
            else cv2.resize(self._levels[-1], size)
        )
        image, alpha = resize_by_area(self._choose_image(size), size), prior.copy()

        def refine_tile(tile: tuple[Window, Window]) -> None:
            own, seen = tile
            found = refine_matte(image[seen], prior[seen], not is_first)
            # A map's doubts may lie anywhere, but an earlier level has had its strays dropped.
            found = _drop_strays(found, prior[seen] > (0.5 if is_first else SNAP))
            # In the levels before a result, haze may yet turn out to be a gap.
            alpha[seen][own] = (_fill_haze(found) if can_be_result else found)[own]

        tiles = _list_tiles(size, FIRST_SIDE if is_first else TILE)
        unsettled = [tile for tile in tiles if _has_edge(prior[tile[1]])]
        with open_pool() as pool:
            done = pool.map(refine_tile, unsettled)
            list(track(done, "Matting", len(unsettled)) if len(unsettled) > MANY_TILES else done)
        return alpha

    def _choose_image(self, size: Size) -> Pixels:
        """Large levels do without the stack, which by then has said what is subject."""
        stack = self.capture.stack
        if not stack or max(size) > MOST_ENLARGED * min(SMALL_SIDE, max(stack[0].size)):
            return self.capture.shown
        return self.capture.shown if self._focused is None else self._focused

    @cached_property
    def _focused(self) -> Pixels | None:
        subject = cv2.resize(self.logits, self.capture.shown_small.shape[1::-1]) > 0
        return focus_on_edge(self.capture, subject)


def list_levels(size: Size) -> list[Size]:
    """Two or more sizes from the first one up to `size`, in even steps that at most double."""
    first = min(FIRST_SIDE, max(size))
    steps = max(1, math.ceil(math.log2(max(size) / first)))
    return [fit_size(size, round(side)) for side in np.geomspace(first, max(size), steps + 1)]


def _has_edge(prior: Floats) -> bool:
    return bool(prior.max() >= SNAP and prior.min() <= 1 - SNAP)


def _drop_strays(alpha: Floats, known: Pixels) -> Floats:
    """Keep what is joined to the `known` subject, which the network cannot see from afar."""
    parts: Pixels = cv2.connectedComponents((alpha > JOINED).astype(np.uint8))[1]
    is_joined = np.bincount(parts.ravel(), known.ravel()) > 0
    is_joined[0] = False
    return alpha * cv2.dilate(is_joined[parts].astype(np.uint8), np.ones((5, 5)))


def _fill_haze(alpha: Floats) -> Floats:
    """Where no background shows nearby, a little transparency is only the network's doubt."""
    least = cv2.blur(cv2.erode(alpha, np.ones((11, 11))), (5, 5))
    solid = np.clip((least - 0.4) / 0.25, 0, 1)
    return alpha + solid * (1 - alpha)


def _list_tiles(size: Size, side: int) -> Iterator[tuple[Window, Window]]:
    """Each one's own part within what the network sees, and that within the level."""
    for (own_rows, rows), (own_columns, columns) in product(
        _split(size[1], side), _split(size[0], side)
    ):
        yield (own_rows, own_columns), (rows, columns)


def _split(length: int, side: int) -> Iterator[tuple[slice, slice]]:
    ends = np.linspace(0, length, math.ceil(length / side) + 1).astype(int).tolist()
    for start, stop in pairwise(ends):
        first = max(start - MARGIN, 0)
        yield slice(start - first, stop - first), slice(first, stop + MARGIN)
