"""F and E: scores of the binary maps that thresholds cut from a map."""

from typing import NamedTuple

import numpy as np

from sanet.io.picture import Floats

EPSILON = 2.0**-52
BETA_SQUARED = 0.3


class Counts(NamedTuple):
    """Pixel counts; `hits` and `marked` have one entry a threshold."""

    hits: Floats
    marked: Floats
    subject: float
    pixels: float

    @classmethod
    def of(cls, histogram: Floats, passes: Floats) -> "Counts":
        """`histogram` is (2, 256); `passes` (thresholds, 256) says which levels are marked."""
        totals = histogram.sum(axis=0)
        hits, marked = ((passes * counts).sum(axis=-1) for counts in (histogram[1], totals))
        return cls(hits, marked, histogram[1].sum(), totals.sum())


def precision(counts: Counts) -> Floats:
    return counts.hits / np.maximum(counts.marked, 1)


def recall(counts: Counts) -> Floats:
    return counts.hits / max(counts.subject, 1)


def f_measure(counts: Counts) -> Floats:
    weight = BETA_SQUARED * counts.subject + counts.marked
    return (1 + BETA_SQUARED) * counts.hits / np.maximum(weight, EPSILON)


def e_measure(counts: Counts) -> Floats:
    hits, marked, subject, pixels = counts
    if subject in (0, pixels):
        return (marked if subject else pixels - marked) / (pixels - 1 + EPSILON)
    total = np.zeros_like(hits)
    for in_map, in_mask, count in (
        (1, 1, hits),
        (1, 0, marked - hits),
        (0, 1, subject - hits),
        (0, 0, pixels - marked - subject + hits),
    ):
        a, b = in_map - marked / pixels, in_mask - subject / pixels
        total += count * (1 + 2 * a * b / (a**2 + b**2 + EPSILON)) ** 2 / 4
    return total / (pixels - 1 + EPSILON)
