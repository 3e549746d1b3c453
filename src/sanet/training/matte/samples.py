"""A scene at two scales, as the matting network meets it: whole and small, and then in part."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from sanet.capture.capture import Capture
from sanet.datasets import Entry
from sanet.io.images import resize
from sanet.io.masks import read_soft_mask
from sanet.io.picture import Floats, Pixels, from_unit, to_uint8, to_unit
from sanet.models.preprocess import normalise
from sanet.simulation import composites
from sanet.simulation.camera import develop
from sanet.simulation.layers import draw_patches, pick_log, take_detail
from sanet.training.matte.priors import spoil_map
from sanet.training.recipe import Recipe
from sanet.training.task import Key, Sample, Samples

IMAGE, FOCUSED, HAS_STACK, STROKES, PRIOR = np.s_[0:3, 3:6, 6:7, 7:8, 8:9]
"""The planes of a sample. Only the whole scene has a prior."""
REAL_SHARE = 0.23
"""Of photographs as they are, whose edges have none of the signs that give a composite away."""
STACK_SHARE, STROKE_SHARE = 0.4, 0.12
EDGE_WEIGHT = 6
"""Thin parts and narrow gaps hold few pixels."""
FAR_WEIGHT = 2
"""A hole or a speck far from any edge is plain to see."""


class MatteSamples(Samples):
    """The inputs are the part's image, the part and the whole as planes, and the part's corner.

    The mask has the part's opacity and each pixel's weight, and then the whole's.
    """

    def __init__(self, entries: Sequence[Entry], recipe: Recipe, training: bool) -> None:
        super().__init__(len(entries), recipe, training)
        self.entries, self.side = entries, recipe.model.input_size

    def __getitem__(self, key: Key) -> Sample:
        random, side = self.make_random(key), self.side
        planes, alpha, body, trust = self._draw_scene(self.entries[key[1]], random)
        if random.random() < STROKE_SHARE:
            planes[..., STROKES] = _draw_stroke(alpha, body, random)[..., None]
        whole, small, small_body, small_trust = map(_halve, (planes, alpha, body, trust))
        prior = spoil_map(small, small_body, random)
        # The part lies where the prior is wrong, mostly.
        wrong = cv2.blur(np.abs(prior - small), (side // 4, side // 4)).ravel().astype(float) + 5e-3
        centre = divmod(random.choice(wrong.size, p=wrong / wrong.sum()), side)
        top, left = corner = 2 * np.clip(np.subtract(centre, side // 4), 0, side // 2)
        part = np.s_[top : top + side, left : left + side]
        targets = alpha[part], _weigh(alpha[part]) * trust[part], small, _weigh(small) * small_trust
        inputs = (
            np.moveaxis(planes[part], -1, 0),
            np.moveaxis(np.dstack([whole, prior]), -1, 0),
            corner,
        )
        return Sample(
            (normalise(from_unit(planes[part][..., IMAGE])), *inputs), np.stack(targets), key[1]
        )

    def _draw_scene(self, entry: Entry, random: Generator) -> tuple[Floats, Floats, Floats, Floats]:
        """Planes (2S, 2S, 8), the opacity, that without fine parts, and how far it is true."""
        assert entry.mask
        image = _read_image(entry)
        mask = resize(read_soft_mask(entry.mask), image.shape[1::-1])
        is_real = random.random() < REAL_SHARE
        scale = pick_log(0.55, 1.5 if is_real else 3, random)
        colour, alpha = composites.frame_subject(image, mask, 2 * self.side, scale, random)
        planes = np.zeros((*alpha.shape, 8), np.float32)
        if is_real:
            colour = (colour + random.uniform(0, 0.6) * take_detail(colour)).clip(0, 1)
            planes[..., IMAGE] = planes[..., FOCUSED] = colour
            rim = np.ones((2 * round(2 * scale) + 1,) * 2)  # a drawn mask misses the edge a little
            return planes, alpha, alpha, 1 - 0.95 * cv2.morphologyEx(alpha, cv2.MORPH_GRADIENT, rim)
        scenery = _read_image(self.entries[int(random.integers(len(self.entries)))])
        scene = composites.compose(colour, alpha, scale, scenery, random)
        pictures = [scene.subject.cover(scene.background)]
        if random.random() < STACK_SHARE:
            pictures.append(composites.focus_on_subject(scene, random))
            planes[..., HAS_STACK] = 1
        developed = develop(pictures, random)
        planes[..., IMAGE], planes[..., FOCUSED] = to_unit(developed[0]), to_unit(developed[-1])
        return planes, scene.subject.alpha, scene.body, np.ones_like(alpha)


def _read_image(entry: Entry) -> Pixels:
    return to_uint8(Capture(entry.scene()).shown)


def _draw_stroke(alpha: Floats, body: Floats, random: Generator) -> Floats:
    """As a hurried hand paints over fine parts (1), or over what lies beside the subject (-1)."""
    erases = random.random() < 0.3
    target = (cv2.blur(alpha, (15, 15)) > 0.1) & (alpha < 0.1) if erases else alpha - body > 0.5
    brush = cv2.getStructuringElement(
        cv2.MORPH_ELLIPSE, (2 * round(pick_log(3, 12, random)) + 1,) * 2
    )
    chosen = target & (draw_patches(len(alpha), random) > 0.5)
    painted = cv2.blur(cv2.dilate(chosen.astype(np.float32), brush), (9, 9)) > 0.5
    return painted * np.float32(-1 if erases else 1)


def _weigh(alpha: Floats) -> Floats:
    is_far = np.abs(cv2.blur(alpha, (21, 21)) - 0.5) > 0.499
    return (
        1 + EDGE_WEIGHT * np.abs(alpha - cv2.blur(alpha, (9, 9))) + np.float32(FAR_WEIGHT) * is_far
    )


def _halve(values: Floats) -> Floats:
    return cv2.resize(values, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
