"""Coarse maps with the faults that a saliency model's have, made from the true opacity."""

import cv2
import numpy as np
from numpy.random import Generator

from sanet.io.picture import Floats
from sanet.optics.maps import sigmoid
from sanet.simulation.layers import draw_patches, pick_log
from sanet.simulation.staging import draw_bumps


def spoil_map(alpha: Floats, body: Floats, random: Generator) -> Floats:
    """It loses fine parts, fills gaps, strays from the edge and doubts. All are (S, S) in 0..1."""
    side = len(alpha)
    # A map knows no translucency: it takes in most of what is hairy, or none.
    solid = alpha.clip(0, 1) ** np.float32(random.uniform(0.4, 1))
    values = body + (solid - body) * draw_patches(side, random, int(random.integers(2, 7))) ** 0.5
    if random.random() < 0.4:
        values = _apply_in_patches(values, cv2.MORPH_OPEN, pick_log(1, 3, random), random)
    if random.random() < 0.7:
        values = _apply_in_patches(values, cv2.MORPH_CLOSE, pick_log(1, 14, random), random)
    if random.random() < 0.4:
        values = np.maximum(values, _find_holes(values) * min(1, random.uniform(0.6, 1.4)))

    if random.random() < 0.15:  # a wide bay is filled
        bays = cv2.blur(values, (2 * round(pick_log(8, 30, random)) + 1,) * 2) > random.uniform(
            0.4, 0.6
        )
        values = np.maximum(values, bays * draw_patches(side, random))
    if random.random() < 0.12:  # a whole limb or leaf is lost
        limbs = values - _apply(values, cv2.MORPH_OPEN, pick_log(3, 12, random))
        values = values - limbs * draw_patches(side, random)

    rows, columns = np.indices(values.shape, np.float32)
    reach, cells = pick_log(0.3, 3, random), int(random.integers(4, 16))
    rows, columns = (
        each + reach * draw_bumps(values.shape, random, cells) for each in (rows, columns)
    )
    values = cv2.remap(values, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    values = cv2.GaussianBlur(values, (0, 0), pick_log(0.6, 2.5, random))
    logits = pick_log(8, 22, random) * (values - random.uniform(0.35, 0.6))
    if random.random() < 0.3:
        doubt = (draw_bumps(values.shape, random, int(random.integers(4, 10))) * 2 - 0.6).clip(0, 1)
        near = cv2.blur(values, (31, 31)).clip(0, 0.2) * 5
        logits *= 1 - random.uniform(0.6, 1.05) * doubt * near
    return sigmoid(logits)


def _apply_in_patches(values: Floats, operation: int, radius: float, random: Generator) -> Floats:
    changed = _apply(values, operation, radius)
    return values + (changed - values) * np.sqrt(draw_patches(len(values), random))


def _apply(values: Floats, operation: int, radius: float) -> Floats:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(radius) + 1,) * 2)
    return cv2.morphologyEx(values, operation, disc)


def _find_holes(values: Floats) -> Floats:
    """1 on the background that the subject encloses, and on its rim."""
    outside = np.pad(values < 0.5, 1, constant_values=True).astype(np.uint8)
    labels = cv2.connectedComponents(outside)[1]
    holes = (labels > 0) & (labels != labels[0, 0])
    return cv2.dilate(holes[1:-1, 1:-1].astype(np.float32), np.ones((5, 5)))
