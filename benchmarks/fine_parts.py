"""Whether a matte keeps thin parts and opens narrow gaps, and specimens on which to try that."""

import io
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from sanet.io.picture import Floats, Pixels, from_unit

FRAME = 1280, 960
NARROW = 0.012
"""As a share of the longer side."""


def measure_fine_parts(alpha: Floats, true: Floats) -> tuple[float, float]:
    """The share of thin parts that is lost, and of narrow gaps that is filled; NaN without any."""
    thin = _find_narrow(true > 0.5) & (true > 0.7)
    gaps = _find_narrow(true < 0.5) & (true < 0.3)
    lost = np.mean(alpha[thin] < 0.5) if thin.sum() > 100 else np.nan
    filled = np.mean(alpha[gaps] > 0.5) if gaps.sum() > 100 else np.nan
    return float(lost), float(filled)


def stage_specimens(specimens: Path, scenery: Path) -> Iterator[tuple[Pixels, Floats]]:
    """Each RGBA specimen with a shadow, on paper and then before a blurred photograph, as JPEG."""
    pairs = zip(sorted(specimens.glob("*.png")), sorted(scenery.iterdir()), strict=False)
    for seed, (specimen, photograph) in enumerate(pairs):
        colour, alpha = _centre(Image.open(specimen))
        shadow = cv2.GaussianBlur(np.roll(alpha, (25, 15), (0, 1)), (0, 0), 20)
        light = ((1 - alpha) * (1 - 0.25 * shadow))[..., None]
        blurred = Image.open(photograph).convert("RGB").resize(FRAME, Image.Resampling.BICUBIC)
        for ground in (_draw_paper(seed), cv2.GaussianBlur(np.float32(blurred) / 255, (0, 0), 18)):
            noise = np.random.default_rng(seed).normal(0, 1.5 / 255, colour.shape)
            picture = Image.fromarray(from_unit(colour + light * ground + noise))
            picture.save(file := io.BytesIO(), "JPEG", quality=95)
            yield np.asarray(Image.open(file)), alpha


def _find_narrow(region: Pixels) -> Pixels:
    disc = cv2.getStructuringElement(
        cv2.MORPH_ELLIPSE, (round(NARROW * max(region.shape)) | 1,) * 2
    )
    broad = cv2.morphologyEx(region.astype(np.uint8), cv2.MORPH_OPEN, disc)
    return region & ~cv2.dilate(broad, np.ones((3, 3))).astype(bool)


def _centre(specimen: Image.Image) -> tuple[Floats, Floats]:
    """Its premultiplied colour and its opacity, filling most of the frame."""
    scale = min(2.5, *(0.8 * np.divide(FRAME, specimen.size)))
    width, height = (round(side * scale) for side in specimen.size)
    scaled = (
        specimen.convert("RGBA").convert("RGBa").resize((width, height), Image.Resampling.BICUBIC)
    )
    frame = Image.new("RGBa", FRAME)
    frame.paste(scaled, ((FRAME[0] - width) // 2, (FRAME[1] - height) // 2))
    values = np.float32(frame) / 255
    return values[..., :3], values[..., 3].copy()


def _draw_paper(seed: int) -> Floats:
    random = np.random.default_rng(seed)
    tint = random.choice([0.35, 0.7, 0.93]) * random.uniform(0.85, 1, 3)
    across, down = np.meshgrid(*(np.linspace(-1, 1, side) for side in FRAME))
    return (1 + 0.05 * down - 0.1 * (across**2 + down**2))[..., None] * tint
