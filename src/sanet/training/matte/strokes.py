"""Strokes as a hurried hand paints them over a part that is lost."""

import cv2
import numpy as np
from numpy.random import Generator

from sanet.io.picture import Floats, Pixels
from sanet.simulation.layers import draw_patches, pick_log
from sanet.simulation.staging import draw_bumps

STROKE_SHARE = 0.1


def paint_stroke(alpha: Floats, body: Floats, random: Generator) -> Floats:
    """(S, S): mostly all 0, or else 1 over some fine parts or over a piece of the body."""
    if random.random() >= STROKE_SHARE:
        return np.zeros_like(alpha)
    fine = (alpha - body > 0.4) & (draw_patches(len(alpha), random) > 0.3)
    if fine.sum() > 50 and random.random() < 0.7:
        return _paint_over(fine, random)
    piece = draw_bumps(alpha.shape, random, int(random.integers(4, 10))) > 0.45
    return _paint_over(piece & (alpha > 0.5), random)


def lose_surroundings(stroke: Floats, random: Generator) -> Floats:
    """(S, S): 1 on and around a stroke, where the map is to give the network no help."""
    reach = 2 * round(pick_log(1, 20, random)) + 1
    return cv2.dilate((stroke > 0).astype(np.float32), np.ones((reach, reach)))


def _paint_over(target: Pixels, random: Generator) -> Floats:
    """The brush is wider than its target, and wanders from its middle."""
    radius = pick_log(4, 14, random)
    distance = cv2.distanceTransform((~target).astype(np.uint8), cv2.DIST_L2, 3).clip(0, 100)
    reach = radius * (1 + 0.6 * draw_bumps(target.shape, random, 12))
    painted = cv2.blur((distance < reach).astype(np.float32), (9, 9))
    return (painted > 0.5).astype(np.float32)
