"""A grid of views to a focal stack, by shifting and adding."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from sanet.defaults import SLICES
from sanet.errors import SanetError
from sanet.io.images import fit_size, resize
from sanet.io.picture import (
    Floats,
    Picture,
    Pixels,
    Raster,
    Stack,
    from_unit,
    spread_indices,
    to_unit,
)

SEARCH_SIDE = 256
LARGEST_SHIFT = 0.06
"""Of the picture's longer side, for the outermost views."""
_ORIENTATIONS = np.array([[[1, 0], [0, 1]], [[1, 0], [0, -1]], [[0, 1], [1, 0]], [[0, 1], [-1, 0]]])
"""Tools disagree on whether rows run up or down, and on which number is the row."""


def refocus(
    views: Sequence[Stack], slices: int = SLICES, disparities: tuple[float, float] | None = None
) -> Stack:
    """Turn a light field's views into a focal stack, by shifting and adding.

    Parameters
    ----------
    views : sequence of sequences of Picture
        The rows of the grid, as a `Scene` has them.
    slices : int
        How many to render.
    disparities : (first, last), optional
        How many pixels a point moves left from one view to the next on its right, where the first
        and the last slice are sharp. By default they span the scene, nearest first.

    Returns
    -------
    list of Picture
        In the centre view's frame. Each is rendered when it is read.

    Examples
    --------
    >>> stack = sanet.refocus(sanet.open_scene("views/").views, slices=4)
    >>> len(stack), stack[0].read().shape
    (4, (96, 128, 3))
    """
    rows, columns = len(views), len(views[0])
    pixels = [view.decode(None).values for row in views for view in row]
    offsets = np.array(
        [(c - columns // 2, r - rows // 2) for r in range(rows) for c in range(columns)]
    )
    searched = sorted(
        {r * columns + c for r in spread_indices(rows, 3) for c in spread_indices(columns, 3)}
    )
    orientation, found = _search(
        [Raster(pixels[index]).show(views[0][0].gain()) for index in searched], offsets[searched]
    )

    def focus_at(disparity: float, _: int | None) -> Raster:
        shifts = zip(pixels, offsets @ orientation * disparity, strict=True)
        total = sum(_shift(to_unit(view), shift) for view, shift in shifts)
        return Raster(np.atleast_3d(from_unit(np.divide(total, len(pixels)), pixels[0].dtype)))

    return [
        replace(
            views[0][0], label=f"disparity {disparity:+.3f}", decode=partial(focus_at, disparity)
        )
        for disparity in np.linspace(*(disparities or found), slices)
    ]


def find_grid(sheet: Picture) -> tuple[int, int]:
    """The rows and columns of views that one image tiles."""
    grey = cv2.cvtColor(resize(sheet.read(), sheet.size), cv2.COLOR_RGB2GRAY)
    grid = _count_repeats(grey), _count_repeats(grey.T)
    if grid == (1, 1):
        raise SanetError(f"{sheet.label}: shows no grid of views", "if it is one, give --grid")
    return grid


def _count_repeats(grey: Pixels) -> int:
    """The most tiles down the picture for which each is much like the next."""

    def compare_tiles(count: int) -> float:
        tiles = [
            cv2.resize(tile, (256, 32), interpolation=cv2.INTER_AREA)
            for tile in np.split(grey, count)
        ]
        slopes = np.diff(np.array(tiles, np.float32), axis=1)
        above, below = slopes[:-1], slopes[1:]
        return float((above * below).sum() / (np.sqrt((above**2).sum() * (below**2).sum()) + 1e-6))

    counts = [count for count in range(2, 20) if len(grey) % count == 0]
    return max((count for count in counts if compare_tiles(count) > 0.5), default=1)


def _search(views: list[Pixels], offsets: Floats) -> tuple[Floats, tuple[float, float]]:
    """The grid's orientation and the scene's range of disparity: those at which views agree."""
    height, width = views[0].shape[:2]
    size = fit_size((width, height), SEARCH_SIDE)
    greys = [to_unit(cv2.cvtColor(resize(view, size), cv2.COLOR_RGB2GRAY)) for view in views]
    greys = [grey / (grey.mean() + 1e-6) for grey in greys]  # outer views are darker
    reach = LARGEST_SHIFT * max(size) / max(np.abs(offsets).max(), 1)
    coarse = np.linspace(-reach, reach, 41)
    sweeps = [_measure_disagreement(greys, offsets @ each, coarse) for each in _ORIENTATIONS]
    best = int(np.argmin([sweep.min(axis=0).mean() for sweep in sweeps]))
    near, far = _find_span(sweeps[best], coarse)
    step = coarse[1] - coarse[0]
    fine = np.linspace(far - step, near + step, 41)
    near, far = _find_span(_measure_disagreement(greys, offsets @ _ORIENTATIONS[best], fine), fine)
    return _ORIENTATIONS[best], (near * width / size[0], far * width / size[0])


def _measure_disagreement(greys: list[Floats], offsets: Floats, disparities: Floats) -> Floats:
    """(disparities, h, w): the local variance across views."""

    def variance(disparity: float) -> Floats:
        shifts = zip(greys, offsets * disparity, strict=True)
        moved = [_shift(grey, shift) for grey, shift in shifts]
        return cv2.blur(np.var(moved, axis=0), (7, 7))

    return np.stack([variance(disparity) for disparity in disparities])


def _find_span(sweep: Floats, disparities: Floats) -> tuple[float, float]:
    """The highest and lowest disparity of the places that have a clear one."""
    clarity = sweep.mean(axis=0) / (sweep.min(axis=0) + 1e-5)
    chosen = disparities[sweep.argmin(axis=0)][clarity >= np.quantile(clarity, 0.3)]
    far, near = np.quantile(chosen, [0.01, 0.99])
    return near, far


def _shift(values: Floats, shift: Floats) -> Floats:
    matrix = np.column_stack([np.eye(2), shift])
    size = values.shape[1], values.shape[0]
    return cv2.warpAffine(values, matrix, size, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
