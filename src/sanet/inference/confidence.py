"""How far a map can be trusted, going by the map alone."""

import numpy as np

from sanet.io.picture import Floats
from sanet.metrics import score_map
from sanet.optics.maps import sigmoid

DOUBT = 2.5
"""Logits nearer to 0 than this might go either way."""
LOOK_BELOW = 0.92


def rate_confidence(logits: Floats) -> float:
    """0..1: the mean S that a map would score if all its doubtful places were subject, or none."""
    if logits.max() <= -DOUBT:
        return 1
    saliency = sigmoid(logits)
    scores = [score_map(saliency, logits > cut).scores["s"] for cut in (-DOUBT, DOUBT)]
    return float(np.mean(scores))
