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
from sanet.models.preprocess import normalise
from sanet.nn.compact.sharpness import measure_sharpness
from sanet.progress import log, track
from sanet.simulation.variations import Variation
from sanet.training.compact import sweeps
from sanet.training.compact.encoder import Encode, Encoder
from sanet.training.compact.plan import Planned

VERSION = 3
"""Raise it with any change to what a variation or its sweep holds."""
_JPEG = [
    *(cv2.IMWRITE_JPEG_QUALITY, 95),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
]


class Cached:
    """One variation's files, named by all that made them. Each part is read on demand."""

    def __init__(self, folder: Path, planned: Planned, encoder: Encoder) -> None:
        self.planned, self.inputs = planned, encoder.model.inputs
        self.seed = digest([VERSION, planned.kind, self.inputs.image_size, planned.content])
        key = digest([self.seed, *encoder.feature_key])
        self.features = folder / f"{planned.kind}-{key}.safetensors"
        self.sweep = folder / f"sweep-{digest([key, planned.depth_content])}.safetensors"

    def is_among(self, share: float) -> bool:
        """A fixed `share` of the plain, labelled scenes, and all else."""
        plain = self.planned.kind == "original" and self.planned.labelled
        return not plain or int(self.seed, 16) % 1000 < 1000 * share

    def read_picture(self, name: str) -> Pixels:
        """The "image" (S, S, 3), or the "mask" or "near" (S, S)."""
        pixels = cv2.imdecode(_read(self.features, name), cv2.IMREAD_UNCHANGED)
        assert pixels is not None
        return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)

    def read_tokens(self) -> tuple[Pixels, Floats]:
        """int8 levels (S / 16, S / 16, C), and the step (C,) by which to multiply them."""
        return _read(self.features, "levels"), _read(self.features, "steps")

    def read_sharpness(self) -> Floats:
        """(T, S / 4, S / 4)"""
        return _read(self.sweep, "sharpness").astype(np.float32)

    def store_features(self, encode: Encode) -> None:
        made = self.planned.make_variation(self.inputs.image_size, self._make_random())
        image, mask, near = map(np.asarray, made)
        tokens = np.ascontiguousarray(encode(normalise(image)).transpose(1, 2, 0))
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
        slices = self.planned.read_captured_slices(self.inputs, self._make_random())
        if slices is None:
            pictures = Variation(
                *(Image.fromarray(self.read_picture(n)) for n in Variation._fields)
            )
            slices = sweeps.simulate_slices(
                pictures, self.read_tokens(), self.planned.depth, self.inputs, self._make_random()
            )
        sharpness = measure_sharpness(torch.from_numpy(normalise(slices))[None])[0]
        _write(self.sweep, sharpness=sharpness.half().numpy())

    def _make_random(self) -> Generator:
        return np.random.default_rng(int(self.seed, 16))


def fill_features(cache: Sequence[Cached], encoder: Encoder) -> None:
    """Compute whatever is missing."""
    if missing := [each for each in cache if not each.features.exists()]:
        encode = encoder.encode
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
        list(track(pool.map(make, missing), f"Caching {what}", len(missing)))
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)


def _read(path: Path, name: str) -> Any:
    with safe_open(path, "np") as file:
        return file.get_tensor(name)


def _write(path: Path, **arrays: Any) -> None:
    write_bytes(path, save(arrays))
