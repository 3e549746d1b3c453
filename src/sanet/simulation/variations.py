"""New framings of labelled photographs.

Subjects in saliency data sets are compact, central and of middling size. In real sweeps they are
often small, cut by the frame, leafy, very close, or missing; these variations make up for that.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

from sanet.io.images import resize
from sanet.io.picture import Box, Pixels, from_unit
from sanet.simulation import patterns, plants
from sanet.simulation.staging import draw_plain_shape


class Variation(NamedTuple):
    image: Image.Image
    mask: Image.Image
    near: Image.Image
    """What was put before the scene, subject or not, and so is nearest in a simulated stack."""

    @classmethod
    def of(cls, image: Pixels, mask: Pixels | None = None) -> "Variation":
        size = image.shape[1], image.shape[0]
        subject = Image.new("L", size) if mask is None else Image.fromarray(resize(mask, size))
        return cls(Image.fromarray(resize(image, size)), subject, Image.new("L", size))

    def crop(self, box: Box | None) -> "Variation":
        return Variation(*(part.crop(box) for part in self))

    def resize(self, width: int, height: int) -> "Variation":
        return Variation(
            *(part.resize((width, height), Image.Resampling.BILINEAR) for part in self)
        )


Draw = Callable[[], Variation]
"""Supplies one photograph after another. Each maker below gives a square of `side` from them."""


def reframe(draw: Draw, side: int, random: Generator) -> Variation:
    make = (_paste_subject, _shift_subject, _crop_empty)[random.choice(3, p=[0.3, 0.55, 0.15])]
    return _jitter(make(draw, side, random), random)


def crop_close_up(draw: Draw, side: int, random: Generator) -> Variation:
    """A crop of which the subject fills up to nine tenths, rim and all."""
    wanted, photographs = random.uniform(0.4, 0.9), [draw() for _ in range(2)]
    boxes = [(each, _pick_box(each, random, 0.3, 0.8)) for each in photographs for _ in range(30)]

    def measure_misfit(choice: tuple[Variation, Box]) -> float:
        part = np.asarray(choice[0].mask.crop(choice[1])) > 128
        # Of crops that fit as well, the larger is less blurred.
        return abs(part.mean() - wanted) + 20 / min(part.shape)

    photograph, box = min(boxes, key=measure_misfit)
    return _jitter(photograph.crop(box).resize(side, side), random)


def hold_up(draw: Draw, side: int, random: Generator) -> Variation:
    """A scene that keeps its subject, behind a plain thing, a thing held to the lens, or both."""
    scene, choice = draw().resize(side, side), random.random()
    if choice < 0.65:
        surface = _crop_scenery(draw, random, 0.1, 0.4, 4).resize(side, side).image
        outline = Image.fromarray(from_unit(draw_plain_shape((side, side), random)))
        _paste(scene, Variation(surface, outline, outline), (0, 0), label=0)
    if choice > 0.4:
        thing = _cut_subject(draw(), side * random.uniform(0.25, 0.65))
        _paste(scene, thing, _pick_place(scene, thing, random))
    return _jitter(scene, random)


def add_plant(draw: Draw, side: int, random: Generator) -> Variation:
    """A drawn plant before scenery."""
    scene = min(
        (_crop_scenery(draw, random, 0.4, 0.8, 4) for _ in range(2)), key=_measure_greenness
    )
    scene = Variation.of(np.asarray(scene.resize(side, side).image))
    if random.random() < 0.5:
        scene = scene._replace(image=scene.image.filter(ImageFilter.BoxBlur(3 * random.random())))
    drawn = Image.fromarray(plants.draw_plant(np.asarray(draw().image), random))
    if random.random() < 0.12:
        drawn = ImageOps.flip(drawn)
    size = round(side * random.uniform(0.6, 1.5))
    drawn = drawn.resize((size, size), Image.Resampling.BILINEAR)
    thing = Variation.of(np.asarray(drawn)[..., :3], np.asarray(drawn)[..., 3])
    left = side * random.uniform(0.3, 0.7) - size / 2
    _paste(scene, thing, (round(left), round(side - size * random.uniform(0.8, 1))))
    return _jitter(scene, random)


def add_pattern(draw: Draw, side: int, random: Generator) -> Variation:
    """A regular pattern, at times behind a subject."""
    scenery = np.asarray(_crop_scenery(draw, random, 0.25, 0.5).resize(side, side).image)
    scene = Variation.of(patterns.draw_pattern(scenery, random))
    if random.random() < 0.2:
        thing = _cut_subject(draw(), side * random.uniform(0.2, 0.75))
        _paste(scene, thing, _pick_place(scene, thing, random))
    return scene


def _jitter(variation: Variation, random: Generator) -> Variation:
    image = variation.image
    for enhance in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        image = enhance(image).enhance(random.uniform(0.7, 1.35))
    varied = variation._replace(image=image)
    # Mostly mirrored, as each photograph is also seen the way it is.
    return Variation(*map(ImageOps.mirror, varied)) if random.random() < 0.8 else varied


def _shift_subject(draw: Draw, side: int, random: Generator) -> Variation:
    """A crop that keeps much of the subject, yet pushes it to the edge."""
    whole = draw()
    crops = [whole.crop(_pick_box(whole, random, 0.55, 0.95)) for _ in range(3)]
    fair = [crop for crop in crops if _measure_area(crop) >= 0.45 * _measure_area(whole)]
    return min(fair or [whole], key=_measure_area).resize(side, side)


def _paste_subject(draw: Draw, side: int, random: Generator) -> Variation:
    """One photograph's subject, pasted on another's scenery."""
    scene = _crop_scenery(draw, random, 0.55, 0.9).resize(side, side)
    thing = _cut_subject(draw(), side * random.uniform(0.15, 0.7))
    _paste(scene, thing, _pick_place(scene, thing, random))
    return scene


def _crop_empty(draw: Draw, side: int, random: Generator) -> Variation:
    """Scenery alone, at times washed out to a blank frame."""
    scene = _crop_scenery(draw, random, 0.25, 0.5).resize(side, side)
    if random.random() < 0.15:
        return Variation.of(np.asarray(scene.image.filter(ImageFilter.GaussianBlur(side))))
    return scene


def _cut_subject(donor: Variation, length: float) -> Variation:
    subject = donor.crop(donor.mask.getbbox())
    scale = length / max(subject.mask.size)
    subject = subject.resize(*(max(1, round(scale * side)) for side in subject.mask.size))
    # A softened and slightly shrunk outline leaves no rim of the donor's background.
    outline = subject.mask.filter(ImageFilter.GaussianBlur(0.7)).point(lambda v: v * v // 255)
    return subject._replace(mask=outline)


def _pick_place(scene: Variation, thing: Variation, random: Generator) -> tuple[int, int]:
    side, (width, height) = scene.mask.width, thing.mask.size
    left = random.uniform(-0.25 * width, side - 0.75 * width)
    from_below = random.random() < 0.55
    top = side - height * random.uniform(0.6, 1) if from_below else random.uniform(0, side - height)
    return round(left), round(top)


def _paste(scene: Variation, thing: Variation, corner: tuple[int, int], label: int = 255) -> None:
    scene.image.paste(thing.image, corner, thing.mask)
    scene.mask.paste(label, corner, thing.mask)
    scene.near.paste(255, corner, thing.mask)


def _crop_scenery(
    draw: Draw, random: Generator, least: float, most: float, draws: int = 8
) -> Variation:
    """Of many crops, the one that shows least of any subject."""
    photographs = [draw() for _ in range(draws)]
    crops = (
        each.crop(_pick_box(each, random, least, most)) for each in photographs for _ in range(5)
    )
    return min(crops, key=_measure_area)


def _pick_box(whole: Variation, random: Generator, least: float, most: float) -> Box:
    size = np.array(whole.mask.size)
    shares = random.uniform(least, most) * random.uniform(0.85, 1.15, 2)
    extent = np.ceil(size * shares.clip(max=1)).astype(int)
    left, top = random.integers(size - extent + 1).tolist()
    width, height = extent.tolist()
    return left, top, left + width, top + height


def _measure_greenness(variation: Variation) -> float:
    red, green, blue = np.asarray(variation.image).mean(axis=(0, 1))
    return float(green - max(red, blue))


def _measure_area(variation: Variation) -> int:
    return int(np.count_nonzero(np.asarray(variation.mask) > 128))
