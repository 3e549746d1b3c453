"""A staged scene as a camera would sweep it."""

import io
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from sanet.defaults import SLICES
from sanet.io.picture import Floats, Pixels, from_unit
from sanet.simulation.layers import pick_log, take_detail, to_three
from sanet.simulation.lens import Surface, render


def simulate_sweep(
    image: Pixels,
    surfaces: Sequence[Surface],
    random: Generator,
    slices: int = SLICES,
    clear: bool = False,
) -> list[Pixels]:
    """uint8 slices (H, W, 3), nearest focus first, through a random lens and sensor.

    A `clear` sweep has a wide aperture and little noise, as large captures have once scaled down.
    """
    side = np.sqrt(image.shape[0] * image.shape[1])
    aperture = side * np.exp(random.uniform(*np.log((0.025, 0.08) if clear else (0.012, 0.07))))
    focus = np.linspace(random.uniform(0.85, 1.1), random.uniform(-0.1, 0.1), slices)
    noise = random.uniform(0, 0.002 if clear else 0.01) * min(1, side / 352)
    flicker = random.uniform(0, 0.04)
    shake = side * random.uniform(0, 0.002)
    if random.random() >= 0.4:
        shake = 0
    frames = [
        from_unit(_record(light, random, noise, flicker, shake))
        for light in render(image, surfaces, focus, aperture)
    ]
    quality = int(random.integers(80, 98))
    compressed = random.random() < 0.3 and not clear
    return [_compress(frame, quality) for frame in frames] if compressed else frames


def _record(light: Floats, random: Generator, noise: float, flicker: float, shake: float) -> Floats:
    height, width = light.shape[:2]
    if shake:
        shift = np.column_stack([np.eye(2), random.normal(0, shake, 2)])
        light = cv2.warpAffine(
            light, shift, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
        )
    grain = random.standard_normal((height, width), np.float32) * np.float32(noise)
    return light * np.float32(1 + random.normal(0, flicker)) + to_three(grain)


def _compress(pixels: Pixels, quality: int) -> Pixels:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def develop(light: Floats, random: Generator) -> Pixels:
    """uint8, as a camera gives it: soft or sharpened, with noise, and perhaps as JPEG."""
    light = cv2.GaussianBlur(light, (3, 3), pick_log(0.2, 0.7, random))
    if random.random() < 0.25:
        light = light + random.uniform(0, 1) * take_detail(light)
    grain = random.standard_normal(light.shape[:2], np.float32)
    pixels = from_unit(light + to_three(pick_log(0.001, 0.02, random) * grain))
    return _compress(pixels, int(random.integers(70, 98))) if random.random() < 0.5 else pixels
