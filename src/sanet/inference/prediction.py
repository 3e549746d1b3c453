"""A saliency map, and what follows from it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sanet.capture.capture import Capture
from sanet.inference.preview import draw_preview
from sanet.io.picture import Box, Floats, Pixels, from_unit
from sanet.optics.matting import cut_out
from sanet.optics.sharpness import sharpest_slice


@dataclass(frozen=True)
class Subject:
    box: Box
    area: float
    """Its share of the image."""


@dataclass(frozen=True, eq=False)
class Prediction:
    capture: Capture
    saliency: Floats
    """float32 (H, W) in 0..1."""

    @property
    def image(self) -> Pixels:
        """The all-in-focus image (H, W, 3), given or fused, as the network saw it."""
        return self.capture.shown

    @cached_property
    def subject(self) -> Subject | None:
        """Where the saliency is over one half; None if that is nowhere."""
        inside = self.saliency > 0.5
        area = int(np.count_nonzero(inside)) / inside.size
        if not area:
            return None
        columns, rows = (np.flatnonzero(inside.any(axis=axis)).tolist() for axis in (0, 1))
        return Subject((columns[0], rows[0], columns[-1] + 1, rows[-1] + 1), area)

    @property
    def status(self) -> str:
        return "subject" if self.subject else "no subject"

    @cached_property
    def best_slice(self) -> int | None:
        """The index of the slice in which the subject is sharpest, given a subject and a stack."""
        if not self.subject or self.capture.depth is None:
            return None
        depth = sharpest_slice(self.capture.depth, self.saliency)
        return min(self.capture.usable, key=lambda index: abs(index - depth))

    def mask(self) -> Pixels:
        """The saliency as uint8 (H, W)."""
        return from_unit(self.saliency)

    def cutout(self) -> Pixels:
        """RGBA (H, W, 4) with straight alpha and the image's own counts."""
        raster = self.capture.raster
        cutout = cut_out(raster.colour(), self.saliency)
        if raster.alpha is not None:
            np.minimum(cutout[..., 3], raster.alpha, out=cutout[..., 3])
        return cutout

    def preview(self) -> Pixels:
        """The image, some slices, the map and an overlay in one uint8 picture."""
        return draw_preview(self.image, self.capture.shown_stack, self.saliency)

    def summary(self) -> dict[str, Any]:
        """What `sanet predict --json` prints."""
        subject, best = self.subject, self.best_slice
        return {
            "scene": self.capture.name,
            "status": self.status,
            "width": self.image.shape[1],
            "height": self.image.shape[0],
            "slices": len(self.capture.stack),
            "box": list(subject.box) if subject else None,
            "area": round(subject.area, 5) if subject else 0,
            "best_slice": best,
            "best_slice_source": None if best is None else self.capture.stack[best].label,
        }
