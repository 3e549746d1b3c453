"""A scene at two scales, as the matting network meets it: whole and small, and then in part."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from sanet.capture.capture import Capture
from sanet.datasets import Entry
from sanet.io.images import resize
from sanet.io.masks import read_soft_mask
from sanet.io.picture import Floats, Pixels, from_unit, to_uint8, to_unit
from sanet.models.matting import reopen
from sanet.models.preprocess import normalise
from sanet.simulation import composites
from sanet.simulation.camera import develop
from sanet.simulation.layers import pick_log, take_detail
from sanet.training.matte.priors import spoil_map
from sanet.training.matte.strokes import lose_surroundings, paint_stroke
from sanet.training.recipe import Recipe
from sanet.training.task import Key, Sample, Samples

IMAGE, STROKE, PRIOR = np.s_[0:3, 3:4, 4:5]
"""The planes of a sample. Only the whole scene has a prior."""
REAL_SHARE = 0.17
"""Of photographs as they are, whose edges have none of the signs that give a composite away."""
EDGE_WEIGHT = 6
"""Thin parts and narrow gaps hold few pixels."""
STROKE_WEIGHT = 2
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
        image, alpha, body, trust = self._draw_scene(self.entries[key[1]], random)
        stroke = paint_stroke(alpha, body, random)
        lost = lose_surroundings(stroke, random)
        # Only the stroke can bring back what is lost, so only there must the network do so.
        trust = trust * np.where(stroke > 0, STROKE_WEIGHT, 1 - lost).astype(np.float32)
        planes = np.dstack([image, stroke])
        whole, small, small_body, small_trust = map(_halve, (planes, alpha, body, trust))
        prior = reopen(spoil_map(small, small_body, random) * (1 - _halve(lost)), _halve(stroke))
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
        """RGB (2S, 2S, 3), the opacity, that without fine parts, and how far it is true."""
        others = [self.entries[index] for index in random.integers(len(self.entries), size=3)]
        # Few photographs have thin parts and gaps, and they teach the most.
        if random.random() < 0.6:
            entry = max(entry, *others[1:], key=_measure_intricacy)
        image = _read_image(entry)
        mask = resize(_read_mask(entry), image.shape[1::-1])
        is_real = random.random() < REAL_SHARE
        scale = pick_log(0.7, 1.8 if is_real else 3, random)
        colour, alpha = composites.frame_subject(image, mask, 2 * self.side, scale, random)
        if is_real:
            colour = (colour + random.uniform(0, 0.6) * take_detail(colour)).clip(0, 1)
            rim = np.ones(
                (2 * round(2.5 * scale) + 1,) * 2
            )  # a drawn mask misses the edge a little
            trust = 1 - 0.97 * cv2.morphologyEx(alpha, cv2.MORPH_GRADIENT, rim)
            return colour, alpha, alpha, trust
        scene = composites.compose(colour, alpha, scale, _read_image(others[0]), random)
        light = scene.subject.mix_light(scene.background, max(1, random.uniform(0.4, 2.2)))
        return to_unit(develop(light, random)), scene.subject.alpha, scene.body, np.ones_like(alpha)


def _read_image(entry: Entry) -> Pixels:
    return to_uint8(Capture(entry.scene()).shown)


def _read_mask(entry: Entry) -> Pixels:
    assert entry.mask
    return read_soft_mask(entry.mask)


@cache
def _measure_intricacy(entry: Entry) -> int:
    """How many pixels of its mask lie in thin parts and narrow gaps."""
    mask, window = (_read_mask(entry) > 127).astype(np.uint8), np.ones((7, 7))
    closed, opened = (
        cv2.morphologyEx(mask, way, window) for way in (cv2.MORPH_CLOSE, cv2.MORPH_OPEN)
    )
    return int(np.count_nonzero(closed != opened))


def _weigh(alpha: Floats) -> Floats:
    is_far = np.abs(cv2.blur(alpha, (21, 21)) - 0.5) > 0.499
    return (
        1 + EDGE_WEIGHT * np.abs(alpha - cv2.blur(alpha, (9, 9))) + np.float32(FAR_WEIGHT) * is_far
    )


def _halve(values: Floats) -> Floats:
    return cv2.resize(values, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
