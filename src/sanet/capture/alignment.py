"""A first look, at small copies: which slices are usable, how they moved, how they were lit."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

import cv2
import numpy as np

from sanet.capture import checks
from sanet.capture.slices import SliceCache
from sanet.errors import join_names
from sanet.io.images import fit_size, resize_by_area
from sanet.io.picture import Floats, Picture, Pixels, Raster, thin_indices, to_uint8
from sanet.optics import align, exposure
from sanet.progress import log, track
from sanet.threads import prefetch

LEAST_MOTION = 1
"""In pixels at the worst corner. Resampling for less would cost more detail than it saves."""


class AlignmentSettings(NamedTuple):
    side: int
    """The longer side at which slices are registered."""
    still: float
    """The motion, in pixels at that side, below which slices are not resampled."""
    most_slices: int
    """How many are registered. Those between them are taken to move evenly."""


class _Summary(NamedTuple):
    swatch: Floats
    outline: Floats
    extremes: tuple[int, int]


class Alignment:
    def __init__(
        self,
        slices: SliceCache,
        settings: AlignmentSettings,
        frame: Picture | int | None,
        aligned: bool,
        trusted: bool,
    ) -> None:
        """The `frame` is an all-in-focus image or a slice's index; by default the middle slice.

        Slices that are `aligned` are not registered, and `trusted` ones may show different things.
        """
        stack = slices.stack
        self.slices, self._aligned = slices, aligned
        self._size = fit_size(slices.size, settings.side)
        self._summaries: dict[int, _Summary] = {}

        seen = thin_indices(len(stack), settings.most_slices)
        chain = self._register(seen)
        swatches = np.array([self._summaries[index].swatch for index in seen])
        failed = np.compress(exposure.find_failed(swatches, slices.measure_gain()), seen).tolist()
        self._good = [index for index in seen if index not in failed]
        self.usable = [index for index in range(len(stack)) if index not in failed]
        if not trusted:
            checks.require_related(
                [(stack[n].label, self._summaries[n].outline) for n in self._good]
            )
        if failed:
            labels = [stack[index].label for index in failed]
            log.info("Left out, as black or blown out: %s", join_names(labels))
            chain = self._register(self._good)  # it broke at each of them

        motions = self._anchor(chain, frame)
        still = max(settings.still, LEAST_MOTION * max(self._size) / max(slices.size))
        moves = max(align.measure_displacement(motion, self._size) for motion in motions) >= still
        self.motions = self._interpolate(motions) if moves else None
        """(T, 3, 3); None if nothing moves."""

    @cached_property
    def gains(self) -> Floats:
        """(T, C): what levels each slice's exposure and tint."""
        swatches = [self._summaries[index].swatch for index in self._good]
        if self.motions is not None:
            pairs = zip(swatches, self.motions[self._good], strict=True)
            swatches = [align.warp(swatch, motion, self._size).clip(0) for swatch, motion in pairs]
        return self._interpolate(exposure.find_levelling(np.array(swatches)))

    @property
    def span(self) -> int:
        """From the least count to the greatest."""
        return max(1, int(np.ptp([self._summaries[index].extremes for index in self._good])))

    def warp(self, index: int, raster: Raster) -> Raster:
        """Bring that slice, at any size, into the frame."""
        if self.motions is None:
            return raster
        return raster.map(partial(align.warp, motion=self.motions[index], size=self._size))

    def find_coverage(self, index: int, warped: Raster) -> Pixels | None:
        """255 where a warped slice has pixels of its own; None if that is everywhere."""
        coverage = None
        if self.motions is not None:
            coverage = align.draw_footprint(self.motions[index], self._size, warped.size)
        if warped.alpha is not None:
            visible = cv2.erode((warped.alpha > 0) * np.uint8(255), np.ones((3, 3), np.uint8))
            coverage = visible if coverage is None else np.minimum(coverage, visible)
        return coverage

    def _register(self, indices: Sequence[int]) -> list[Floats]:
        """The slices' motions in the first one's frame. Each is summarised as it goes by."""
        copies = track(prefetch(self._summarise, indices), "Aligning", len(indices))
        return [np.eye(3) for _ in copies] if self._aligned else align.chain_motions(copies)

    def _summarise(self, index: int) -> Pixels:
        """Note what a slice is like, and give it as registration takes it."""
        values = self.slices.read_small(index).values
        pixels = self._shrink(values)
        self._summaries[index] = _Summary(
            exposure.take_swatch(values),
            checks.draw_outline(Picture.of(pixels)),
            (values.min(), values.max()),
        )
        return pixels

    def _shrink(self, values: Pixels) -> Pixels:
        shown = Raster(values).show(self.slices.measure_gain())
        return to_uint8(resize_by_area(shown, self._size))

    def _anchor(self, chain: list[Floats], frame: Picture | int | None) -> Floats:
        """From motions in the first slice's frame to motions in `frame`."""
        anchor = len(chain) // 2
        if isinstance(frame, int):
            anchor = int(np.abs(np.subtract(self._good, frame)).argmin())
        to_first = np.linalg.inv(chain[anchor])
        if isinstance(frame, Picture) and not self._aligned:
            middle = self._shrink(self.slices.read_small(self._good[anchor]).values)
            image = to_uint8(resize_by_area(frame.read(min(self._size)), self._size))
            to_first = to_first @ align.chain_motions([image, middle])[1]
        return np.array(chain) @ to_first

    def _interpolate(self, values: Floats) -> Floats:
        """From values for the good slices that were seen to values for all."""
        everyone = range(len(self.slices.stack))
        return np.apply_along_axis(lambda each: np.interp(everyone, self._good, each), 0, values)
