"""Strokes that paint a map by hand, or guide its matte."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from sanet.errors import SanetError
from sanet.inference.matte.guiding import FIRST_RADIUS, SURROUNDINGS, find_body, follow_stroke
from sanet.inference.matte.tiles import Window
from sanet.inference.prompt import parse_rows
from sanet.io.picture import Floats, Pixels, Size, from_unit, to_unit


class Stroke(NamedTuple):
    """A line that is painted on a map, or erased from it.

    Parameters
    ----------
    path : sequence of (x, y)
        One or more places, in pixels of the image.
    radius : float
        The brush's, in the same pixels.
    erases : bool
    guides : bool
        Whether it paints only the thing that it roughly covers, such as a leg, and not the ground
        beside that. If it erases, it spares the subject that it brushes against.

    Examples
    --------
    >>> sanet.Stroke([(10, 20), (40, 25)], radius=3).erases
    False
    """

    path: Sequence[tuple[float, float]]
    radius: float
    erases: bool = False
    guides: bool = False


class Patch(NamedTuple):
    """What a stroke does to the maps of one size."""

    window: Window
    ink: Pixels
    """uint8, within the window."""
    erases: bool


def parse_strokes(strokes: Iterable[Stroke]) -> tuple[Stroke, ...]:
    """With paths that can be hashed, and that the caller cannot change later."""
    form = "a stroke has a path [(x, y), ...] and a radius over 0"
    if isinstance(strokes, Stroke):
        raise SanetError("strokes are a list", "write [stroke]")
    parsed = []
    for stroke in strokes:
        path = parse_rows(stroke.path, 2, form)
        if not (path and np.isfinite(path).all() and 0 < stroke.radius < np.inf):
            raise SanetError(f"{form}, in pixels", "correct it")
        parsed.append(stroke._replace(path=path))
    return tuple(parsed)


def draw_stroke(stroke: Stroke, size: Size, frame: Size, margin: float = 0) -> Patch:
    """For maps of that `size`, from a stroke on an image of size `frame`."""
    scale = size[0] / frame[0]
    points = (np.array([stroke.path[0], *stroke.path]) + 0.5) * scale - 0.5
    reach = stroke.radius * scale + margin + 2
    left, top = corner = np.floor(points.min(axis=0) - reach).clip(0, size).astype(int)
    right, bottom = np.ceil(points.max(axis=0) + reach).clip(0, size).astype(int)
    ink = np.zeros((bottom - top, right - left), np.uint8)
    if ink.size:
        sixteenths = np.rint(16 * (points - corner)).astype(np.int32)
        width = max(1, round(2 * stroke.radius * scale))
        cv2.polylines(ink, [sixteenths], False, [255], width, cv2.LINE_AA, 4)
    return Patch(np.s_[top:bottom, left:right], ink, stroke.erases)


def draw_guiding_stroke(stroke: Stroke, image: Pixels, alpha: Floats, frame: Size) -> Patch:
    """For maps of the size of an RGB `image`, whose matte without any strokes is `alpha`."""
    radius = stroke.radius * image.shape[1] / frame[0]
    margin = SURROUNDINGS * max(radius, FIRST_RADIUS)
    patch = window, ink, erases = draw_stroke(stroke, image.shape[1::-1], frame, margin)
    if not ink.any():
        return patch
    share = to_unit(ink)
    if erases:
        ink = from_unit(share * (1 - find_body(alpha[window], radius)))
    else:
        ink = from_unit(share * follow_stroke(image[window], alpha[window], share, radius))
    # The surroundings have done their work, and would only take memory.
    left, top, width, height = cv2.boundingRect(ink)
    rows, columns = window[0].start + top, window[1].start + left
    window = np.s_[rows : rows + height, columns : columns + width]
    return Patch(window, ink[top : top + height, left : left + width].copy(), erases)


def paint(values: Floats, patches: Iterable[Patch]) -> Floats:
    """A copy of a map (h, w) in 0..1, with the patches laid on it in their order."""
    painted = values.copy()
    for window, ink, erases in patches:
        part, share = painted[window], ink / np.float32(255)
        part[:] = np.minimum(part, 1 - share) if erases else np.maximum(part, share)
    return painted
