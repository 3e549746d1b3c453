"""All scores of one map, and their summary over a data set."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from sanet.errors import SanetError
from sanet.io.picture import Floats, Pixels, from_unit, to_uint8
from sanet.metrics.structure import count_blocks, s_measure
from sanet.metrics.thresholded import Counts, e_measure, f_measure, precision, recall
from sanet.metrics.weighted import weighted_f_measure

Convention = Literal["python", "matlab"]
CURVES = ("f", "e", "precision", "recall")

_STEPS = np.arange(256)
_MATLAB_THRESHOLDS = np.where(_STEPS < 128, 1 - _STEPS * (1 / 255), (255 - _STEPS) * (1 / 255))


class MapScores(NamedTuple):
    """The scores of one map.

    Attributes
    ----------
    scores : dict
        "mae", "s", "adaptive_f" and "adaptive_e"; and "weighted_f" if that was asked for.
    curves : dict
        "f", "e", "precision" and "recall", each (256,), from the highest threshold down.

    Examples
    --------
    >>> sanet.score_map([[0.9, 0.2]], [[True, False]]).curves["f"].shape
    (256,)
    """

    scores: dict[str, float]
    curves: dict[str, Floats]


def score_map(
    saliency: ArrayLike, mask: ArrayLike, convention: Convention = "python", weighted: bool = False
) -> MapScores:
    """Score one saliency map against its mask.

    Parameters
    ----------
    saliency, mask : array_like
        (H, W). Each is uint8, uint16, boolean, or float in 0..1, which is rounded to 8 bits.
    convention : "python" or "matlab"
        Whose rounding and thresholds to follow: PySODMetrics' or CODToolbox's.
    weighted : bool
        Whether to add the weighted F-measure, which is slower.

    Returns
    -------
    MapScores

    Raises
    ------
    SanetError
        If the shapes differ, or the values lie outside their range.

    Examples
    --------
    >>> sanet.score_map([[1.0, 1.0], [0.0, 0.0]], [[True, False], [False, False]]).scores["mae"]
    0.25
    """
    if convention not in ("python", "matlab"):
        raise SanetError(f"no convention {convention!r}", "choose python or matlab")
    grey, truth = _check_pair(saliency, mask)
    matlab = convention == "matlab"
    blocks = count_blocks(grey, truth, halves_up=matlab)
    histogram = blocks.sum(axis=0)
    levels = _stretch(grey, matlab)
    values = cv2.LUT(grey, levels)

    def counts(of: Floats, thresholds: ArrayLike, strict: bool = False) -> Counts:
        passes = np.greater if strict else np.greater_equal
        return Counts.of(histogram, passes(of, np.reshape(thresholds, (-1, 1))))

    adaptive = min(2 * values.mean(), 1)
    if matlab:
        for_f, for_e = (counts(levels, _MATLAB_THRESHOLDS, strict) for strict in (False, True))
    else:
        for_f = for_e = counts(np.floor(255 * levels), 255 - _STEPS)
    scores = {
        "mae": (histogram[0] @ levels + histogram[1] @ (1 - levels)) / grey.size,
        "s": s_measure(blocks, levels),
        "adaptive_f": f_measure(counts(levels, adaptive))[0],
        "adaptive_e": e_measure(counts(levels, adaptive, strict=matlab))[0],
    }
    if weighted:
        scores["weighted_f"] = weighted_f_measure(values, truth)
    curves = f_measure(for_f), e_measure(for_e), precision(for_f), recall(for_f)
    return MapScores(
        {key: float(value) for key, value in scores.items()}, dict(zip(CURVES, curves, strict=True))
    )


def summarise(maps: Sequence[MapScores]) -> MapScores:
    """Average over maps; mean and maximum F and E come from the averaged curves."""
    scores = {key: float(np.mean([each.scores[key] for each in maps])) for key in maps[0].scores}
    curves = {key: np.mean([each.curves[key] for each in maps], axis=0) for key in CURVES}
    for key in ("f", "e"):
        scores |= {f"mean_{key}": float(curves[key].mean()), f"max_{key}": float(curves[key].max())}
    return MapScores(scores, curves)


def _stretch(grey: Pixels, matlab: bool) -> Floats:
    """The value of each grey level once the map spans 0..1."""
    levels = _STEPS / 255
    low, high = levels[grey.min()], levels[grey.max()]
    if low == high:
        return levels
    return (levels - low) * (1 / (high - low)) if matlab else (levels - low) / (high - low)


def _check_pair(saliency: ArrayLike, mask: ArrayLike) -> tuple[Pixels, Pixels]:
    grey, truth = _to_grey(np.asarray(saliency), "map"), np.asarray(mask)
    if truth.dtype == bool:
        # Pillow's 1-bit arrays store true as 255, which OpenCV would see.
        truth = truth.view(np.uint8) > 0
    else:
        level = _to_grey(truth, "mask")
        truth = truth == 1 if truth.dtype.kind in "iu" and truth.max() == 1 else level > 128
    if grey.shape != truth.shape:
        raise SanetError(f"the map is {grey.shape} but the mask is {truth.shape}", "resize the map")
    if grey.size < 2:
        raise SanetError("a map of one pixel has no E-measure", "give a larger one")
    return grey, truth


def _to_grey(values: Pixels, what: str) -> Pixels:
    if values.ndim != 2 or not values.size:
        raise SanetError(f"the {what} has shape {values.shape}", "give (H, W)")
    if values.dtype in (np.uint8, np.uint16):
        return to_uint8(values)
    whole = values.dtype.kind in "iu"
    if not (values.min() >= 0 and values.max() <= (255 if whole else 1)):
        raise SanetError(
            f"the {what} runs from {values.min()} to {values.max()}",
            "give values in 0..1 (apply a sigmoid to logits) or uint8",
        )
    return values.astype(np.uint8) if whole else from_unit(values.astype(np.float64))
