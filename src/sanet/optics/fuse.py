"""Merge aligned slices into one sharp image, scale by scale, holding one slice at a time.

Each band of each slice's Laplacian pyramid joins a running mean, weighted by a power of its local
energy. Where one slice is sharp it wins outright; where none is, the noise averages out.
"""

from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np

from sanet.io.picture import Floats, Pixels, Size
from sanet.threads import run_in_bands


class Band(NamedTuple):
    reach: float
    """How far around a place, in the band's pixels, its energy is gathered."""
    noise: float
    """The energy, in grey levels squared, below which slices count alike."""


SQUARINGS = 3
"""A weight is the energy, squared this many times."""
CARRIED = 0.6
"""A band's energy includes the finer bands', so that a blurred edge's halo does not win it."""
BANDS = (Band(2.5, 0.5), Band(1.5, 3), Band(1, 14))
"""From the finest on. Faint fine detail is skin or a hair; faint coarse detail is a blotch."""
DISTINCT, DISTINCT_WEIGHT = 8, 3
"""A place's own energy counts too, beyond the one and times the other. So a thin edge survives
beside a stronger one from another slice, as where two legs cross."""
COARSEST = 16
_TYPICAL, _GREATEST = 64, 4000
"""Energies are divided by the one and cut to the other, to keep their powers within float32."""
_COVERED = np.linspace(0, 1, 256) ** 4
_MARGIN = 12
_ROWS = 128


class Merger:
    def __init__(self, size: Size, channels: int) -> None:
        width, height = size
        self.sums = [np.zeros((channels + 1, height, width), np.float32)]
        """For each level, its weighted channels and then its weights. The last is no band."""
        self.extremes = np.inf, -np.inf
        while len(self.sums) < 2 or min(width, height) > COARSEST:
            width, height = (width + 1) // 2, (height + 1) // 2
            self.sums.append(np.zeros((channels + 1, height, width), np.float32))

    def add(self, values: Pixels, gains: Floats, coverage: Pixels | None) -> list[Floats]:
        """Counts (H, W, C), each channel's factor to a span of 255, and uint8 `coverage` (H, W).

        Gives the slice's energy at half its size, at a quarter, and so on.
        """
        self.extremes = min(self.extremes[0], values.min()), max(self.extremes[1], values.max())
        planes: Any = np.moveaxis(values, -1, 0)
        energies: list[Floats] = []
        for sums, next_sums in zip(self.sums, self.sums[1:], strict=False):
            coarser = np.empty_like(next_sums)
            finer = energies[-1] if energies else None
            band = BANDS[min(len(energies), len(BANDS) - 1)]
            work = partial(_add_band, planes, gains, finer, band, coverage, sums, coarser)
            run_in_bands(work, sums.shape[1], _ROWS)
            planes, gains = coarser[:-1], np.ones_like(gains)
            energies.append(coarser[-1])
            coverage = None if coverage is None else cv2.pyrDown(coverage)
        _accumulate(self.sums[-1], planes, _weigh_by_coverage(np.ones_like(planes[0]), coverage))
        return energies

    def finish(self, gain: float, dtype: Any) -> Pixels:
        """(H, W, C), times `gain`, with no count beyond the slices'. It uses the sums up."""
        image = None
        while self.sums:
            *planes, weights = self.sums.pop()
            for index, plane in enumerate(planes):
                plane /= weights
                if image is not None:
                    plane += cv2.pyrUp(image[index], dstsize=plane.shape[::-1])
            image = planes
        result = np.empty((*weights.shape, len(planes)), dtype)
        for index, plane in enumerate(planes):
            plane *= gain
            result[..., index] = np.rint(plane.clip(*self.extremes, out=plane), out=plane)
        return result


def _add_band(
    planes: Floats,
    gains: Floats,
    finer: Floats | None,
    band: Band,
    coverage: Pixels | None,
    sums: Floats,
    coarser: Floats,
    rows: slice,
) -> None:
    """Add `rows` of one level to `sums`, and put its half-size planes and energy in `coarser`."""
    wide = slice(max(rows.start - _MARGIN, 0), rows.stop + _MARGIN)
    own = slice(rows.start - wide.start, rows.stop - wide.start)
    half_rows, half_own = (slice(part.start // 2, (part.stop + 1) // 2) for part in (rows, own))
    details = []
    energy: Floats = np.zeros(planes[0, wide].shape, np.float32)
    for index, gain in enumerate(gains):
        plane = np.multiply(planes[index, wide], gain, dtype=np.float32)
        half = cv2.pyrDown(plane)
        coarser[index, half_rows] = half[half_own]
        plane -= cv2.pyrUp(half, dstsize=plane.shape[::-1])
        cv2.accumulateSquare(plane, energy)
        details.append(plane[own])
    floor, scale = DISTINCT * len(gains), 1 / (len(gains) * _TYPICAL)
    distinct = cv2.GaussianBlur(energy, (3, 3), 0.5)
    np.maximum(distinct, floor, out=distinct)
    blurred = cv2.GaussianBlur(energy, (2 * round(2 * band.reach) + 1,) * 2, band.reach)
    share = DISTINCT_WEIGHT * scale
    cv2.addWeighted(blurred, scale, distinct, share, -share * floor, energy)
    if finer is not None:
        cv2.scaleAdd(finer[wide], CARRIED, energy, energy)
    coarser[-1, half_rows] = cv2.pyrDown(energy)[half_own]
    weights = energy[own]
    weights += band.noise / _TYPICAL
    np.minimum(weights, _GREATEST, out=weights)
    for _ in range(SQUARINGS):
        weights *= weights
    _accumulate(
        sums[:, rows],
        details,
        _weigh_by_coverage(weights, None if coverage is None else coverage[rows]),
    )


def _weigh_by_coverage(weights: Floats, coverage: Pixels | None) -> Floats:
    """In place. A place that no slice covers still needs some weight."""
    if coverage is not None:
        rim = np.flatnonzero(coverage < 255)
        weights.flat[rim] = np.maximum(weights.flat[rim] * _COVERED[coverage.flat[rim]], 1e-30)
    return weights


def _accumulate(sums: Floats, planes: Any, weights: Floats) -> None:
    for total, plane in zip(sums, planes, strict=False):
        cv2.accumulateProduct(plane, weights, total)
    sums[-1] += weights
