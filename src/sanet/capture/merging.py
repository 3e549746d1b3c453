"""Go through the aligned slices one at a time, which gives both the fusion and the depth."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sanet.capture.alignment import Alignment
from sanet.io.picture import Pixels, Raster
from sanet.optics.depth import DepthMeter
from sanet.optics.fuse import Merger
from sanet.progress import track
from sanet.threads import prefetch


class Merged(NamedTuple):
    raster: Raster
    meter: DepthMeter
    covered: Pixels | None
    """255 where every slice has pixels of its own; None if that is everywhere."""


def merge_slices(alignment: Alignment, indices: Sequence[int], small: bool) -> Merged:
    """Merge these slices at their own size; or as `small` copies, which do for the depth alone."""
    slices, to_levels = alignment.slices, 255 / alignment.span
    merger = Merger(slices.small_size if small else slices.size, slices.channels)
    meter = DepthMeter()

    def read(index: int) -> Raster:
        return alignment.warp(index, slices.read_small(index) if small else slices.read_full(index))

    covered, alpha, is_opaque = None, None, False
    rasters = track(prefetch(read, indices), "Fusing", len(indices))
    for index, raster in zip(indices, rasters, strict=True):
        coverage = alignment.find_coverage(index, raster)
        energies = merger.add(raster.values, alignment.gains[index] * to_levels, coverage)
        meter.add(index, energies, coverage)
        if coverage is not None:
            covered = coverage if covered is None else np.minimum(covered, coverage)
        if raster.alpha is None:
            is_opaque = True
        else:
            alpha = raster.alpha if alpha is None else np.maximum(alpha, raster.alpha)
    values = merger.finish(1 / to_levels, slices.dtype)
    return Merged(Raster(values, None if is_opaque else alpha), meter, covered)
