"""A stack's slices, decoded as few times as memory allows."""

from functools import partial

import cv2
import numpy as np

from sanet.defaults import SLICES
from sanet.io.images import find_gain, fit_size, resize_by_area
from sanet.io.picture import Pixels, Raster, Size, Stack, spread_indices
from sanet.optics.inpainting import inpaint

KEPT_BYTES = 2**27
"""The most that is kept of small copies. A stack of up to twice this is kept at full size too."""


class SliceCache:
    """All have one size, type and number of channels, and colour where they are transparent."""

    def __init__(self, stack: Stack, small: Size, whole: bool) -> None:
        """With `whole`, each will be needed at full size, and not only as a `small` copy."""
        self.stack, self.size, self.small_size = stack, stack[0].size, small
        self.dtype = np.uint16 if any(each.deep for each in stack) else np.uint8
        self.channels = max(each.channels for each in stack)
        self._gain: float | None = None if self.dtype == np.uint16 else 1
        pixel = self.channels * np.dtype(self.dtype).itemsize
        self._keeps_full = len(stack) * pixel * self.size[0] * self.size[1] <= 2 * KEPT_BYTES
        self._shrinks_full = whole and self._keeps_full
        self._most_small = KEPT_BYTES // (pixel * small[0] * small[1])
        self._full: dict[int, Raster] = {}
        self._small: dict[int, Raster] = {}

    def read_full(self, index: int) -> Raster:
        raster = self._full.get(index) or self._decode(index, self.size, None)
        if self._keeps_full:
            self._full[index] = raster
        return raster

    def read_small(self, index: int) -> Raster:
        if index in self._small:
            return self._small[index]
        if self._shrinks_full:
            raster = self.read_full(index).map(partial(resize_by_area, size=self.small_size))
        else:
            raster = self._decode(index, self.small_size, min(self.small_size))
        if len(self._small) < self._most_small:
            self._small[index] = raster
        return raster

    def small_suffices(self, at_least: int | None) -> bool:
        """Whether a small copy serves a reader who needs sides of `at_least` pixels."""
        return self.small_size == self.size or bool(at_least and at_least <= max(self.small_size))

    def measure_gain(self) -> float:
        """What lifts the counts to their type's range, going by the slices that a network sees."""
        if self._gain is None:
            self._gain = find_gain(
                self.read_small(n).values for n in spread_indices(len(self.stack), SLICES)
            )
        return self._gain

    def _decode(self, index: int, size: Size, at_least: int | None) -> Raster:
        raster = self.stack[index].decode(at_least)
        if raster.alpha is not None:
            raster = Raster(_inpaint_transparent(raster.values, raster.alpha), raster.alpha)
        if raster.values.shape[2] < self.channels:
            raster = Raster(raster.values[..., :1].repeat(self.channels, axis=2), raster.alpha)
        if raster.values.dtype != self.dtype:
            raster = raster.map(lambda values: values * np.uint16(257))
        return raster.map(partial(resize_by_area, size=size))


def _inpaint_transparent(values: Pixels, alpha: Pixels) -> Pixels:
    size = alpha.shape[1], alpha.shape[0]
    small = fit_size(size, 512)
    known = (resize_by_area((alpha > 0) * np.uint8(255), small) == 255).astype(np.float32)
    planes = np.moveaxis(resize_by_area(values, small).astype(np.float32), -1, 0)
    filled = [
        cv2.resize(inpaint(plane[..., None], known).astype(values.dtype), size) for plane in planes
    ]
    return np.where(alpha[..., None] > 0, values, np.dstack(filled))
