"""Depth from focus, finer than one slice, holding one slice at a time."""

from collections import deque

import cv2
import numpy as np

from sanet.io.images import resize_by_area
from sanet.io.picture import Floats, Pixels
from sanet.optics.edges import guided_filter
from sanet.optics.inpainting import inpaint

GRID_SIDE = 768
NOISE = 0.002
REACHES = 1.5, 6
"""The narrow one keeps edges in place; the wide one steadies faint texture."""
FAINT, CLEAR = 0.25, 0.5
"""How much a place's log energy must vary for its depth to count at all, and fully."""
AMPLE = 0.04
"""By how much the energy itself must vary too. Less is noise, unless the whole scene is faint."""
WINDOW = 7


class DepthMeter:
    """Finds the top of a parabola through each place's sharpest slice and its neighbours."""

    def __init__(self) -> None:
        self.indices: list[int] = []
        self._recent: deque[Floats] = deque(maxlen=3)

    def add(self, index: int, energies: list[Floats], coverage: Pixels | None) -> None:
        """`energies` are as `Merger.add` gives them, and `coverage` as it takes it."""
        energy = next((each for each in energies if max(each.shape) <= GRID_SIDE), energies[-1])
        energy = np.log(energy + NOISE)
        sharpness = np.mean([cv2.GaussianBlur(energy, (0, 0), each) for each in REACHES], axis=0)
        if not self.indices:
            self._most, self._least = sharpness.copy(), sharpness.copy()
            self._place = np.zeros_like(sharpness)
        elif coverage is not None:
            covered = resize_by_area(coverage, energy.shape[::-1]) == 255
            sharpness = np.where(covered, sharpness, self._least)
        position = len(self.indices)
        self.indices.append(index)
        self._recent.append(sharpness)
        if position == 1:
            self._place[sharpness > self._most] = 1
        elif position > 1:
            before, here, after = self._recent
            shift = (before - after) / (2 * np.minimum(before - 2 * here + after, -1e-4))
            # The first three slices place every peak so far; later ones, those among the last two.
            peaked = (np.maximum(here, after) >= self._most) | (position == 2)
            np.copyto(self._place, position - 1 + shift.clip(-1, 1), where=peaked)
        np.maximum(self._most, sharpness, out=self._most)
        np.minimum(self._least, sharpness, out=self._least)

    def finish(self, image: Pixels) -> Floats:
        """float32 (H, W) in slices, with the edges of the all-in-focus RGB `image`."""
        depth = np.interp(self._place, range(len(self.indices)), self.indices).astype(np.float32)
        known = np.clip((self._most - self._least - FAINT) / (CLEAR - FAINT), 0, 1)
        rise = np.exp(self._most) - np.exp(self._least)
        ample = min(AMPLE, float(np.quantile(rise, 0.9))) + 1e-9
        known *= np.clip(1.25 * rise / ample - 0.25, 0, 1) ** 2
        filled = inpaint(depth[..., None], known)[..., 0] if known.any() else depth
        depth = guided_filter(cv2.medianBlur(filled, 5), image, WINDOW)
        return depth.clip(self.indices[0], self.indices[-1], out=depth)
