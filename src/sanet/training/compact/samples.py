"""Samples from the cache: tokens for the draft, and with them sweeps for the whole head."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from sanet.defaults import SLICES
from sanet.io.picture import Floats, Pixels, spread_indices
from sanet.models.preprocess import normalise
from sanet.training.augment import jitter_colours
from sanet.training.compact.cache import Cached
from sanet.training.compact.corruption import Tokens, corrupt_features
from sanet.training.recipe import Recipe
from sanet.training.task import Key, Sample, Samples, to_target

CROPPED_SHARE = 0.8
"""Of a stage's epochs. The last ones see whole variations."""
WITHHELD, WITHHELD_AFTER_DRAFT = 0.35, 0.15
"""The share of samples that come without their stack."""
UNLABELLED, AS_DRAFTED = -1, -2
"""In a mask: the scene has none; and the draft stands in for it here."""


class CachedSamples(Samples):
    def __init__(self, cache: Sequence[Cached], recipe: Recipe, epochs: range = range(0)) -> None:
        """For training in those `epochs`; or without any, for validation."""
        super().__init__(len(cache), recipe, training=bool(epochs))
        self.cache, self.epochs = cache, epochs

    def crop(self, planes: list[Pixels], epoch: int, random: Generator) -> list[Pixels]:
        """One crop for maps at any stride, of which the first has a cell for each token.

        There is no flip: each token would still tell of its patch as it was.
        """
        cells = len(planes[0])
        early = self.epochs.index(epoch) + 1 <= CROPPED_SHARE * len(self.epochs)
        kept = 2 * round(0.4 * cells) if early else cells
        top, left = random.integers(cells - kept + 1, size=2)

        def crop_plane(plane: Pixels) -> Pixels:
            cell = len(plane) // cells
            return plane[top * cell : (top + kept) * cell, left * cell : (left + kept) * cell]

        return list(map(crop_plane, planes))


class DraftSamples(CachedSamples):
    def __getitem__(self, key: Key) -> Sample:
        epoch, index = key
        cached = self.cache[index]
        levels, steps = cached.read_tokens()
        mask = cached.read_picture("mask")
        if self.augment:
            levels, mask = self.crop([levels, mask], epoch, self.make_random(key))
        # The draft reads tokens alone. Only validation's pictures show the image.
        image = np.zeros((1, 1, 3), np.uint8) if self.epochs else cached.read_picture("image")
        return Sample((normalise(image), levels, steps), to_target(mask, len(mask) // 4), index)


class HeadSamples(CachedSamples):
    def __init__(
        self,
        cache: Sequence[Cached],
        recipe: Recipe,
        epochs: range = range(0),
        after_draft: bool = False,
        with_stacks: bool = True,
    ) -> None:
        super().__init__(cache, recipe, epochs)
        self.after_draft, self.with_stacks = after_draft, with_stacks

    def __getitem__(self, key: Key) -> Sample:
        epoch, index = key
        cached, random = self.cache[index], self.make_random(key)
        image, mask = cached.read_picture("image"), cached.read_picture("mask")
        levels, steps = cached.read_tokens()
        sharpness = self._read_sharpness(cached, 4 * len(levels), random)
        unsettled = np.zeros(levels.shape[:2], bool)
        if self.augment and self.after_draft and cached.planned.labelled:
            tokens = Tokens(levels, steps, unsettled)
            levels, steps, unsettled = corrupt_features(tokens, mask, sharpness, random)
        if self.augment:
            planes = [levels, unsettled, image, mask, sharpness.transpose(1, 2, 0)]
            levels, unsettled, image, mask, sharpness = self.crop(planes, epoch, random)
            image, sharpness = jitter_colours(image, random), sharpness.transpose(2, 0, 1)
        target = to_target(mask, len(mask) // 2)
        cell = target.shape[-1] // len(unsettled)
        target[0, unsettled.repeat(cell, 0).repeat(cell, 1)] = AS_DRAFTED
        if not cached.planned.labelled:
            target[:] = UNLABELLED
        inputs = normalise(image), levels, steps, sharpness.astype(np.float32, "C")
        return Sample(inputs, target, index)

    def _read_sharpness(self, cached: Cached, side: int, random: Generator) -> Floats:
        withheld = WITHHELD_AFTER_DRAFT if self.after_draft else WITHHELD
        if not self.with_stacks or (self.augment and random.random() < withheld):
            return np.zeros((SLICES, side, side), np.float32)
        sharpness = cached.read_sharpness()
        return _vary_sweep(sharpness, random) if self.augment else sharpness


def _vary_sweep(sharpness: Floats, random: Generator) -> Floats:
    """The sweep, perhaps shorter, reversed, weaker or stronger."""
    slices = len(sharpness)
    if random.random() < 0.4:
        first, last = int(random.integers(3)), slices - int(random.integers(3))
        kept = first + np.array(spread_indices(last - first, int(random.integers(2, 10))))
        sharpness = sharpness[kept[spread_indices(len(kept), slices)]]
        mean = sharpness.mean(axis=0)
        sharpness = (sharpness - mean) / (1 + mean + 1e-3)
    return sharpness[:: random.choice([1, -1])] * random.uniform(0.7, 1.6)
