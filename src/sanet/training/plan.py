"""Which variations a run learns from, and which scenes each is made of."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path

import numpy as np
from numpy.random import Generator

from sanet.capture.capture import Capture
from sanet.datasets import Entry
from sanet.io.masks import read_soft_mask
from sanet.io.picture import Pixels
from sanet.models.preprocess import read_slices
from sanet.models.settings import Inputs
from sanet.simulation import variations
from sanet.simulation.variations import Variation
from sanet.training.augment import Geometry
from sanet.training.recipe import Data

MAKERS = {
    "reframed": variations.reframed,
    "close_up": variations.close_up,
    "held_up": variations.held_up,
    "leafy": variations.leafy,
    "patterned": variations.patterned,
}
"""By their keys in a recipe."""
DONORS = 10


@dataclass(frozen=True)
class Planned:
    kind: str
    """original, mirrored, or one of MAKERS."""
    entries: tuple[Entry, ...]
    content: list[str]
    """Differs between any two variations of a kind that differ."""

    @property
    def labelled(self) -> bool:
        return bool(self.entries[0].mask)

    @property
    def depth(self) -> Path | None:
        """The measured depth map, if there is one in this variation's frame."""
        return self.entries[0].depth if self.kind == "original" else None

    @property
    def depth_content(self) -> str | None:
        return hashlib.sha256(self.depth.read_bytes()).hexdigest() if self.depth else None

    def variation(self, side: int, random: Generator) -> Variation:
        if self.kind in MAKERS:
            donors = cycle(map(_photograph, self.entries))
            return MAKERS[self.kind](lambda: next(donors), side, random)
        whole = _photograph(self.entries[0])
        if self.kind == "mirrored":
            geometry = self._mirror(random)
            whole = Variation.of(*(geometry.apply(np.asarray(part)) for part in whole[:2]))
        return whole.resize(side, side)

    def captured_slices(self, inputs: Inputs, random: Generator) -> Pixels | None:
        """The scene's own stack, if it has one. `random` must be as it was for `variation`."""
        if self.kind in MAKERS or not self.entries[0].stack:
            return None
        stack = Capture(self.entries[0].scene()).shown_stack
        if self.kind == "mirrored":
            stack = list(map(self._mirror(random).applied_to, stack))
        return read_slices(stack, inputs)

    def _mirror(self, random: Generator) -> Geometry:
        size = Capture(self.entries[0].scene()).size
        return replace(Geometry.draw(size, random), flip=True, degrees=0)


def plan(entries: Sequence[Entry], data: Data) -> list[Planned]:
    """Each scene as it is, then the variations that `data` adds for those that have a mask."""
    prints = {entry: entry.fingerprint() for entry in entries}
    labelled = [entry for entry in entries if entry.mask]
    planned = [Planned("original", (entry,), [prints[entry]]) for entry in entries]
    planned += [
        Planned("mirrored", (entry,), [prints[entry]]) for entry in labelled * data.mirrored
    ]
    for seed, kind in enumerate(MAKERS):
        random = np.random.default_rng(seed)
        for number in range(round(getattr(data, kind) * len(labelled))):
            donors = tuple(labelled[i] for i in random.integers(len(labelled), size=DONORS))
            planned.append(Planned(kind, donors, [str(number), *(prints[e] for e in donors)]))
    return planned


def _photograph(entry: Entry) -> Variation:
    mask = read_soft_mask(entry.mask) if entry.mask else None
    return Variation.of(Capture(entry.scene()).shown, mask)
