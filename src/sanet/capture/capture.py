"""A scene, and all that follows from its slices alone. Each thing is computed once.

A capture's all-in-focus image comes with the scene (`PairedCapture`), or is the fusion of its
slices (`FusedCapture`). All else is the same for both.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from sanet.capture import checks
from sanet.capture.alignment import Alignment, AlignmentSettings
from sanet.capture.merging import Merged, merge_slices
from sanet.capture.scene import Scene
from sanet.capture.slices import SliceCache
from sanet.defaults import SLICES
from sanet.errors import SanetError
from sanet.io.images import find_gain, fit_size, resize_by_area
from sanet.io.metadata import Metadata
from sanet.io.picture import Box, Floats, Picture, Pixels, Raster, Size, Stack
from sanet.io.samples import MAX_SLICES
from sanet.optics.align import find_inner_box
from sanet.optics.refocus import refocus

SMALL_SIDE = 1024
FOR_FUSING = AlignmentSettings(side=1024, still=0.5, most_slices=MAX_SLICES)
FOR_DEPTH = AlignmentSettings(side=192, still=0.77, most_slices=SLICES)
"""Beside a given image, slices only tell depth, and networks read a few of them, scaled down."""
DEPTH_SIDE = 384
"""The shorter side of those small copies."""


class Capture:
    """A scene with its all-in-focus image, its aligned slices and its depth.

    `open_capture` makes one from a path. Nothing is decoded until it is asked for, and then once.
    `image` has the files' own counts and channels; `shown` is the same picture as plain RGB.

    Parameters
    ----------
    scene : Scene
    reference : int, optional
        The slice whose frame the results keep. By default it is the image's, or the middle slice's.
    without : iterable of int
        Slices that keep their numbers and are aligned, but take no other part.

    Raises
    ------
    SanetError
        If the pictures' sizes do not fit together. Other faults show when pixels are asked for.

    Examples
    --------
    >>> capture = sanet.Capture(sanet.open_scene("sweep/"), without=[4])
    >>> capture.image.shape, capture.depth.shape, capture.usable
    ((96, 128, 3), (96, 128), [0, 1, 2, 3])
    """

    def __new__(
        cls, scene: Any = None, reference: int | None = None, without: Iterable[int] = ()
    ) -> "Capture":
        if cls is Capture:  # the scene chooses the class, as the system does for a pathlib.Path
            cls = PairedCapture if scene.photograph else FusedCapture
        return super().__new__(cls)

    def __init__(
        self, scene: Scene, reference: int | None = None, without: Iterable[int] = ()
    ) -> None:
        if not scene.trusted:
            checks.require_same_shape(scene)
        self.scene, self.name = scene, scene.name
        self.reference, self.without = reference, frozenset(without)

    @cached_property
    def stack(self) -> Stack:
        """The slices as they were captured, or as the scene's views refocus."""
        if not self.scene.views:
            return self.scene.stack
        if not self.scene.trusted:
            checks.require_light_field(self.scene.views)
        return refocus(self.scene.views)

    @property
    def fused(self) -> "FusedCapture":
        """The same slices with their fusion for an image, even if the scene has an image."""
        raise NotImplementedError

    @property
    def size(self) -> Size:
        """The image's width and height, from the headers alone."""
        return self._header.size

    @property
    def channels(self) -> int:
        """How many the image has, from the headers alone."""
        return self._header.channels

    @property
    def metadata(self) -> Metadata:
        """The colour profile, EXIF and scale that results of the image keep."""
        return self._header.metadata

    @property
    def image(self) -> Pixels:
        """The all-in-focus image (H, W, C), or (H, W) if grey, with the counts that files have."""
        values = self._raster.values
        return values[..., 0] if values.shape[2] == 1 else values

    @property
    def alpha(self) -> Pixels | None:
        """The image's own opacity (H, W), in its type's range; None if it is opaque."""
        return self._raster.alpha

    @cached_property
    def gain(self) -> float:
        """What lifts the image's counts to their type's range."""
        return find_gain([self.image]) if self.image.dtype == np.uint16 else 1

    @cached_property
    def shown(self) -> Pixels:
        """The image as networks and previews see it: RGB (H, W, 3) over its type's whole range."""
        return self._raster.show(self.gain)

    @cached_property
    def shown_small(self) -> Pixels:
        """`shown`, with no side over 1024 pixels."""
        return resize_by_area(self.shown, fit_size(self.size, SMALL_SIDE))

    @cached_property
    def shown_stack(self) -> Stack:
        """The usable slices, as `show_slice` gives them."""
        return list(map(self.show_slice, self.usable))

    @cached_property
    def depth(self) -> Floats | None:
        """float32 (H, W): where in the stack each place is sharp, in slices. None without one."""
        return self._merged.meter.finish(self.shown) if self.stack else None

    @property
    def usable(self) -> list[int]:
        """The indices of all slices but the black, the blown out and those to do without."""
        return self._leave_out(self._alignment.usable)

    @property
    def moves(self) -> bool:
        """Whether the slices have to be resampled to share the image's frame."""
        return bool(self.stack) and not self.scene.in_frame and self._alignment.motions is not None

    def align_slice(self, index: int, small: bool = False) -> Raster:
        """The slice of that index in the image's frame, at its own size or as a `small` copy."""
        raster = self._slices.read_small(index) if small else self._slices.read_full(index)
        return self._alignment.warp(index, raster) if self.moves else raster

    def show_slice(self, index: int) -> Picture:
        """The slice of that index, aligned, as networks and previews see it."""

        def decode(at_least: int | None) -> Raster:
            return Raster(self.align_slice(index, self._slices.small_suffices(at_least)).values)

        deep = self._slices.dtype == np.uint16
        return replace(self.stack[index], decode=decode, deep=deep, gain=self._slices.measure_gain)

    def find_slice(self, depth: float) -> int:
        """The index of the usable slice that is nearest to a `depth`, in slices."""
        return min(self.usable, key=lambda index: abs(index - depth))

    def slice_sharp_at(self, x: float, y: float) -> int:
        """Find the slice in which a place is sharp.

        Parameters
        ----------
        x, y : float
            In pixels of the image.

        Returns
        -------
        int
            The slice's index, from 0.

        Raises
        ------
        SanetError
            If the scene has no stack, or the place lies outside the image.

        Examples
        --------
        >>> sanet.open_capture("sweep/").slice_sharp_at(64, 48)
        0
        """
        width, height = self.size
        if self.depth is None or not (0 <= x < width and 0 <= y < height):
            raise SanetError(
                f"{self.name}: has no depth at {x:g},{y:g}", "choose a place in a stack"
            )
        return self.find_slice(self.depth[int(y), int(x)])

    @property
    def _header(self) -> Picture:
        """A picture that has the image's size, channels and metadata."""
        raise NotImplementedError

    @property
    def _raster(self) -> Raster:
        raise NotImplementedError

    @property
    def _slices(self) -> SliceCache:
        raise NotImplementedError

    @property
    def _alignment(self) -> Alignment:
        raise NotImplementedError

    @property
    def _merged(self) -> Merged:
        raise NotImplementedError

    def _align(self, settings: AlignmentSettings, image: Picture | None) -> Alignment:
        """To the reference slice; or else to the `image`; or else to the middle slice."""
        last = len(self.stack) - 1
        if self.reference is not None and not 0 <= self.reference <= last:
            raise SanetError(f"{self.name}: has no slice {self.reference}", f"choose 0 to {last}")
        frame = image if self.reference is None else self.reference
        trusted = self.scene.trusted or bool(self.scene.views)
        return Alignment(self._slices, settings, frame, self.scene.in_frame, trusted)

    def _leave_out(self, indices: Iterable[int]) -> list[int]:
        if unknown := self.without - set(range(len(self.stack))):
            raise SanetError(
                f"{self.name}: has no slice {min(unknown)} to leave out", "count from 0"
            )
        wanted = [index for index in indices if index not in self.without]
        if self.stack and not wanted:
            raise SanetError(f"{self.name}: has no slice left", "keep at least one")
        return wanted


