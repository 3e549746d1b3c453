"""The paper's augmentation."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageEnhance, ImageOps

from sanet.io.picture import Picture, Pixels, Raster, Size, to_uint8

MOST_CROPPED = 30
MOST_DEGREES = 15
SPECKLED_SHARE = 0.0015
ENHANCEMENTS = (
    (ImageEnhance.Brightness, 0.5, 1.5),
    (ImageEnhance.Contrast, 0.5, 1.5),
    (ImageEnhance.Color, 0, 2),
    (ImageEnhance.Sharpness, 0, 3),
)


@dataclass(frozen=True)
class Geometry:
    """One flip, centred crop and rotation for an image, its slices and its mask, at any size."""

    flip: bool
    margins: tuple[float, float]
    """The share of the width, and of the height, cut from each side."""
    degrees: float

    @classmethod
    def draw(cls, size: Size, random: Generator) -> "Geometry":
        across, down = (
            random.integers(min(MOST_CROPPED, side // 2) + 1) / side / 2 for side in size
        )
        degrees = random.uniform(-MOST_DEGREES, MOST_DEGREES) if random.random() < 0.2 else 0
        return cls(random.random() < 0.5, (across, down), degrees)

    def apply(self, pixels: Pixels) -> Pixels:
        image = Image.fromarray(to_uint8(pixels))
        width, height = image.size
        left, top = round(self.margins[0] * width), round(self.margins[1] * height)
        image = image.crop((left, top, width - left, height - top))
        image = ImageOps.mirror(image) if self.flip else image
        return np.asarray(image.rotate(self.degrees, Image.Resampling.BICUBIC))

    def apply_lazily(self, picture: Picture) -> Picture:
        return Picture(
            picture.label, picture.size, lambda side: Raster(self.apply(picture.read(side)))
        )


def jitter_colours(pixels: Pixels, random: Generator) -> Pixels:
    image = Image.fromarray(pixels)
    for enhance, least, most in ENHANCEMENTS:
        image = enhance(image).enhance(random.uniform(least, most))
    return np.asarray(image)


def speckle(mask: Pixels, random: Generator) -> Pixels:
    noisy = mask.copy()
    places = random.integers(mask.size, size=int(SPECKLED_SHARE * mask.size))
    noisy.flat[places] = 255 * random.integers(2, size=len(places))
    return noisy
