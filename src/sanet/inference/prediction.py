"""A saliency map, and what follows from it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sanet.inference.capture import aligned_scene
from sanet.inference.preview import draw_preview
from sanet.optics.matting import cut_out
from sanet.optics.sharpness import sharpest_slice
from sanet.scene import Floats, Pixels, Scene, from_unit

LEAST_AREA, MOST_AREA = 0.001, 0.85
"""A pattern, such as bricks, can fill the map; no subject in 4,000 photographs is so large."""


@dataclass(frozen=True)
class Subject:
    box: tuple[int, int, int, int]
    """Left, top, right, bottom in pixels; right and bottom are just outside."""
    area: float
    """Its share of the image."""


@dataclass(frozen=True, eq=False)
class Prediction:
    scene: Scene
    image: Pixels
    """The all-in-focus image (H, W, 3), given or fused."""
    saliency: Floats
    """float32 (H, W) in 0..1."""

    @cached_property
    def subject(self) -> Subject | None:
        """Where the saliency is over one half; None if that is next to nowhere, or everywhere."""
        inside = self.saliency > 0.5
        area = int(np.count_nonzero(inside)) / inside.size
        if not LEAST_AREA <= area <= MOST_AREA:
            return None
        columns, rows = (np.flatnonzero(inside.any(axis=axis)).tolist() for axis in (0, 1))
        return Subject((columns[0], rows[0], columns[-1] + 1, rows[-1] + 1), area)

    @property
    def status(self) -> str:
        return "subject" if self.subject else "no subject"

    @cached_property
    def best_slice(self) -> int | None:
        """The index of the slice in which the subject is sharpest, given a subject and a stack."""
        if not (self.subject and self.scene.stack):
            return None
        return sharpest_slice(aligned_scene(self.scene).stack, self.saliency)

    def mask(self) -> Pixels:
        """The saliency as uint8 (H, W)."""
        return from_unit(self.saliency)

    def cutout(self) -> Pixels:
        """RGBA (H, W, 4) with straight alpha, 16-bit if the image is."""
        return cut_out(self.image, self.saliency)

    def preview(self) -> Pixels:
        """The image, some slices, the map and an overlay in one uint8 picture."""
        return draw_preview(self.image, self.scene.stack, self.saliency)

    def summary(self) -> dict[str, Any]:
        """What `sanet predict --json` prints."""
        subject, best = self.subject, self.best_slice
        return {
            "scene": self.scene.name,
            "status": self.status,
            "width": self.image.shape[1],
            "height": self.image.shape[0],
            "slices": len(self.scene.stack),
            "box": list(subject.box) if subject else None,
            "area": round(subject.area, 5) if subject else 0,
            "best_slice": best,
            "best_slice_source": None if best is None else self.scene.stack[best].label,
        }
