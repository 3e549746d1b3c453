"""How far a map or a matte can be trusted, going by itself alone."""

import cv2
import numpy as np

from sanet.capture.capture import SMALL_SIDE
from sanet.io.images import fit_size, resize_by_area
from sanet.io.picture import Floats
from sanet.metrics import score_map
from sanet.optics.maps import sigmoid

DOUBT = 2.5
"""Logits nearer to 0 than this might go either way."""
LOOK_BELOW = 0.92
SPECK, FRAGMENT = 0.0005, 0.03
"""As shares of a cut-out's area. A smaller piece is not seen, and a larger one is a thing."""
HAZY = 0.03
"""The share of a cut-out that may be broadly translucent."""


def rate_confidence(logits: Floats) -> float:
    """0..1: the mean S that a map would score if all its doubtful places were subject, or none."""
    if logits.max() <= -DOUBT:
        return 1
    saliency = sigmoid(logits)
    scores = [score_map(saliency, logits > cut).scores["s"] for cut in (-DOUBT, DOUBT)]
    return float(np.mean(scores))


def list_doubts(alpha: Floats) -> tuple[str, ...]:
    """What looks wrong with a matte (H, W) in 0..1, in a few words each."""
    alpha = resize_by_area(alpha, fit_size(alpha.shape[::-1], SMALL_SIDE))
    visible = alpha > 0.15
    if not (area := np.count_nonzero(visible)):
        return ("empty",)
    pieces = cv2.connectedComponentsWithStats(visible.astype(np.uint8))[2]
    shares = pieces[1:, cv2.CC_STAT_AREA] / area
    is_soft = visible & (alpha < 0.85)
    haze = cv2.morphologyEx(is_soft.astype(np.uint8), cv2.MORPH_OPEN, np.ones((7, 7)))
    signs = {
        "loose fragments": np.any((shares > SPECK) & (shares < FRAGMENT)),
        "half transparent": np.count_nonzero(haze) > HAZY * area,
    }
    return tuple(words for words, is_seen in signs.items() if is_seen)
