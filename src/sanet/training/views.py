"""New framings of labelled photographs.

Subjects in saliency data sets are large and central. In real sweeps they are often small,
off-centre, cut by the frame, or missing; these views make up the difference.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

from sanet.io.images import resized
from sanet.optics.simulate import Staging
from sanet.scene import Pixels

Box = tuple[int, int, int, int]


class View(NamedTuple):
    image: Image.Image
    mask: Image.Image
    staging: Staging | None = None
    """Where a simulated stack must put the subject; None leaves it to chance."""

    @classmethod
    def of(cls, image: Pixels, mask: Pixels) -> "View":
        size = image.shape[1], image.shape[0]
        return cls(Image.fromarray(resized(image, size)), Image.fromarray(resized(mask, size)))

    def crop(self, box: Box | None) -> "View":
        return View(self.image.crop(box), self.mask.crop(box))

    def resize(self, width: int, height: int) -> "View":
        image, mask = (part.resize((width, height), Image.Resampling.BILINEAR) for part in self[:2])
        return View(image, mask, self.staging)


def reframed(draw: Callable[[], View], side: int, random: Generator) -> View:
    """A square view made from the photographs that `draw` supplies."""
    make = (_pasted, _shifted, _empty)[random.choice(3, p=[0.47, 0.35, 0.18])]
    return _varied(make(draw, side, random), random)


def held_up(draw: Callable[[], View], side: int, random: Generator) -> View:
    """A view whose subject only its stack can tell: the thing that is held before the scene.

    The scene keeps its own subject and may gain another, both far away. The thing itself may be a
    mere patch of scenery, as a leaf or an arm is to a network that has learnt from photographs.
    """
    scene = max((draw().resize(side, side) for _ in range(3)), key=_detail)
    scene = View(scene.image, Image.new("L", scene.mask.size))
    if random.random() < 0.6:
        _paste(scene, _thing(draw, side * random.uniform(0.15, 0.6), random), 0, random)
    _paste(scene, _thing(draw, side * random.uniform(0.3, 0.99), random), 255, random)
    return _varied(scene, random)


def _thing(draw: Callable[[], View], length: float, random: Generator) -> View:
    thing = _subject(draw(), length)
    if random.random() < 0.5:
        return thing
    scenery = max((_scenery(draw, random, 0.35, 0.7, 2) for _ in range(3)), key=_detail)
    outline = thing.mask.rotate(90 * int(random.integers(4)), expand=True)
    return View(scenery.resize(*outline.size).image, outline)


def _varied(view: View, random: Generator) -> View:
    image, mask, staging = view
    for enhance in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        image = enhance(image).enhance(random.uniform(0.7, 1.35))
    if random.random() < 0.5:
        image, mask = ImageOps.mirror(image), ImageOps.mirror(mask)
    return View(image, mask, staging)


def _shifted(draw: Callable[[], View], side: int, random: Generator) -> View:
    """A crop that keeps much of the subject, yet pushes it to the edge."""
    view = draw()
    crops = [view.crop(_box(view, random, 0.5, 0.85)) for _ in range(6)]
    fair = [crop for crop in crops if _area(crop) >= 0.45 * _area(view)]
    return min(fair or [view], key=_area).resize(side, side)


def _pasted(draw: Callable[[], View], side: int, random: Generator) -> View:
    """One photograph's subject, pasted on another's scenery."""
    scenery = _scenery(draw, random, 0.55, 0.9).resize(side, side)
    _paste(scenery, _subject(draw(), side * random.uniform(0.2, 0.75)), 255, random)
    return View(scenery.image, scenery.mask, "apart")


def _subject(donor: View, length: float) -> View:
    subject = donor.crop(donor.mask.getbbox())
    scale = length / max(subject.mask.size)
    return subject.resize(*(max(1, round(scale * side)) for side in subject.mask.size))


def _paste(scene: View, thing: View, label: int, random: Generator) -> None:
    side, (width, height) = scene.mask.width, thing.mask.size
    left = random.uniform(-0.25 * width, side - 0.75 * width)
    from_below = random.random() < 0.55
    top = side - height * random.uniform(0.6, 1) if from_below else random.uniform(0, side - height)
    # A softened and slightly shrunk outline leaves no rim of the donor's background.
    outline = thing.mask.filter(ImageFilter.GaussianBlur(0.7)).point(lambda v: v * v // 255)
    scene.image.paste(thing.image, (round(left), round(top)), outline)
    scene.mask.paste(label, (round(left), round(top)), outline)


def _empty(draw: Callable[[], View], side: int, random: Generator) -> View:
    """Scenery alone, at times washed out to a blank frame."""
    image, mask, _ = _scenery(draw, random, 0.25, 0.5).resize(side, side)
    if random.random() < 0.15:
        return View(image.filter(ImageFilter.GaussianBlur(side)), Image.new("L", mask.size))
    return View(image, mask)


def _scenery(
    draw: Callable[[], View], random: Generator, least: float, most: float, draws: int = 10
) -> View:
    """Of many crops, the one that shows least of any subject."""
    views = [draw() for _ in range(draws)]
    crops = (view.crop(_box(view, random, least, most)) for view in views for _ in range(5))
    return min(crops, key=_area)


def _box(view: View, random: Generator, least: float, most: float) -> Box:
    size = np.array(view.mask.size)
    extent = np.ceil(size * random.uniform(least, most, 2)).astype(int)
    left, top = random.integers(size - extent + 1)
    return left, top, left + extent[0], top + extent[1]


def _detail(view: View) -> float:
    grey = np.asarray(view.resize(128, 128).image.convert("L"), np.float32)
    return float(np.median(np.abs(np.diff(grey))))


def _area(view: View) -> int:
    return int(np.count_nonzero(np.asarray(view.mask) > 128))
