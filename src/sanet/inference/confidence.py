"""How far a map can be trusted, going by the map alone."""

import numpy as np

from sanet.io.picture import Floats

SURE, DOUBTFUL = 2.2, -2.2
SPECK = 0.002
"""As a share of the frame. It makes a map that is surely empty a confident one."""
LOOK_BELOW = 0.75


def confidence(logits: Floats) -> float:
    """0..1: of all that might be subject, the share that surely is."""
    return float((np.mean(logits > SURE) + SPECK) / (np.mean(logits > DOUBTFUL) + SPECK))
