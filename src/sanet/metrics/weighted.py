"""The weighted F-measure, the one score that needs the pixels' positions."""

import numpy as np

from sanet.io.picture import Floats, Pixels
from sanet.metrics.thresholded import EPSILON


def weighted_f_measure(saliency: Floats, mask: Pixels) -> float:
    """For a map in 0..1 and a boolean mask, both (H, W)."""
    from scipy import ndimage

    if not mask.any():
        return 0.0
    error = np.abs(saliency - mask)
    distance, nearest = ndimage.distance_transform_edt(~mask, return_indices=True)
    smoothed = ndimage.gaussian_filter(error[tuple(nearest)], sigma=5, radius=3, mode="constant")
    hits = mask.sum() - np.minimum(error, smoothed)[mask].sum()
    false_alarms = (error * (2 - np.exp2(-distance / 5)))[~mask].sum()
    recall, precision = hits / mask.sum(), hits / (hits + false_alarms + EPSILON)
    return float(2 * recall * precision / (recall + precision + EPSILON))
