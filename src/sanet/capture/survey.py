"""One look at small copies of the slices: which are usable, how they moved, how they were lit."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sanet.capture import checks
from sanet.capture.slices import Slices
from sanet.errors import listing
from sanet.io.images import averaged, fitted
from sanet.io.picture import Floats, Picture, Pixels, Raster, evenly, to_uint8
from sanet.optics import align, exposure
from sanet.progress import log, tracked
from sanet.threads import ahead

LEAST_MOTION = 1
"""In pixels at the worst corner. Resampling for less would cost more detail than it saves."""


class Care(NamedTuple):
    """How closely the slices are looked at."""

    small_side: int
    aligning_side: int
    still: float
    """The motion, in pixels at that side, below which slices are not resampled."""
    most_slices: int
    """Those between the slices that are looked at are taken to move evenly."""


class _Look(NamedTuple):
    swatch: Floats
    outline: Floats
    extremes: tuple[int, int]


class Survey:
    def __init__(
        self, slices: Slices, care: Care, frame: Picture | int | None, aligned: bool, vouched: bool
    ) -> None:
        """The `frame` is an all-in-focus image or a slice's index; by default the middle slice."""
        stack = slices.stack
        self.size = fitted(slices.size, care.aligning_side)
        """At which the motions hold."""
        self._slices, self._aligned = slices, aligned
        self._looks: dict[int, _Look] = {}

        seen = evenly(len(stack), min(len(stack), care.most_slices))
        chain = self._chained(seen)
        bad = exposure.failed(np.array([self._looks[n].swatch for n in seen]), slices.gain())
        failed = np.compress(bad, seen).tolist()
        self._good = [index for index in seen if index not in failed]
        self.usable = [index for index in range(len(stack)) if index not in failed]
        if not vouched:
            checks.require_related([(stack[n].label, self._looks[n].outline) for n in self._good])
        if failed:
            log.info(
                "Left out, as black or blown out: %s", listing([stack[n].label for n in failed])
            )
            chain = self._chained(self._good)  # it broke at each of them

        motions = self._in_frame(chain, frame)
        still = max(care.still, LEAST_MOTION * max(self.size) / max(slices.size))
        moves = max(align.displacement(motion, self.size) for motion in motions) >= still
        self.motions = self._for_all(motions) if moves else None
        """(T, 3, 3); None if nothing moves."""

    @cached_property
    def gains(self) -> Floats:
        """(T, C): what levels each slice's exposure and tint."""
        swatches = [self._looks[index].swatch for index in self._good]
        if self.motions is not None:
            pairs = zip(swatches, self.motions[self._good], strict=True)
            swatches = [align.moved(swatch, motion, self.size).clip(0) for swatch, motion in pairs]
        return self._for_all(exposure.levelling(np.array(swatches)))

    @property
    def span(self) -> int:
        """From the least count to the greatest."""
        return max(1, int(np.ptp([self._looks[index].extremes for index in self._good])))

    def _chained(self, indices: Sequence[int]) -> list[Floats]:
        looks = self._looking(indices)
        return [np.eye(3) for _ in looks] if self._aligned else align.chained(looks)

    def _looking(self, indices: Sequence[int]) -> Iterator[Pixels]:
        """Notes what each slice is like, and gives it as registration takes it."""
        looks = tracked(ahead(self._look, indices), "Aligning", len(indices))
        for index, (pixels, look) in zip(indices, looks, strict=True):
            self._looks[index] = look
            yield pixels

    def _look(self, index: int) -> tuple[Pixels, _Look]:
        values = self._slices.small(index).values
        pixels, extremes = self._pixels(values), (values.min(), values.max())
        return pixels, _Look(exposure.swatch(values), checks.outline(Picture.of(pixels)), extremes)

    def _pixels(self, values: Pixels) -> Pixels:
        return to_uint8(averaged(Raster(values).shown(self._slices.gain()), self.size))

    def _in_frame(self, chain: list[Floats], frame: Picture | int | None) -> Floats:
        anchor = len(chain) // 2
        if isinstance(frame, int):
            anchor = int(np.abs(np.subtract(self._good, frame)).argmin())
        to_first = np.linalg.inv(chain[anchor])
        if isinstance(frame, Picture) and not self._aligned:
            middle = self._pixels(self._slices.small(self._good[anchor]).values)
            image = to_uint8(averaged(frame.read(min(self.size)), self.size))
            to_first = to_first @ align.chained([image, middle])[1]
        return np.array(chain) @ to_first

    def _for_all(self, values: Floats) -> Floats:
        everyone = range(len(self._slices.stack))
        return np.apply_along_axis(lambda each: np.interp(everyone, self._good, each), 0, values)
