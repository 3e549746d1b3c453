"""Feature corruption: spoilt tokens, which leave a draft in doubt.

The draft is seldom wrong about a photograph that it was trained on, so the stack would have nothing
to add. It is to settle a doubt only about a distinct thing that stands well apart in depth.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from sanet.io.picture import Floats, Pixels

SHARES = {"subject": 0.42, "background": 0.18, "channels": 0.1, "nothing": 0.3}
"""How often each is corrupted."""
MOST_SIMILARITY = 0
"""Between how a part and its surroundings come into focus, if the part is to stand apart."""


class Tokens(NamedTuple):
    levels: Pixels
    """int8 (h, w, C)"""
    steps: Floats
    """(C,)"""
    unsettled: Pixels
    """bool (h, w): where nothing speaks against the draft, which then stands in for the mask."""


def corrupt_features(tokens: Tokens, mask: Pixels, sharpness: Floats, random: Generator) -> Tokens:
    cells, way = len(tokens.levels), random.choice(list(SHARES), p=list(SHARES.values()))
    subject = cv2.resize(mask, (cells, cells), interpolation=cv2.INTER_AREA) / np.float32(255)
    if way == "nothing" or (subject > 0.5).sum() < 8 or (subject < 0.1).sum() < 8:
        return tokens
    if way == "channels":
        kept = random.uniform(0.2, 0.5)
        is_kept = random.random(len(tokens.steps)) < kept
        return tokens._replace(steps=tokens.steps * is_kept / np.float32(kept**0.5))
    if way == "background":  # all of it looks a little like the subject, as clutter does
        shares = random.uniform(0.36, 0.55) * (1 - subject)
        levels = _mix(tokens.levels, subject > 0.5, shares, random)
        return Tokens(levels, tokens.steps, subject == 0)
    # One side of the subject looks like the background.
    along = np.tensordot(random.normal(size=2), np.indices(subject.shape), 1)
    part = subject * (along >= np.quantile(along[subject > 0.5], random.uniform(0, 0.7)))
    around = (cv2.dilate(part, np.ones((5, 5), np.uint8)) > 0.5) & (subject < 0.1)
    is_apart = around.any() and _measure_similarity(sharpness, part > 0.5, around) < MOST_SIMILARITY
    levels = _mix(tokens.levels, subject < 0.1, random.uniform(0.45, 0.7) * part, random)
    return Tokens(levels, tokens.steps, (part > 0) & (not is_apart))


def _mix(levels: Pixels, donors: Pixels, shares: Floats, random: Generator) -> Pixels:
    """Each place with its share (h, w) of a token from among the `donors`."""
    places, mixed = shares > 0, levels.copy()
    share = shares[places, None].astype(np.float32)
    drawn = random.choice(levels[donors], places.sum())
    mixed[places] = np.rint((1 - share) * levels[places] + share * drawn)
    return mixed


def _measure_similarity(sharpness: Floats, *regions: Pixels) -> float:
    """The cosine between two regions' sharpness (T, 4h, 4w) over the slices; 1 without a stack."""
    cells = len(regions[0])
    pooled = sharpness.reshape(-1, cells, 4, cells, 4).mean(axis=(2, 4))
    first, second = (pooled[:, region].mean(axis=1) for region in regions)
    return float((first @ second + 1e-3) / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-3))
