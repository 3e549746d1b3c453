"""A cut-out without the background's colour in its rim."""

import cv2
import numpy as np

from sanet.io.images import fitted
from sanet.io.picture import Floats, Pixels, Size, bands, from_unit, to_unit
from sanet.optics.lens import fill

WORKING_SIDE = 1024


def cut_out(image: Pixels, alpha: Floats) -> Pixels:
    """RGB (H, W, 3) and opacity (H, W) in 0..1 to RGBA of the image's type, with straight alpha.

    Where the result is transparent it holds the subject's colours, so that nothing of the
    background leaks, and scaling it leaves no dark rim.
    """
    height, width = alpha.shape
    size = fitted((width, height), WORKING_SIDE)
    colour, opacity = (
        cv2.resize(part, size, interpolation=cv2.INTER_AREA) for part in (image, alpha)
    )
    colour = to_unit(colour)
    subject, background = (_continued(colour, share) for share in (opacity, 1 - opacity))
    result = np.empty((height, width, 4), image.dtype)
    for band in bands(height):
        own, behind = (enlarged(part, (width, height), band) for part in (subject, background))
        share = alpha[band, :, None]
        # Whatever the mix of the two guesses leaves unexplained is the subject's own detail.
        own += share * (to_unit(image[band]) - share * own - (1 - share) * behind)
        result[band] = from_unit(np.dstack([own, share]), image.dtype)
    return result


def _continued(colour: Floats, share: Floats) -> Floats:
    """The colours of the purest part of a region, carried on beyond it."""
    return fill(colour, (share >= 0.97 * share.max()).astype(np.float32) * (share.max() > 0.02))


def enlarged(values: Floats, size: Size, band: slice) -> Floats:
    """One band of rows of `values` resized to `size`."""
    x, y = values.shape[1] / size[0], values.shape[0] / size[1]
    matrix = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2 + y * band.start]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(
        values, matrix, (size[0], band.stop - band.start), None, flags, cv2.BORDER_REPLICATE
    )
