"""A scene, and all that follows from its slices alone. Each thing is computed once."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import cv2
import numpy as np

from sanet.capture import checks
from sanet.capture.scene import Scene
from sanet.capture.slices import Slices
from sanet.capture.survey import Care, Survey
from sanet.defaults import SLICES
from sanet.errors import SanetError
from sanet.io.images import averaged, fitted, range_gain
from sanet.io.metadata import Metadata
from sanet.io.picture import Box, Floats, Picture, Pixels, Raster, Size, Stack, from_unit, to_unit
from sanet.optics import align
from sanet.optics.depth import DepthMeter
from sanet.optics.fuse import Merger
from sanet.optics.refocus import refocus
from sanet.progress import tracked
from sanet.threads import ahead

TO_FUSE = Care(1024, 1024, 0.5, 1000)
TO_READ_DEPTH = Care(384, 192, 0.77, SLICES)
"""Beside a given image, slices only tell depth, and networks read no more than 12, scaled down."""
OVERVIEW_SIDE = 1024
MOST_BLENDED = 5


class Fusion(NamedTuple):
    image: Pixels
    """As `Capture.image`."""
    sharpest: Pixels
    """uint16 (H, W): the index of the slice in which each pixel is sharp."""


class _Merged(NamedTuple):
    raster: Raster
    meter: DepthMeter
    covered: Pixels | None


class Capture:
    def __init__(
        self,
        scene: Scene,
        reference: int | None = None,
        fuse: bool = False,
        without: Iterable[int] = (),
    ) -> None:
        """The frame is that of slice `reference`, or the scene's image, or its middle slice.

        With `fuse`, the image is the slices' fusion even if the scene has one. The slices `without`
        which it is to do keep their numbers and are aligned, but take no other part.
        """
        if fuse and not (scene.stack or scene.views):
            raise SanetError(f"{scene.name}: is one photograph; give a focal stack")
        if not scene.vouched:
            checks.require_same_shape(scene)
        self.scene, self.name, self._reference = scene, scene.name, reference
        self.without = frozenset(without)
        centre = (
            scene.views[len(scene.views) // 2][len(scene.views[0]) // 2] if scene.views else None
        )
        self._given = None if fuse else scene.image or centre
        self._care = TO_READ_DEPTH if self._given else TO_FUSE

    @cached_property
    def stack(self) -> Stack:
        """The slices as they were captured, or as the scene's views refocus."""
        if not self.scene.views:
            return self.scene.stack
        if not self.scene.vouched:
            checks.require_light_field(self.scene.views)
        return refocus(self.scene.views)

    @property
    def metadata(self) -> Metadata:
        return self._source.metadata

    @property
    def size(self) -> Size:
        return self._given.size if self._given else self.stack[0].size

    @property
    def channels(self) -> int:
        return self._source.channels

    @cached_property
    def raster(self) -> Raster:
        """The all-in-focus image, given or fused, with any transparency that it has."""
        return self._given.decode(None) if self._given else self._merged.raster

    @property
    def image(self) -> Pixels:
        """(H, W, C), or (H, W) if grey, with the counts that the files have."""
        values = self.raster.values
        return values[..., 0] if values.shape[2] == 1 else values

    @cached_property
    def shown(self) -> Pixels:
        """The image as networks and previews see it: RGB over its type's whole range."""
        return self.raster.shown(self.gain)

    @cached_property
    def gain(self) -> float:
        """What lifts the image's counts to their type's range."""
        values = self.raster.values
        return range_gain([values]) if values.dtype == np.uint16 else 1

    @cached_property
    def overview(self) -> Pixels:
        """`shown`, with no side over 1024 pixels."""
        return averaged(self.shown, fitted(self.size, OVERVIEW_SIDE))

    @cached_property
    def depth(self) -> Floats | None:
        """float32 (H, W): where in the stack each place is sharp, in slices. None without one."""
        return self._merged.meter.result(self.shown) if self.stack else None

    @property
    def sharpest(self) -> Pixels:
        """uint16 (H, W): the depth, to the nearest slice."""
        assert self.depth is not None
        return np.rint(self.depth).astype(np.uint16)

    @property
    def usable(self) -> list[int]:
        """The indices of all slices but the black, the blown out and those to do without."""
        taken_whole = not self.stack or (self._given and self._in_frame)
        return self._wanted(range(len(self.stack)) if taken_whole else self._survey.usable)

    def slice_at(self, depth: float) -> int:
        """The nearest usable one."""
        return min(self.usable, key=lambda index: abs(index - depth))

    def slice_sharp_at(self, x: float, y: float) -> int:
        width, height = self.size
        if self.depth is None or not (0 <= x < width and 0 <= y < height):
            raise SanetError(f"{self.name}: has no depth at {x:g},{y:g}; choose a place in a stack")
        return self.slice_at(self.depth[int(y), int(x)])

    def focused_at(self, depth: Floats, region: Pixels) -> Pixels:
        """Like `overview`, but with each place focused at its `depth`; exactly so in `region`."""
        wanted = np.quantile(depth[region], (np.arange(MOST_BLENDED) + 0.5) / MOST_BLENDED)
        chosen, size = sorted(set(map(self.slice_at, wanted))), depth.shape[::-1]
        blend = np.zeros((*depth.shape, 3), np.float32)
        for index, own in zip(chosen, np.eye(len(chosen)), strict=True):
            pixels = self.shown_slice(index).read(max(size))
            share = np.interp(depth, chosen, own).astype(np.float32)
            blend += share[..., None] * to_unit(averaged(pixels, size))
        return from_unit(blend, np.uint16)

    @property
    def moves(self) -> bool:
        """Whether the slices have to be resampled to share the image's frame."""
        return bool(self.stack) and not self._in_frame and self._survey.motions is not None

    @cached_property
    def common_box(self) -> Box:
        """What every slice covers."""
        covered = self._merged.covered
        return (0, 0, *self.raster.size) if covered is None else align.inner_box(covered)

    def aligned(self, index: int, small: bool = False) -> Raster:
        """A slice in the image's frame, at its own size or as a `small` copy."""
        raster = self._slices.small(index) if small else self._slices.full(index)
        if not self.moves:
            return raster
        assert self._survey.motions is not None
        motion, size = self._survey.motions[index], self._survey.size
        return raster.map(partial(align.moved, motion=motion, size=size))

    @cached_property
    def shown_stack(self) -> Stack:
        """The usable slices."""
        return list(map(self.shown_slice, self.usable))

    def shown_slice(self, index: int) -> Picture:
        """Aligned, as networks and previews see it."""

        def decode(at_least: int | None) -> Raster:
            return Raster(self.aligned(index, self._slices.small_serves(at_least)).values)

        deep = self._slices.dtype == np.uint16
        return replace(self.stack[index], decode=decode, deep=deep, gain=self._slices.gain)

    def _wanted(self, indices: Iterable[int]) -> list[int]:
        if unknown := self.without - set(range(len(self.stack))):
            raise SanetError(f"{self.name}: has no slice {min(unknown)} to leave out; count from 0")
        wanted = [index for index in indices if index not in self.without]
        if self.stack and not wanted:
            raise SanetError(f"{self.name}: has no slice left; keep at least one")
        return wanted

    @property
    def _source(self) -> Picture:
        return self._given or self.scene.middle

    @property
    def _in_frame(self) -> bool:
        return self.scene.aligned or bool(self.scene.views and not self.scene.image)

    @cached_property
    def _slices(self) -> Slices:
        size, care = self.stack[0].size, self._care
        # A network squeezes slices to a square, so it is their shorter side that must suffice.
        longest = care.small_side * (min(2, max(size) / min(size)) if self._given else 1)
        return Slices(self.stack, fitted(size, round(longest)), whole=not self._given)

    @cached_property
    def _survey(self) -> Survey:
        count, reference = len(self.stack), self._reference
        if reference is not None and not 0 <= reference < count:
            raise SanetError(f"{self.name}: has no slice {reference}; choose 0 to {count - 1}")
        image = Picture.of(self.shown) if self._given else self.scene.image
        frame = image if reference is None else reference
        vouched = self.scene.vouched or bool(self.scene.views)
        return Survey(self._slices, self._care, frame, self._in_frame, vouched)

    @cached_property
    def _merged(self) -> _Merged:
        """One pass gives the fusion and the depth. For the depth alone, small copies do."""
        slices, found, small = self._slices, self._survey, bool(self._given)
        size = slices.small_size if small else slices.size
        to_levels = 255 / found.span
        merger, meter = Merger(size, slices.channels), DepthMeter()
        covered: Pixels | None = None
        alphas: list[Pixels | None] = []
        wanted = self._wanted(found.usable)
        rasters = ahead(partial(self.aligned, small=small), wanted)
        for index, raster in zip(wanted, tracked(rasters, "Fusing", len(wanted)), strict=True):
            coverage = self._coverage(index, raster)
            energies = merger.add(raster.values, found.gains[index] * to_levels, coverage)
            meter.add(index, energies, coverage)
            if coverage is not None:
                covered = coverage if covered is None else np.minimum(covered, coverage)
            alphas = [_most_opaque([*alphas, raster.alpha])]
        return _Merged(
            Raster(merger.result(1 / to_levels, slices.dtype), alphas[0]), meter, covered
        )

    def _coverage(self, index: int, raster: Raster) -> Pixels | None:
        """255 where a slice has pixels of its own; None if that is everywhere."""
        motions, coverage = self._survey.motions, None
        if motions is not None:
            coverage = align.footprint(motions[index], self._survey.size, raster.size)
        if raster.alpha is not None:
            visible = cv2.erode((raster.alpha > 0) * np.uint8(255), np.ones((3, 3), np.uint8))
            coverage = visible if coverage is None else np.minimum(coverage, visible)
        return coverage


def fuse_scene(scene: Scene, reference: int | None = None) -> Fusion:
    """Align and merge a scene's slices, in the frame that `Capture` describes."""
    capture = Capture(scene, reference, fuse=True)
    return Fusion(capture.image, capture.sharpest)


def _most_opaque(alphas: list[Pixels | None]) -> Pixels | None:
    partly = [alpha for alpha in alphas if alpha is not None]
    return np.maximum.reduce(partly) if len(partly) == len(alphas) else None
