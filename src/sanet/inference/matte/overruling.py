"""Clicks overrule the matte, which may take a crack for a leg, or a white label for an opening."""

from collections.abc import Sequence

import cv2
import numpy as np

from sanet.io.picture import Floats, Pixels
from sanet.models.segmenter import Place

FAINT = 0.05
"""A change this small does not join two others."""
SLIP = 0.003
"""How far a click may miss a thin thing, as a share of the longer side."""


def drop_additions(alpha: Floats, logits: Floats, places: Sequence[Place]) -> Floats:
    """A matte (H, W) without the parts at `places` that lie beyond its map, of any size."""
    is_beyond = _enlarge_core(logits <= 0, alpha)
    added = _find_regions(is_beyond & (alpha > FAINT), places)
    return np.where(added & is_beyond, np.float32(0), alpha)


def fill_openings(alpha: Floats, logits: Floats, places: Sequence[Place]) -> Floats:
    """A matte (H, W) without the openings at `places` that lie within its map, of any size."""
    is_within = _enlarge_core(logits > 0, alpha)
    opened = _find_regions(is_within & (alpha < 1 - FAINT), places)
    return np.where(opened & is_within, np.float32(1), alpha)


def _enlarge_core(region: Pixels, alpha: Floats) -> Pixels:
    """A map's region at the matte's size, without its rim, where the matte knows better."""
    core = cv2.erode(region.astype(np.uint8), np.ones((3, 3)))
    return cv2.resize(core, alpha.shape[::-1]) > 0


def _find_regions(changed: Pixels, places: Sequence[Place]) -> Pixels:
    """The connected parts of `changed` that were clicked, with their soft edges."""
    height, width = changed.shape
    reach, marks = round(SLIP * max(width, height)), changed.astype(np.uint8)
    for x, y in places:
        column, row = int(x * width), int(y * height)
        left, top = max(column - reach, 0), max(row - reach, 0)
        near = marks[top : row + reach + 1, left : column + reach + 1]
        while (hits := np.argwhere(near == 1)).size:
            down, across = hits[0].tolist()
            cv2.floodFill(marks, None, (left + across, top + down), [2], flags=8)
    return cv2.dilate((marks == 2).astype(np.uint8), np.ones((5, 5))) > 0
