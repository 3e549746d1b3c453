"""A second pass on a small subject's own box, where the network sees its thin parts."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from sanet.capture.capture import Capture
from sanet.io.picture import Floats, Picture, Raster
from sanet.models.preprocess import prepare
from sanet.models.settings import Inputs

SMALL = 0.16
"""The largest share of the frame that the subject's box may cover."""
ROOM, LEAST_SIDE = 1.6, 0.3
"""The new frame's sides: times the subject's, and at least this share of the old frame's."""
LEAST_PIXELS = 128
SECOND_WEIGHT = 0.7


def refine_by_zooming(
    logits: Floats, capture: Capture, inputs: Inputs, network: Callable[[Floats, Floats], Floats]
) -> Floats:
    """Square `logits` as they are; or, for a small subject, better ones of twice the side."""
    x, y, width, height = cv2.boundingRect((logits > 0).astype(np.uint8))
    if not 0 < width * height <= SMALL * logits.size or min(capture.size) < LEAST_PIXELS:
        return logits
    sides = np.array([width, height]) / len(logits)
    middle = np.array([x, y]) / len(logits) + sides / 2
    reach = np.maximum(ROOM * sides, LEAST_SIDE) / 2
    shares = np.array([middle - reach, middle + reach]).clip(0, 1)
    # On whole pixels of the image, which the new map must fit exactly.
    shares = np.rint(shares * capture.size) / capture.size
    stack = [_crop_picture(picture, shares) for picture in capture.shown_stack]
    inner = network(*prepare(_crop_raster(Raster(capture.shown), shares).values, stack, inputs))
    return _blend(cv2.resize(logits, None, fx=2, fy=2), inner, shares)


def _crop_picture(picture: Picture, shares: Floats) -> Picture:
    return replace(picture, decode=lambda at_least: _crop_raster(picture.decode(at_least), shares))


def _crop_raster(raster: Raster, shares: Floats) -> Raster:
    (left, top), (right, bottom) = np.rint(shares * raster.size).astype(int)
    return raster.crop((left, top, max(right, left + 1), max(bottom, top + 1)))


def _blend(outer: Floats, inner: Floats, shares: Floats) -> Floats:
    """The inner map's weight fades towards its rim, unless that is the frame's."""
    side, scale = len(outer), (shares[1] - shares[0]) * len(outer) / len(inner)
    motion = np.column_stack([np.diag(scale), shares[0] * side + (scale - 1) / 2])
    placed = cv2.warpAffine(inner, motion, (side, side), borderMode=cv2.BORDER_REPLICATE)
    (left, top), (right, bottom) = np.rint(shares * side).astype(int)
    weights, fade = np.zeros_like(outer), side // 64 * 2 + 1
    weights[top:bottom, left:right] = SECOND_WEIGHT
    weights = cv2.blur(cv2.erode(weights, np.ones((fade, fade), np.uint8)), (fade, fade))
    return outer + weights * (placed - outer)
