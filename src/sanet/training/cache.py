"""What a network's fixed parts make of each variation, computed once and kept on disk."""

import hashlib
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import cv2
import numpy as np
import torch
from filelock import FileLock
from numpy.random import Generator
from PIL import Image
from safetensors import safe_open
from safetensors.numpy import save

from sanet.io.picture import Floats, Pixels
from sanet.io.writing import write_bytes
from sanet.models.families import Family
from sanet.models.preprocess import normalised
from sanet.nn.focus import relative_sharpness
from sanet.progress import log, tracked
from sanet.simulation.variations import Variation
from sanet.training import sweeps
from sanet.training.encoders import Encode
from sanet.training.plan import Planned

VERSION = 3
"""Raise it with any change to what a variation or its sweep holds."""
_JPEG = [
    *(cv2.IMWRITE_JPEG_QUALITY, 95),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
]


class Cached:
    """One variation's files, named by all that made them. Each part is read on demand."""

    def __init__(self, folder: Path, planned: Planned, family: Family) -> None:
        assert family.frozen_backbone
        self.planned, self.inputs = planned, family.inputs
        self.seed = digest([VERSION, planned.kind, family.input_size, planned.content])
        key = digest([self.seed, *family.feature_key])
        self.features = folder / f"{planned.kind}-{key}.safetensors"
        self.sweep = folder / f"sweep-{digest([key, planned.depth_content])}.safetensors"

    def is_among(self, share: float) -> bool:
        """A fixed `share` of the plain, labelled scenes, and all else."""
        plain = self.planned.kind == "original" and self.planned.labelled
        return not plain or int(self.seed, 16) % 1000 < 1000 * share

    def picture(self, name: str) -> Pixels:
        """The "image" (S, S, 3), or the "mask" or "near" (S, S)."""
        pixels = cv2.imdecode(_read(self.features, name), cv2.IMREAD_UNCHANGED)
        assert pixels is not None
        return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)

    def tokens(self) -> tuple[Pixels, Floats]:
        """int8 levels (S / 16, S / 16, C), and the step (C,) by which to multiply them."""
        return _read(self.features, "levels"), _read(self.features, "steps")

    def sharpness(self) -> Floats:
        """(T, S / 4, S / 4)"""
        return _read(self.sweep, "sharpness").astype(np.float32)

    def store_features(self, encode: Encode) -> None:
        made = self.planned.variation(self.inputs.image_size, self._random())
        image, mask, near = map(np.asarray, made)
        tokens = np.ascontiguousarray(encode(normalised(image)).transpose(1, 2, 0))
        steps = np.abs(tokens).max(axis=(0, 1)) / 127 + np.float32(1e-8)
        _write(
            self.features,
            image=cv2.imencode(".jpg", image[..., ::-1], _JPEG)[1],
            mask=cv2.imencode(".png", mask)[1],
            near=cv2.imencode(".png", near)[1],
            levels=np.rint(tokens / steps).astype(np.int8),
            steps=steps,
        )

    def store_sweep(self) -> None:
        slices = self.planned.captured_slices(self.inputs, self._random())
        if slices is None:
            pictures = Variation(*(Image.fromarray(self.picture(n)) for n in Variation._fields))
            slices = sweeps.simulated(
                pictures, self.tokens(), self.planned.depth, self.inputs, self._random()
            )
        sharpness = relative_sharpness(torch.from_numpy(normalised(slices))[None])[0]
        _write(self.sweep, sharpness=sharpness.half().numpy())

    def _random(self) -> Generator:
        return np.random.default_rng(int(self.seed, 16))


def fill_features(cache: Sequence[Cached], encoder: Callable[[], Encode]) -> None:
    """Compute whatever is missing."""
    if missing := [each for each in cache if not each.features.exists()]:
        encode = encoder()
        _fill({each.features: partial(each.store_features, encode) for each in missing}, "features")


def fill_sweeps(cache: Sequence[Cached]) -> None:
    _fill({each.sweep: each.store_sweep for each in cache}, "sweeps")


def digest(parts: Sequence[object]) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def _fill(makers: dict[Path, Callable[[], None]], what: str) -> None:
    """Processes that share a cache share the work: each starts elsewhere, and locks its file."""

    def make(path: Path) -> None:
        with FileLock(path.parent / "locks" / path.stem[-2:]):
            if not path.exists():
                makers[path]()

    missing = [path for path in makers if not path.exists()]
    if missing:
        log.info("Caching the %s of %d variations", what, len(missing))
    Random(os.getpid()).shuffle(missing)
    threads = torch.get_num_threads()
    # One variation a core is faster than all cores on one, and gives the same on any machine.
    pool = ThreadPoolExecutor(min(16, os.cpu_count() or 1), "cache", torch.set_num_threads, (1,))
    try:
        list(tracked(pool.map(make, missing), f"Caching {what}", len(missing)))
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)


def _read(path: Path, name: str) -> Any:
    with safe_open(path, "np") as file:
        return file.get_tensor(name)


def _write(path: Path, **arrays: Any) -> None:
    write_bytes(path, save(arrays))
