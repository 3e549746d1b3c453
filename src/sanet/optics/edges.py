"""Enlarge a small map so that its edges follow the full-size image: a fast guided filter."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import cv2
import numpy as np

from sanet.io.picture import Floats, Pixels, Size, to_unit
from sanet.threads import run_in_bands

OVERSAMPLING = 2
WINDOW = 7
"""In pixels of the oversampled map."""
FAINT_CONTRAST = 0.03
SURE = 8
"""Larger logits are cut to this, so that only real edges of the map vary with the image."""


def enlarge_logits(logits: Floats, image: Pixels) -> Floats:
    """Logits (h, w) to the size of an RGB image."""
    return guided_filter(logits, image, WINDOW, SURE)


def guided_filter(values: Floats, image: Pixels, window: int, limit: float = np.inf) -> Floats:
    """A map (h, w) to (H, W), as a linear function of colour that is fitted around each place."""
    height, width = image.shape[:2]
    size = min(width, OVERSAMPLING * values.shape[1]), min(height, OVERSAMPLING * values.shape[0])
    small = to_unit(cv2.resize(image, size, interpolation=cv2.INTER_AREA))
    target = cv2.resize(values, size).clip(-limit, limit)
    weights = _fit_colours(target, cv2.split(small), window)
    result = np.empty((height, width), np.float32)

    def apply(band: slice) -> None:
        terms = enlarge_band(weights, (width, height), band)
        # An opaque alpha is the 1 that multiplies the offset.
        terms *= to_unit(cv2.cvtColor(image[band], cv2.COLOR_RGB2RGBA))
        result[band] = terms @ np.ones(4, np.float32)

    run_in_bands(apply, height)
    return result


def enlarge_band(values: Floats, size: Size, band: slice) -> Floats:
    """One band of rows of `values` resized to `size`."""
    x, y = values.shape[1] / size[0], values.shape[0] / size[1]
    matrix = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2 + y * band.start]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(
        values, matrix, (size[0], band.stop - band.start), None, flags, cv2.BORDER_REPLICATE
    )


def _fit_colours(target: Floats, colours: Sequence[Floats], window: int) -> Floats:
    """(h, w, 4): the weights of red, green and blue, and an offset."""

    def mean(values: Floats) -> Floats:
        return cv2.blur(values, (window, window))

    means, level = list(map(mean, colours)), mean(target)
    red, green, blue = (
        mean(colour * target) - usual * level for colour, usual in zip(colours, means, strict=True)
    )  # each colour's covariance with the target
    rr, rg, rb, gg, gb, bb = (
        mean(colours[i] * colours[j]) - means[i] * means[j] + FAINT_CONTRAST**2 * (i == j)
        for i, j in combinations_with_replacement(range(3), 2)
    )
    # Cramer's rule on whole planes is many times faster than a solver for each pixel.
    a, b, c = gg * bb - gb * gb, gb * rb - rg * bb, rg * gb - gg * rb
    d, e, f = rr * bb - rb * rb, rb * rg - rr * gb, rr * gg - rg * rg
    determinant = rr * a + rg * b + rb * c
    slopes = [
        (x * red + y * green + z * blue) / determinant
        for x, y, z in ((a, b, c), (b, d, e), (c, e, f))
    ]
    offset = level - sum(slope * usual for slope, usual in zip(slopes, means, strict=True))
    return mean(cv2.merge([*slopes, offset]))