class PairedCapture(Capture):
    """Its image came with the scene. Any slices only tell depth, for which small copies do."""

    @cached_property
    def fused(self) -> "FusedCapture":
        if not (self.scene.stack or self.scene.views):
            raise SanetError(f"{self.name}: is one photograph", "give a focal stack")
        fused = FusedCapture(self.scene, self.reference, self.without)
        fused.stack = self.stack  # views are refocused once
        return fused

    @property
    def usable(self) -> list[int]:
        # Slices that need no aligning are not decoded just to look for failed ones.
        if self.scene.in_frame or not self.stack:
            return self._leave_out(range(len(self.stack)))
        return super().usable

    @cached_property
    def _header(self) -> Picture:
        assert self.scene.photograph
        return self.scene.photograph

    @cached_property
    def _raster(self) -> Raster:
        return self._header.decode(None)

    @cached_property
    def _slices(self) -> SliceCache:
        size = self.stack[0].size
        # A network squeezes slices to a square, so it is their shorter side that must suffice.
        longest = round(DEPTH_SIDE * min(2, max(size) / min(size)))
        return SliceCache(self.stack, fit_size(size, longest), whole=False)

    @cached_property
    def _alignment(self) -> Alignment:
        return self._align(FOR_DEPTH, Picture.of(self.shown))

    @cached_property
    def _merged(self) -> Merged:
        return merge_slices(self._alignment, self._leave_out(self._alignment.usable), small=True)


class FusedCapture(Capture):
    """A capture whose image is the fusion of its slices, as `Capture.fused` gives it.

    Examples
    --------
    >>> sanet.open_capture("sweep/").fused.common_box
    (0, 0, 128, 96)
    """

    @property
    def fused(self) -> "FusedCapture":
        return self

    @property
    def sharpest(self) -> Pixels:
        """uint16 (H, W): the depth, to the nearest slice."""
        assert self.depth is not None
        return np.rint(self.depth).astype(np.uint16)

    @cached_property
    def common_box(self) -> Box:
        """What every slice covers: left, top, right, bottom."""
        covered = self._merged.covered
        return (0, 0, *self.size) if covered is None else find_inner_box(covered)

    @cached_property
    def _header(self) -> Picture:
        return replace(self.scene.middle, size=self.stack[0].size)

    @cached_property
    def _raster(self) -> Raster:
        return self._merged.raster

    @cached_property
    def _slices(self) -> SliceCache:
        return SliceCache(self.stack, fit_size(self.size, FOR_FUSING.side), whole=True)

    @cached_property
    def _alignment(self) -> Alignment:
        return self._align(FOR_FUSING, self.scene.image)

    @cached_property
    def _merged(self) -> Merged:
        return merge_slices(self._alignment, self.usable, small=False)
