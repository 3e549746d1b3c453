"""The S-measure, from one histogram for each of its four blocks."""

import math
from itertools import product

import cv2
import numpy as np

from sanet.io.picture import Floats, Pixels
from sanet.metrics.thresholded import EPSILON
from sanet.threads import split_rows


def count_blocks(saliency: Pixels, mask: Pixels, halves_up: bool) -> Floats:
    """(4, 2, 256): counts by block, mask value and map value, cut at the subject's centroid."""
    flags = mask.view(np.uint8)
    row, column = (_find_cut(flags.sum(axis=axis, dtype=np.uint32), halves_up) for axis in (1, 0))
    blocks = product((slice(row), slice(row, None)), (slice(column), slice(column, None)))
    return np.stack([_count_levels(flags[block], saliency[block]) for block in blocks])


def _count_levels(flags: Pixels, saliency: Pixels) -> Floats:
    counts = np.zeros((2, 256))
    # OpenCV is the fastest, but answers in float32, which is exact only up to 2 ** 24.
    for band in split_rows(len(flags), 2**24 // flags.shape[1]) if flags.size else ():
        counts += cv2.calcHist(
            [flags[band], saliency[band]], [0, 1], None, [2, 256], [0, 2, 0, 256]
        )
    return counts


def s_measure(blocks: Floats, levels: Floats) -> float:
    """`levels` (256,) are the values in 0..1 that the map's grey levels stand for."""
    background, subject = blocks.sum(axis=0)
    pixels = blocks.sum()
    share = subject.sum() / pixels
    if share in (0, 1):
        return float(subject @ levels + background @ (1 - levels)) / pixels
    objects = share * _score_object(subject, levels) + (1 - share) * _score_object(
        background, 1 - levels
    )
    regions = sum(
        block.sum() / pixels * _score_region(block, levels) for block in blocks if block.any()
    )
    return max(0.0, (objects + regions) / 2)


def _find_cut(counts: Pixels, halves_up: bool) -> int:
    centre = counts @ np.arange(len(counts)) / max(counts.sum(), 1)
    return (math.floor(centre + 0.5) if halves_up else round(centre)) + 1


def _score_object(counts: Floats, values: Floats) -> float:
    mean = counts @ values / counts.sum()
    deviation = math.sqrt(counts @ (values - mean) ** 2 / max(counts.sum() - 1, 1))
    return 2 * mean / (mean**2 + 1 + deviation + EPSILON)


def _score_region(block: Floats, levels: Floats) -> float:
    by_level, by_truth, pixels = block.sum(axis=0), block.sum(axis=1), block.sum()
    x, y = by_level @ levels / pixels, by_truth[1] / pixels
    # In a flat block, rounding noise in the deviations would flip the result between 0 and 1.
    dx = levels - x if np.count_nonzero(by_level) > 1 else np.zeros_like(levels)
    dy = np.array([-y, 1 - y])
    freedom = pixels - 1 + EPSILON
    agreement = 4 * x * y * (dy @ block @ dx) / freedom
    spread = (x**2 + y**2) * (by_level @ dx**2 + by_truth @ dy**2) / freedom
    return agreement / (spread + EPSILON) if agreement else float(spread == 0)
