"""A stack's slices, decoded as few times as memory allows."""

from functools import partial

import cv2
import numpy as np

from sanet.defaults import SLICES
from sanet.io.images import averaged, fitted, range_gain
from sanet.io.picture import Pixels, Raster, Size, Stack, evenly
from sanet.optics.inpainting import fill

KEPT_BYTES = 2**27
"""The most that is kept of small copies. A stack of up to twice this is kept at full size too."""


class Slices:
    """All have one size, type and number of channels, and colour where they are transparent."""

    def __init__(self, stack: Stack, small: Size, whole: bool) -> None:
        """With `whole`, each will be needed at full size, and not only as a `small` copy."""
        self.stack, self.size, self.small_size = stack, stack[0].size, small
        self.dtype = np.uint16 if any(each.deep for each in stack) else np.uint8
        self.channels = max(each.channels for each in stack)
        self._gain: float | None = None if self.dtype == np.uint16 else 1
        pixel = self.channels * np.dtype(self.dtype).itemsize
        self._keeps_full = (
            whole and len(stack) * pixel * self.size[0] * self.size[1] <= 2 * KEPT_BYTES
        )
        self._most_small = KEPT_BYTES // (pixel * small[0] * small[1])
        self._full: dict[int, Raster] = {}
        self._small: dict[int, Raster] = {}

    def full(self, index: int) -> Raster:
        raster = self._full.get(index) or self._decoded(index, self.size, None)
        if self._keeps_full:
            self._full[index] = raster
        return raster

    def small(self, index: int) -> Raster:
        if index in self._small:
            return self._small[index]
        if self._keeps_full:
            raster = self.full(index).map(partial(averaged, size=self.small_size))
        else:
            raster = self._decoded(index, self.small_size, min(self.small_size))
        if len(self._small) < self._most_small:
            self._small[index] = raster
        return raster

    def small_serves(self, at_least: int | None) -> bool:
        return self.small_size == self.size or bool(at_least and at_least <= max(self.small_size))

    def gain(self) -> float:
        """What lifts the counts to their type's range, going by the slices that a network sees."""
        if self._gain is None:
            self._gain = range_gain(self.small(n).values for n in evenly(len(self.stack), SLICES))
        return self._gain

    def _decoded(self, index: int, size: Size, at_least: int | None) -> Raster:
        raster = self.stack[index].decode(at_least)
        if raster.alpha is not None:
            raster = Raster(_continued(raster.values, raster.alpha), raster.alpha)
        if raster.values.shape[2] < self.channels:
            raster = Raster(raster.values[..., :1].repeat(self.channels, axis=2), raster.alpha)
        if raster.values.dtype != self.dtype:
            raster = raster.map(lambda values: values * np.uint16(257))
        return raster.map(partial(averaged, size=size))


def _continued(values: Pixels, alpha: Pixels) -> Pixels:
    size = alpha.shape[1], alpha.shape[0]
    small = fitted(size, 512)
    known = (averaged((alpha > 0) * np.uint8(255), small) == 255).astype(np.float32)
    planes = np.moveaxis(averaged(values, small).astype(np.float32), -1, 0)
    filled = [
        cv2.resize(fill(plane[..., None], known).astype(values.dtype), size) for plane in planes
    ]
    return np.where(alpha[..., None] > 0, values, np.dstack(filled))
