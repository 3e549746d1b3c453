"""One pass of the matting network over an image of any size, in tiles where there is an edge."""

import math
from collections.abc import Iterator
from itertools import pairwise, product
from typing import NamedTuple

import cv2
import numpy as np

from sanet.io.picture import Floats, Pixels, Size
from sanet.models.matting import refine_matte
from sanet.optics.maps import SNAP
from sanet.progress import track
from sanet.threads import open_pool

TILE, MARGIN = 160, 16
"""The network sees each tile with a margin around it."""
WHOLE_SIDE = 336
"""An image that is no larger is one tile."""
MANY_TILES = 50
"""Fewer are not worth a progress bar."""
JOINED = 0.08
"""The least opacity by which a part hangs on the subject."""

Window = tuple[slice, slice]


class Tile(NamedTuple):
    seen: Window
    """Within the image."""
    own: Window
    """Within what is seen."""


def refine_in_tiles(
    image: Pixels, prior: Floats, is_own: bool, stroke: Floats | None = None
) -> Floats:
    """As `refine_matte`, but it leaves alone what is settled, and drops what is not joined on."""
    alpha = prior.copy()

    def refine_tile(tile: Tile) -> None:
        seen, own = tile
        hint = None if stroke is None else stroke[seen]
        found = refine_matte(image[seen], prior[seen], is_own, hint)
        # A map's doubts may lie anywhere, but the network's own matte has had its strays dropped.
        known = prior[seen] >= (SNAP if is_own else 0.5)
        found = _drop_strays(found, known if hint is None else known | (hint > 0.5))
        # Likewise, translucency that leads to no background is only the network's doubt.
        alpha[seen][own] = 1 - _drop_strays(1 - found, found < 0.5)[own]

    tiles = [tile for tile in _list_tiles(prior.shape[::-1]) if _has_edge(prior[tile.seen])]
    if stroke is not None:
        tiles = [tile for tile in tiles if stroke[tile.seen].any()]
    pool = open_pool()
    try:
        done = pool.map(refine_tile, tiles)
        list(track(done, "Matting", len(tiles)) if len(tiles) > MANY_TILES else done)
    finally:
        pool.shutdown(cancel_futures=True)  # an interruption need not wait for all tiles
    return alpha


def _has_edge(prior: Floats) -> bool:
    return bool(prior.max() >= SNAP and prior.min() <= 1 - SNAP)


def _drop_strays(alpha: Floats, known: Pixels) -> Floats:
    """Keep what is joined to a `known` place, which the network cannot see from afar."""
    parts: Pixels = cv2.connectedComponents((alpha > JOINED).astype(np.uint8))[1]
    is_joined = np.zeros(parts.max() + 1, np.uint8)
    is_joined[parts[known]] = 1
    is_joined[0] = 0
    return alpha * cv2.dilate(is_joined[parts], np.ones((5, 5)))


def _list_tiles(size: Size) -> Iterator[Tile]:
    side = WHOLE_SIDE if max(size) <= WHOLE_SIDE else TILE
    for (rows, own_rows), (columns, own_columns) in product(
        _split(size[1], side), _split(size[0], side)
    ):
        yield Tile((rows, columns), (own_rows, own_columns))


def _split(length: int, side: int) -> Iterator[tuple[slice, slice]]:
    ends = np.linspace(0, length, math.ceil(length / side) + 1).astype(int).tolist()
    for start, stop in pairwise(ends):
        first = max(start - MARGIN, 0)
        yield slice(first, stop + MARGIN), slice(start - first, stop - first)
