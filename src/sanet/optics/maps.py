"""Between a map's logits and its probabilities."""

import numpy as np

from sanet.io.picture import Floats

SNAP = 0.03


def sigmoid(logits: Floats) -> Floats:
    """By way of tanh, which does not overflow, and with one new array however large the map."""
    values = logits * np.float32(0.5)
    np.tanh(values, out=values)
    values += 1
    values *= 0.5
    return values


def snap(values: Floats) -> Floats:
    """A map in 0..1, stretched a little so that what was all but 0 or 1 is exactly so."""
    stretched = values - SNAP
    stretched /= 1 - 2 * SNAP - 1e-6
    return stretched.clip(0, 1, out=stretched)
