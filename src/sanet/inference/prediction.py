"""A saliency map, and what follows from it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from sanet.capture.capture import Capture
from sanet.defaults import MARGIN
from sanet.inference import cutouts
from sanet.inference.backgrounds import BLUR, Background, cover_frame, open_background
from sanet.inference.brush import Stroke, paint
from sanet.inference.confidence import list_doubts, rate_confidence
from sanet.inference.preview import draw_preview
from sanet.inference.selection import Selection
from sanet.io.images import resize_by_area
from sanet.io.picture import Box, Floats, Picture, Pixels, Raster, from_unit, to_rgb, to_unit
from sanet.optics.sharpness import find_sharpest_slice


@dataclass(frozen=True)
class Subject:
    """Where a map is over one half.

    Attributes
    ----------
    box : (left, top, right, bottom)
        In pixels; right and bottom lie just outside.
    area : float
        Its share of the image, in 0..1.

    Examples
    --------
    >>> 0.1 < sanet.load().predict("sweep/").subject.area < 0.3
    True
    """

    box: Box
    area: float


@dataclass(frozen=True, eq=False)
class Prediction:
    """A subject, as `Model.predict` gives it. Each map is computed once, on first use.

    Examples
    --------
    >>> result = sanet.load().predict("sweep/")
    >>> result.status, result.best_slice
    ('subject', 0)
    >>> result.mask().shape, result.preview().dtype.name
    ((96, 128), 'uint8')
    """

    selection: Selection
    strokes: tuple[Stroke, ...] = ()
    small: bool = False

    @cached_property
    def small_copy(self) -> "Prediction":
        """The same at no more than 1024 pixels, which is quick at any size of image."""
        return replace(self, small=True)

    @property
    def capture(self) -> Capture:
        """The scene that it is of."""
        return self.selection.capture

    @property
    def image(self) -> Pixels:
        """The all-in-focus image (H, W, 3), given or fused, as the network saw it."""
        return self.capture.shown_small if self.small else self.capture.shown

    @cached_property
    def saliency(self) -> Floats:
        """float32 (H, W) in 0..1: the probability that a pixel is subject."""
        return self._paint(self.selection.draw_saliency(self.image))

    @cached_property
    def alpha(self) -> Floats:
        """float32 (H, W) in 0..1: the subject's opacity, which is never more than its source's."""
        return (
            self._matte
            if self._source_alpha is None
            else np.minimum(self._matte, self._source_alpha)
        )

    @cached_property
    def confidence(self) -> float:
        """0..1. It ranks maps by how likely they are to be right, and is no probability."""
        return rate_confidence(self.selection.logits)

    @cached_property
    def doubts(self) -> tuple[str, ...]:
        """What looks wrong with the cut-out: "loose fragments", "half transparent" or "empty"."""
        return list_doubts(self.alpha)

    @cached_property
    def subject(self) -> Subject | None:
        """Where the saliency is over one half; None if that is nowhere."""
        inside = self.saliency > 0.5
        box = _find_box(inside)
        return box and Subject(box, int(np.count_nonzero(inside)) / inside.size)

    @property
    def status(self) -> str:
        """Either "subject" or "no subject"."""
        return "subject" if self.subject else "no subject"

    @cached_property
    def best_slice(self) -> int | None:
        """The index of the slice in which the subject is sharpest, given a subject and a stack."""
        if not self.subject or self.capture.depth is None:
            return None
        return self.capture.find_slice(find_sharpest_slice(self.capture.depth, self.saliency))

    def mask(self) -> Pixels:
        """The saliency as uint8 (H, W)."""
        return from_unit(self.saliency)

    def cutout(
        self,
        background: Background | None = None,
        crop: bool = False,
        margin: float = MARGIN,
    ) -> Pixels:
        """Cut the subject out.

        Parameters
        ----------
        background : str, path or (red, green, blue), optional
            A colour as CSS writes it or as 8-bit sRGB, a picture's file, or "blur".
        crop : bool
            Whether to keep only the subject's box, and a margin.
        margin : float
            In percent of the box's longer side.

        Returns
        -------
        ndarray
            RGBA (H, W, 4) with straight alpha and the image's own counts; or RGB on a background.

        Raises
        ------
        SanetError
            If the background is neither a colour nor a picture.

        Examples
        --------
        >>> result = sanet.load().predict("sweep/")
        >>> result.cutout().shape, result.cutout("white")[0, 0].tolist()
        ((96, 128, 4), [255, 255, 255])
        """
        behind = None if background is None else open_background(background)
        size = self.image.shape[1], self.image.shape[0]
        box = _find_box(self.alpha > 0.1) if crop else None
        box = cutouts.add_margin(box, size, margin) if box else (0, 0, *size)
        colour = self.image if behind or self.small else to_rgb(self.capture.image)
        cutout = Raster(self._cut_out(colour)).crop(box)
        if isinstance(behind, Picture):
            return cutouts.composite(
                cutout.values, cover_frame(behind, cutout.size, self.capture.metadata)
            )
        if behind == BLUR:
            blurred = cutouts.blur_background(self.image, self.alpha, self.capture.depth)
            return cutouts.composite(cutout.values, Raster(blurred).crop(box).values)
        return cutout.values

    def preview(self) -> Pixels:
        """The image, some slices, the map and an overlay in one uint8 picture."""
        return draw_preview(self.image, self.capture.shown_stack, self.saliency)

    def summary(self) -> dict[str, Any]:
        """What `sanet predict --json` prints."""
        subject, best = self.subject, self.best_slice
        return {
            "scene": self.capture.name,
            "status": self.status,
            "confidence": round(self.confidence, 3),
            "width": self.image.shape[1],
            "height": self.image.shape[0],
            "slices": len(self.capture.stack),
            "box": list(subject.box) if subject else None,
            "area": round(subject.area, 5) if subject else 0,
            "best_slice": best,
            "best_slice_source": None if best is None else self.capture.stack[best].label,
        }

    @cached_property
    def _matte(self) -> Floats:
        return self._paint(self.selection.draw_alpha(self.image.shape[1::-1]))

    @cached_property
    def _source_alpha(self) -> Floats | None:
        source = self.capture.alpha
        return None if source is None else to_unit(resize_by_area(source, self.image.shape[1::-1]))

    def _cut_out(self, colour: Pixels) -> Pixels:
        if self._source_alpha is None:
            return cutouts.cut_out(colour, self.alpha)
        # Where the source itself is translucent, no background is mixed into its colours.
        cutout = cutouts.cut_out(colour, self._matte * (self._source_alpha > 0))
        cutout[..., 3] = from_unit(self.alpha, cutout.dtype)
        return cutout

    def _paint(self, values: Floats) -> Floats:
        if not self.strokes:
            return values
        return paint(values, self.selection.draw_patches(self.strokes, self.image))


def _find_box(region: Pixels) -> Box | None:
    columns = np.flatnonzero(region.any(axis=0)).tolist()
    rows = np.flatnonzero(region.any(axis=1)).tolist()
    return (columns[0], rows[0], columns[-1] + 1, rows[-1] + 1) if rows else None
