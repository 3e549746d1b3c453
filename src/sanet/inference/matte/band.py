"""From a probability to an opacity: solid inside, clear outside, and soft at real edges alone."""

import cv2
import numpy as np

from sanet.inference.matte.closed_form import solve_alpha
from sanet.io.picture import Floats, Pixels, to_unit
from sanet.optics.inpainting import inpaint
from sanet.optics.maps import snap

ROUNDS = 2
"""Each lays its band along the last one's edge, and so follows hair outwards and gaps inwards."""
SURE = 0.9
INWARD, OUTWARD, FARTHEST = 0.02, 0.007, 0.03
"""The band's reach, as shares of the longer side: past doubt on each side, and past the edge."""
TONE = 1.5
"""Colours mix in linear light, but shadows' detail shows in display values. This lies between."""
MAP_TRUST, FLAT_TRUST, COLOUR_TRUST = 0.002, 0.03, 0.05
FAINT, MISFIT = 0.05, 0.02
"""Squared distances: between the two colours, and of a pixel from their line, relative to that."""


def estimate_matte(image: Pixels, saliency: Floats, gaps: Pixels | None = None) -> Floats:
    """float32 (h, w) in 0..1, from an RGB image and its map at a working size.

    Where there may be `gaps` in the subject, colour decides as it does at an edge.
    """
    colour, alpha = to_unit(image) ** np.float32(TONE), saliency
    drawn = (2 * saliency - 0.5).clip(0, 1)
    if gaps is not None:
        alpha = np.where(gaps, np.minimum(alpha, 0.45), alpha)
    for _ in range(ROUNDS):
        inside, outside = _measure_inset(alpha > SURE), _measure_inset(alpha < 1 - SURE)
        solid = (inside > INWARD) | (_measure_inset(alpha > 0.5) > FARTHEST)
        unknown = ~solid & (outside <= OUTWARD) & (_measure_inset(alpha < 0.5) <= FARTHEST)
        if not (unknown.any() and inside.any() and outside.any()):
            return snap(drawn.round())
        share, clarity, fit = _unmix(colour, _find_core(inside), _find_core(outside))
        # Where both sides look alike, only the map knows the edge.
        by_map = MAP_TRUST + FLAT_TRUST * (1 - clarity) ** 8
        by_colour = COLOUR_TRUST * clarity * fit
        guess = (by_map * drawn + by_colour * share) / (by_map + by_colour)
        alpha = solve_alpha(colour, unknown, np.where(unknown, guess, solid), by_map + by_colour)
    return snap(alpha)


def _measure_inset(region: Pixels) -> Floats:
    """How far within `region` each place lies, as a share of the longer side."""
    distance = cv2.distanceTransform(region.astype(np.uint8), cv2.DIST_L2, 3)
    return distance / np.float32(max(region.shape))


def _find_core(inset: Floats) -> Floats:
    return (inset >= min(0.003, inset.max())).astype(np.float32)


def _unmix(colour: Floats, subject: Floats, rest: Floats) -> tuple[Floats, Floats, Floats]:
    """Each pixel as a mix of the colours near it: its share, how far they differ, how it fits."""
    behind = inpaint(colour, rest)
    span, offset = inpaint(colour, subject) - behind, colour - behind
    length = np.einsum("...c,...c", span, span) + np.float32(1e-4)
    share = (np.einsum("...c,...c", offset, span) / length).clip(0, 1)
    offset -= share[..., None] * span
    misfit = np.einsum("...c,...c", offset, offset) / length
    return share, length / (length + FAINT), np.exp(-misfit / MISFIT)
