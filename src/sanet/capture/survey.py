"""One look at small copies of the slices: which are usable, how they moved, how they were lit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sanet.capture import checks
from sanet.capture.slices import Slices
from sanet.errors import listing
from sanet.io.images import resized
from sanet.io.picture import Floats, Picture, Pixels, Size
from sanet.optics import align, exposure
from sanet.progress import ahead, log, tracked


@dataclass(frozen=True)
class Survey:
    usable: list[int]
    """All slices but those that were seen to be black or blown out."""
    gains: Floats
    """(T, C): what levels each slice's exposure and tint."""
    span: int
    """From the least count to the greatest."""
    size: Size
    """At which the motions hold."""
    motions: Floats | None
    """(T, 3, 3); None if nothing moves."""


def survey(
    slices: Slices,
    looked_at: Sequence[int],
    size: Size,
    frame: Picture | int,
    still: float | None,
    vouched: bool,
) -> Survey:
    """The slices between those `looked_at` are taken to move evenly.

    The `frame` is an all-in-focus image or a slice's index. Motion below `still` pixels at `size`
    is no reason to resample a stack; with None, none is.
    """
    swatches, outlines, extremes = {}, {}, {}

    def looks(indices: Sequence[int]) -> Iterator[Pixels]:
        rasters = tracked(ahead(slices.small, indices), "Aligning", len(indices))
        for index, raster in zip(indices, rasters, strict=True):
            pixels = resized(slices.shown(raster).read(), size)
            swatches[index] = exposure.swatch(raster.values)
            outlines[index] = checks.outline(Picture.of(pixels))
            extremes[index] = raster.values.min(), raster.values.max()
            yield pixels

    def motions_of(indices: Sequence[int]) -> list[Floats]:
        return align.chained(looks(indices)) if still else [np.eye(3) for _ in looks(indices)]

    chain = motions_of(looked_at)
    bad = exposure.failed(np.array(list(swatches.values())), slices.gain())
    failed = [index for index, is_bad in zip(looked_at, bad, strict=True) if is_bad]
    good = [index for index in looked_at if index not in failed]
    if not vouched:
        checks.require_related([(slices.stack[index].label, outlines[index]) for index in good])
    if failed:
        log.info(
            "Left out, as black or blown out: %s",
            listing([slices.stack[i].label for i in failed], 5),
        )
        # The chain of neighbours broke at each of them.
        chain = motions_of(good)
    anchor = min(
        good,
        key=lambda index: abs(
            index - (len(slices.stack) // 2 if isinstance(frame, Picture) else frame)
        ),
    )
    to_first = np.linalg.inv(chain[good.index(anchor)])
    if still and isinstance(frame, Picture):
        pair = (
            resized(each.read(min(size)), size)
            for each in (frame, slices.shown(slices.small(anchor)))
        )
        to_first = to_first @ align.chained(pair)[1]
    motions = np.array([motion @ to_first for motion in chain])
    moves = still and max(align.displacement(motion, size) for motion in motions) >= still
    lit = [
        align.moved(swatches[i], motion, size).clip(0) if moves else swatches[i]
        for i, motion in zip(good, motions, strict=True)
    ]

    def for_all(values: Floats) -> Floats:
        return np.apply_along_axis(
            lambda v: np.interp(range(len(slices.stack)), good, v), 0, values
        )

    return Survey(
        [index for index in range(len(slices.stack)) if index not in failed],
        for_all(exposure.levelling(np.array(lit))),
        max(1, int(np.ptp([extremes[index] for index in good]))),
        size,
        for_all(motions) if moves else None,
    )
