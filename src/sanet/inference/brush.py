"""Strokes that paint a map by hand."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from sanet.io.picture import Floats, Size


class Stroke(NamedTuple):
    """A line that is painted on a map, or erased from it.

    Parameters
    ----------
    path : sequence of (x, y)
        One or more places, in pixels of the image.
    radius : float
        The brush's, in the same pixels.
    erases : bool

    Examples
    --------
    >>> sanet.Stroke([(10, 20), (40, 25)], radius=3).erases
    False
    """

    path: Sequence[tuple[float, float]]
    radius: float
    erases: bool = False


def paint_strokes(values: Floats, strokes: Sequence[Stroke], frame: Size) -> Floats:
    """A map (h, w) in 0..1 of any size, with strokes that were made on an image of size `frame`."""
    if not strokes:
        return values
    values, scale = values.copy(), values.shape[1] / frame[0]
    for path, radius, erases in strokes:
        points = (np.array([path[0], *path]) + 0.5) * scale - 0.5
        reach = radius * scale + 2
        corner = np.floor(points.min(axis=0) - reach).clip(0).astype(int)
        right, bottom = np.ceil(points.max(axis=0) + reach).clip(0).astype(int)
        part = values[corner[1] : bottom, corner[0] : right]
        if part.size:
            ink, width = np.zeros(part.shape, np.uint8), max(1, round(2 * radius * scale))
            sixteenths = np.rint(16 * (points - corner)).astype(np.int32)
            cv2.polylines(ink, [sixteenths], False, [255], width, cv2.LINE_AA, 4)
            share = ink / np.float32(255)
            part[:] = np.minimum(part, 1 - share) if erases else np.maximum(part, share)
    return values
