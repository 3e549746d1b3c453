"""A subject taken from its background, and that background out of focus."""

import cv2
import numpy as np

from sanet.io.images import fit_size, resize_by_area
from sanet.io.picture import Box, Floats, Pixels, Size, from_unit, to_unit
from sanet.optics.defocus import GAMMA, defocus_layer
from sanet.optics.edges import enlarge_band
from sanet.optics.inpainting import inpaint
from sanet.threads import run_in_bands

WORKING_SIDE = 1024
APERTURE = 0.016
"""The radius of the widest blur, as a share of the longer side."""


def cut_out(image: Pixels, alpha: Floats) -> Pixels:
    """RGB (H, W, 3) and opacity (H, W) in 0..1 to RGBA of the image's type, with straight alpha.

    Where the result is transparent it holds the subject's colours, so that nothing of the
    background leaks, and scaling it leaves no dark rim.
    """
    height, width = alpha.shape
    size = fit_size((width, height), WORKING_SIDE)
    colour, opacity = (
        cv2.resize(part, size, interpolation=cv2.INTER_AREA) for part in (image, alpha)
    )
    colour = to_unit(colour)
    subject, background = (_extend_colours(colour, share) for share in (opacity, 1 - opacity))
    result = np.empty((height, width, 4), image.dtype)

    def cut(band: slice) -> None:
        own, behind = (enlarge_band(part, (width, height), band) for part in (subject, background))
        share = cv2.cvtColor(alpha[band], cv2.COLOR_GRAY2RGB)
        # Whatever the mix of the two guesses leaves unexplained is the subject's own detail.
        own += share * (to_unit(image[band]) - behind - share * (own - behind))
        result[band] = cv2.merge([from_unit(part, image.dtype) for part in (own, alpha[band])])

    run_in_bands(cut, height)
    return result


def _extend_colours(colour: Floats, share: Floats) -> Floats:
    """The colours of the purest part of a region, carried on beyond it."""
    return inpaint(colour, (share >= 0.97 * share.max()).astype(np.float32) * (share.max() > 0.02))


def composite(cutout: Pixels, background: Pixels) -> Pixels:
    """RGBA (H, W, 4) over RGB (H, W, 3), in the former's type."""
    result = np.empty((*cutout.shape[:2], 3), cutout.dtype)

    def lay(band: slice) -> None:
        front, back = to_unit(cutout[band]), to_unit(background[band])
        result[band] = from_unit(back + front[..., 3:] * (front[..., :3] - back), cutout.dtype)

    run_in_bands(lay, len(cutout))
    return result


def blur_background(image: Pixels, alpha: Floats, depth: Floats | None) -> Pixels:
    """RGB (H, W, 3) without its subject, blurred the more the farther from that in `depth`."""
    height, width = alpha.shape
    size = fit_size((width, height), WORKING_SIDE)
    opacity = resize_by_area(alpha, size)
    # Near the subject, both colour and depth still hold some of the subject's own.
    clear = cv2.erode((opacity < 0.02).astype(np.float32), np.ones((5, 5), np.uint8))
    defocus = np.ones_like(opacity)
    if depth is not None and clear.any() and (opacity > 0.5).any():
        depth = resize_by_area(depth, size)
        distance = inpaint(np.abs(depth - np.median(depth[opacity > 0.5]))[..., None], clear)[
            ..., 0
        ]
        distance = cv2.GaussianBlur(distance, (0, 0), 0.005 * max(size))
        defocus = np.minimum(distance / max(1, float(np.quantile(distance, 0.9))), 1)
    light = inpaint(to_unit(resize_by_area(image, size)) ** np.float32(GAMMA), clear)
    light = defocus_layer(np.dstack([light, defocus]), defocus, APERTURE * max(size))
    # What is in focus keeps the full image's detail.
    sharp = (1 - defocus / 0.1).clip(0) * clear
    small = np.dstack([light[..., :3].clip(0) ** np.float32(1 / GAMMA), sharp])
    result = np.empty_like(image)

    def enlarge(band: slice) -> None:
        soft = enlarge_band(small, (width, height), band)
        colour = soft[..., :3] + soft[..., 3:] * (to_unit(image[band]) - soft[..., :3])
        result[band] = from_unit(colour, image.dtype)

    run_in_bands(enlarge, height)
    return result


def add_margin(box: Box, size: Size, percent: float) -> Box:
    """As far as the frame allows."""
    left, top, right, bottom = box
    more = round(max(right - left, bottom - top) * percent / 100)
    return (
        max(left - more, 0),
        max(top - more, 0),
        min(right + more, size[0]),
        min(bottom + more, size[1]),
    )
