"""What a place's colour says about it, going by the subject and the background near it."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from sanet.io.picture import Floats, Pixels, to_uint8
from sanet.optics.maps import sigmoid

CELLS, LEVELS = 8, 24
"""Along each side of the frame, and along each channel."""
LEAST_SHARE = 0.02
MAP_WEIGHT, COLOUR_WEIGHT = 0.7, 0.8
"""Colour cannot overturn a logit beyond 4.5."""


def weigh_by_colour(logits: Floats, image: Pixels) -> Floats:
    """A map's logits (h, w) to probabilities, with its doubts settled by an RGB image's colours."""
    height, width = logits.shape
    shape = CELLS, CELLS, LEVELS, LEVELS, LEVELS
    rows, columns = np.ogrid[:height, :width]
    levels = cv2.GaussianBlur(to_uint8(image), (3, 3), 0).astype(np.int32) * LEVELS // 256
    place = rows * CELLS // height, columns * CELLS // width, *np.moveaxis(levels, -1, 0)
    bins = np.ravel_multi_index(place, shape)

    def count_alike(weights: Floats) -> Floats:
        """For each place, the weight of the places near it that have about its colour."""
        counts = np.bincount(bins.ravel(), weights.ravel(), np.prod(shape)).astype(np.float32)
        smooth = gaussian_filter(counts.reshape(shape), (1, 1, 0.6, 0.6, 0.6), truncate=2.5)
        return smooth.take(bins)

    subject, rest = count_alike(sigmoid(logits)), count_alike(sigmoid(-logits))
    least = LEAST_SHARE * (subject + rest) + 1e-3
    return sigmoid(MAP_WEIGHT * logits + COLOUR_WEIGHT * np.log((subject + least) / (rest + least)))
