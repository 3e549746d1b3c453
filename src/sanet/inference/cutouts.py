"""A subject taken from its background, and that background out of focus."""

import cv2
import numpy as np

from sanet.io.images import fit_size, resize_by_area
from sanet.io.picture import Box, Floats, Pixels, Size, from_unit, to_unit
from sanet.optics.defocus import GAMMA, defocus_layer
from sanet.optics.edges import enlarge_band
from sanet.optics.inpainting import inpaint
from sanet.threads import run_in_bands

WORKING_SIDE, COLOUR_SIDE = 1024, 512
CORE, RIM_WEIGHT = np.ones((5, 5)), 0.01
FAINT_TINT = 0.05
DESPILL = 20
"""All spill is taken from a pixel that is a twentieth transparent, and none from an opaque one."""
APERTURE = 0.016
"""The radius of the widest blur, as a share of the longer side."""


def cut_out(image: Pixels, alpha: Floats) -> Pixels:
    """RGB (H, W, 3) and opacity (H, W) in 0..1 to RGBA of the image's type, with straight alpha.

    Where the result is transparent it holds the subject's colours, so that nothing of the
    background leaks, and scaling it leaves no dark rim.
    """
    height, width = alpha.shape
    size = fit_size((width, height), COLOUR_SIDE)
    colour, opacity = to_unit(resize_by_area(image, size)), resize_by_area(alpha, size)
    subject, background = (_extend_colours(colour, share) for share in (opacity, 1 - opacity))
    result = np.empty((height, width, 4), image.dtype)

    def cut(band: slice) -> None:
        own, share = enlarge_band(subject, (width, height), band), alpha[band]
        if (soft := np.nonzero((share > 0) & (share < 1)))[0].size:
            behind = enlarge_band(background, (width, height), band)[soft]
            own[soft] = _unmix(to_unit(image[band][soft]), share[soft][:, None], own[soft], behind)
        pixels = cv2.copyTo(image[band], (share >= 1).astype(np.uint8), from_unit(own, image.dtype))
        result[band] = cv2.merge([pixels, from_unit(share, image.dtype)])

    run_in_bands(cut, height)
    return result


def _unmix(colour: Floats, alpha: Floats, subject: Floats, background: Floats) -> Floats:
    """The subject's own colours (N, 3), from mixed ones and from guesses at both sides."""
    # Whatever the mix of the two guesses leaves unexplained is the subject's own detail.
    own = subject + alpha * (colour - background - alpha * (subject - background))
    # But more of the background's tint than the subject has is spill.
    tint = background - background.mean(axis=1, keepdims=True)
    excess = np.sum(own * tint, axis=1) - np.sum(subject * tint, axis=1).clip(0)
    spill = excess.clip(0) / (np.sum(tint * tint, axis=1) + FAINT_TINT**2)
    return own - spill[:, None] * tint * np.minimum(DESPILL * (1 - alpha), 1)


def _extend_colours(colour: Floats, share: Floats) -> Floats:
    """The colours of the purest part of a region, carried on beyond it."""
    pure = (share >= 0.97 * share.max()).astype(np.float32) * (share.max() > 0.02)
    # Its rim is the least sure, and counts only where a part has no core.
    return inpaint(colour, np.maximum(cv2.erode(pure, CORE), RIM_WEIGHT * pure))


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
