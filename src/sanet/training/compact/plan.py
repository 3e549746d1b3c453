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
from sanet.io.picture import Pixels, Size
from sanet.models.preprocess import read_slices
from sanet.models.settings import Inputs
from sanet.simulation import variations
from sanet.simulation.variations import Variation
from sanet.training.augment import Geometry
from sanet.training.compact.recipe import CompactData

MAKERS = {
    "reframed": variations.reframe,
    "close_up": variations.crop_close_up,
    "held_up": variations.hold_up,
    "leafy": variations.add_plant,
    "patterned": variations.add_pattern,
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

    def make_variation(self, side: int, random: Generator) -> Variation:
        if self.kind in MAKERS:
            donors = cycle(map(_open_photograph, self.entries))
            return MAKERS[self.kind](lambda: next(donors), side, random)
        whole = _open_photograph(self.entries[0])
        if self.kind == "mirrored":
            mirror = _draw_mirror(whole.image.size, random)
            whole = Variation.of(
                mirror.apply(np.asarray(whole.image)), mirror.apply(np.asarray(whole.mask))
            )
        return whole.resize(side, side)

    def read_captured_slices(self, inputs: Inputs, random: Generator) -> Pixels | None:
        """The scene's own stack, if it has one. `random` must be as it was for `make_variation`."""
        if self.kind in MAKERS or not self.entries[0].stack:
            return None
        capture = Capture(self.entries[0].scene())
        stack = capture.shown_stack
        if self.kind == "mirrored":
            stack = list(map(_draw_mirror(capture.size, random).apply_lazily, stack))
        return read_slices(stack, inputs)


def plan_variations(entries: Sequence[Entry], data: CompactData) -> list[Planned]:
    """Each scene as it is, then the variations that `data` adds for those that have a mask."""
    prints = {entry: entry.fingerprint() for entry in entries}
    labelled = [entry for entry in entries if entry.mask]
    planned = [Planned("original", (entry,), [prints[entry]]) for entry in entries]
    if data.mirrored:
        planned += [Planned("mirrored", (entry,), [prints[entry]]) for entry in labelled]
    for seed, kind in enumerate(MAKERS):
        random = np.random.default_rng(seed)
        for number in range(round(getattr(data, kind) * len(labelled))):
            donors = tuple(labelled[i] for i in random.integers(len(labelled), size=DONORS))
            planned.append(Planned(kind, donors, [str(number), *(prints[e] for e in donors)]))
    return planned


def _draw_mirror(size: Size, random: Generator) -> Geometry:
    return replace(Geometry.draw(size, random), flip=True, degrees=0)


def _open_photograph(entry: Entry) -> Variation:
    mask = read_soft_mask(entry.mask) if entry.mask else None
    return Variation.of(Capture(entry.scene()).shown, mask)
