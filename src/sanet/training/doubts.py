"""Spoilt tokens, which leave a draft in doubt.

The draft is seldom wrong about a photograph that it was trained on, so the stack would have nothing
to add. Tokens are int8 levels (h, w, C) times steps (C,).
"""

import cv2
import numpy as np
from numpy.random import Generator

from sanet.io.picture import Floats, Pixels

FADED_SHARE = 0.45
THINNED_SHARE = 0.25
MOST_LIKENESS = 0.3
"""Between how a part and its surroundings come into focus, if the part is to stand apart."""


def doubted(
    levels: Pixels, steps: Floats, mask: Pixels, sharpness: Floats, random: Generator
) -> tuple[Pixels, Floats]:
    choice = random.random()
    if choice < FADED_SHARE:
        return _faded(levels, mask, sharpness, random), steps
    if choice < FADED_SHARE + THINNED_SHARE:
        kept = random.uniform(0.2, 0.5)
        return levels, steps * (random.random(len(steps)) < kept) / np.float32(kept**0.5)
    return levels, steps


def _faded(levels: Pixels, mask: Pixels, sharpness: Floats, random: Generator) -> Pixels:
    """One side of the subject looks half like background, if the stack shows that it is none."""
    cells = len(levels)
    subject = cv2.resize(mask, (cells, cells), interpolation=cv2.INTER_AREA) / np.float32(255)
    if (subject > 0.5).sum() < 8 or (subject < 0.1).sum() < 8:
        return levels
    along = np.tensordot(random.normal(size=2), np.indices(subject.shape), 1)
    part = subject * (along >= np.quantile(along[subject > 0.5], random.uniform(0, 0.7)))
    around = (cv2.dilate(part, np.ones((5, 5), np.uint8)) > 0.5) & (subject < 0.1)
    if not around.any() or _likeness(sharpness, part > 0.5, around) > MOST_LIKENESS:
        return levels
    inside, faded = part > 0, levels.copy()
    behind = random.choice(levels[subject < 0.1], inside.sum())
    share = random.uniform(0.45, 0.7) * part[inside, None]
    faded[inside] = np.rint((1 - share) * levels[inside] + share * behind)
    return faded


def _likeness(sharpness: Floats, *regions: Pixels) -> float:
    """The cosine between two regions' sharpness (T, 4h, 4w) over the slices."""
    cells = len(regions[0])
    pooled = sharpness.reshape(-1, cells, 4, cells, 4).mean(axis=(2, 4))
    first, second = (pooled[:, region].mean(axis=1) for region in regions)
    return float((first @ second + 1e-3) / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-3))
