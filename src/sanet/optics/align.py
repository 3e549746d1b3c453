"""Undo hand shake and focus breathing: a shift, a turn and a scale for each slice.

A motion is the 3 x 3 map from the frame's pixels to a slice's own.
"""

from collections.abc import Iterable
from itertools import pairwise

import cv2
import numpy as np

from sanet.io.images import apply_in_fours
from sanet.io.picture import Box, Floats, Pixels, Size
from sanet.optics.registration import build_pyramid, register


def chain_motions(slices: Iterable[Pixels]) -> list[Floats]:
    """The motions of uint8 RGB slices, in the first one's frame.

    Neighbours differ least in blur, so each slice is matched to the one before it.
    """
    motions = [np.eye(3)]
    for before, after in pairwise(map(build_pyramid, slices)):
        motions.append(register(before, after) @ motions[-1])
    return motions


def measure_displacement(motion: Floats, size: Size) -> float:
    """How far the motion takes the corner that it takes farthest."""
    corners = _list_corners(size)
    return float(np.linalg.norm(motion @ corners - corners, axis=0).max())


def rescale(motion: Floats, old: Size, new: Size) -> Floats:
    """The same motion, for pictures resized from `old` to `new`."""
    x, y = np.divide(new, old)
    resize = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])
    return resize @ motion @ np.linalg.inv(resize)


def warp(values: Pixels, motion: Floats, size: Size) -> Pixels:
    """A slice of any size in the frame, for a motion that was found at `size`."""
    own = values.shape[1], values.shape[0]
    matrix = rescale(motion, size, own)[:2]
    if np.allclose(matrix, np.eye(2, 3)):
        return values
    # Bilinear warping would blur some slices more than others, and so fake a focus.
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return apply_in_fours(
        lambda v: cv2.warpAffine(v, matrix, own, None, flags, cv2.BORDER_REPLICATE), values
    )


def draw_footprint(motion: Floats, size: Size, own: Size) -> Pixels:
    """uint8 at the size `own`: 255 where the moved slice fills the frame."""
    corners = np.linalg.inv(rescale(motion, size, own)) @ _list_corners((own[0] - 1, own[1] - 1))
    outline = np.rint(corners[:2].T).astype(np.int32)
    return cv2.fillConvexPoly(np.zeros(own[::-1], np.uint8), outline, (255,))


def find_inner_box(covered: Pixels) -> Box:
    """A large box in which `covered` (H, W) is nowhere 0, by trimming the worst side in turn."""
    box = [0, 0, covered.shape[1], covered.shape[0]]
    while box[2] - box[0] > 1 and box[3] - box[1] > 1:
        inside = covered[box[1] : box[3], box[0] : box[2]]
        gaps = [np.mean(side == 0) for side in (inside[:, 0], inside[0], inside[:, -1], inside[-1])]
        if not any(gaps):
            break
        worst = int(np.argmax(gaps))
        box[worst] += 1 if worst < 2 else -1
    return box[0], box[1], box[2], box[3]


def _list_corners(size: Size) -> Floats:
    return np.array([[0, size[0], size[0], 0], [0, 0, size[1], size[1]], [1, 1, 1, 1]])
