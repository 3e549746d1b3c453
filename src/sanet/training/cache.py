"""What the compact network's fixed parts make of each view, computed once and kept on disk."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from sanet.datasets import Entry
from sanet.inference.preprocess import normalised, read_slices
from sanet.io.card import CompactArchitecture
from sanet.io.images import open_image
from sanet.io.masks import read_soft_mask
from sanet.io.writing import atomic
from sanet.nn.focus import relative_sharpness
from sanet.optics.refocus import with_stack
from sanet.progress import tracked
from sanet.scene import Floats, Pixels, Stack
from sanet.training import sweeps, views
from sanet.training.augment import Geometry
from sanet.training.recipe import Data
from sanet.training.views import View

VERSION = 2
"""Raise it with any change to what a view holds."""

Kind = Literal["original", "mirrored", "reframed", "held up"]


class Cached(NamedTuple):
    image: Pixels
    """(S, S, 3)"""
    mask: Pixels
    """(S, S)"""
    tokens: Floats
    """(S / 16, S / 16, C)"""
    sharpness: Floats
    """(2, T, S / 4, S / 4): the view's sweep, and one that misleads unless the view is held up."""


class ViewCache(Dataset[tuple[int, Tensor]]):
    """Each scene as it is, then the views that `data` adds. Files are named by what made them."""

    def __init__(
        self, folder: Path, entries: Sequence[Entry], architecture: CompactArchitecture, data: Data
    ) -> None:
        self.folder, self.entries, self.architecture = folder, entries, architecture
        shares: dict[Kind, float] = {
            "original": 1,
            "mirrored": data.mirrored,
            "reframed": data.reframed,
            "held up": data.held_up,
        }
        self.views = [
            (kind, number)
            for kind, share in shares.items()
            for number in range(round(share * len(entries)))
        ]
        scenes = digest([entry.fingerprint() for entry in entries])
        self.keys = [digest([VERSION, architecture.input_size, scenes, v]) for v in self.views]

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, index: int) -> tuple[int, Tensor]:
        """Make and store a view; returns its image as the backbone takes it."""
        random = np.random.default_rng(int(self.keys[index], 16))
        view, stacks = self._made(*self.views[index], random)
        image, mask = np.asarray(view.image), np.asarray(view.mask)
        sharpness = relative_sharpness(torch.from_numpy(np.stack(list(map(normalised, stacks)))))
        with atomic(self._view_path(index)) as unfinished:
            np.savez(unfinished, image=image, mask=mask, sharpness=sharpness.half().numpy())
        return index, torch.from_numpy(normalised(image))

    def fill(self, backbone: nn.Module, device: torch.device, workers: int, half: bool) -> None:
        """Compute whatever is missing, with the backbone in bfloat16 if `half`."""
        missing = [index for index in range(len(self)) if not self._tokens_path(index).exists()]
        batches = DataLoader(self, batch_size=4, sampler=missing, num_workers=workers)
        backbone.to(device).eval()
        for indices, images in tracked(batches, "Caching features", len(batches)):
            with torch.inference_mode(), torch.autocast(device.type, torch.bfloat16, half):
                batch = backbone(images.to(device)).permute(0, 2, 3, 1).float().contiguous().cpu()
            for index, tokens in zip(indices.tolist(), batch, strict=True):
                self._store(index, tokens.numpy())

    def load(self, index: int) -> Cached:
        with np.load(self._view_path(index)) as view, np.load(self._tokens_path(index)) as tokens:
            features = tokens["levels"] * tokens["steps"]
            return Cached(view["image"], view["mask"], features, view["sharpness"])

    def _store(self, index: int, tokens: Floats) -> None:
        """A byte a value keeps the cache near the size of a computer's memory."""
        steps = np.abs(tokens).max(axis=(0, 1)) / 127 + np.float32(1e-8)
        with atomic(self._tokens_path(index)) as unfinished:
            np.savez(unfinished, levels=np.rint(tokens / steps).astype(np.int8), steps=steps)

    def _made(self, kind: Kind, number: int, random: Generator) -> tuple[View, list[Pixels]]:
        inputs = self.architecture.inputs
        side = inputs.image_size

        def draw() -> View:
            return _labelled(self.entries[int(random.integers(len(self.entries)))])

        if kind == "held up":
            view = views.held_up(draw, side, random)
            return view, [sweeps.close(view, inputs, random) for _ in range(2)]
        stack: Stack = ()
        if kind == "reframed":
            view = views.reframed(draw, side, random)
        else:
            view, stack = _captured(self.entries[number], kind == "mirrored", side, random)
        own = read_slices(stack, inputs) if stack else sweeps.staged(view, inputs, random)
        return view, [own, sweeps.misleading(view, draw(), inputs, random)]

    def _view_path(self, index: int) -> Path:
        return self.folder / f"{self.keys[index]}.npz"

    def _tokens_path(self, index: int) -> Path:
        blocks = "-".join(map(str, self.architecture.blocks))
        return self.folder / f"{self.keys[index]}.blocks-{blocks}.npz"


def _captured(entry: Entry, mirrored: bool, side: int, random: Generator) -> tuple[View, Stack]:
    """A scene's square view, and its stack if it has one."""
    view = _labelled(entry)
    stack = with_stack(entry.scene()).stack if entry.stack else ()
    if mirrored:
        geometry = replace(Geometry.draw(view.image.size, random), flip=True, degrees=0)
        view = View.of(*(geometry.apply(np.asarray(part)) for part in view[:2]))
        stack = [geometry.applied_to(picture) for picture in stack]
    return view.resize(side, side), stack


def _labelled(entry: Entry) -> View:
    assert entry.mask
    return View.of(open_image(entry.image).read(), read_soft_mask(entry.mask))


def digest(parts: Sequence[object]) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
