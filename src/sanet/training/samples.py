"""Training samples. Each is a pure function of (seed, epoch, index), so any run can be replayed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from torch.utils.data import Dataset

from sanet.datasets import Entry
from sanet.inference.preprocess import normalised, prepare
from sanet.io.images import resized
from sanet.io.masks import read_soft_mask
from sanet.optics.refocus import with_stack
from sanet.optics.simulate import stage, sweep
from sanet.scene import Floats, Picture, Pixels, Stack, evenly, to_unit
from sanet.training.augment import Geometry, recoloured, speckled
from sanet.training.cache import ViewCache
from sanet.training.recipe import Recipe

STACK_SHARES = {"own": 0.4, "misleading": 0.22, "absent": 0.38}
TOKENS_HIDDEN = 0.25
"""Of held-up views, so that the stack's path learns to find a subject by itself."""
CROPPED_SHARE = 0.8


class Sample(NamedTuple):
    inputs: tuple[Floats, ...]
    """The arguments of the module that is trained; the image is first."""
    mask: Floats
    """(1, H, W) in 0..1, at the size of the network's result."""
    number: int


class Samples(Dataset[Sample]):
    """Indexed by (epoch, index)."""

    def __init__(self, count: int, recipe: Recipe, training: bool) -> None:
        self.count, self.recipe = count, recipe
        self.augment = training and recipe.data.augment

    def __len__(self) -> int:
        return self.count

    def random(self, key: tuple[int, int]) -> Generator:
        epoch, index = key
        return np.random.default_rng([self.recipe.seed, epoch, index] if self.augment else [index])


class SceneSamples(Samples):
    """Whole scenes from their files, for the paper's network."""

    def __init__(self, entries: Sequence[Entry], recipe: Recipe, training: bool) -> None:
        super().__init__(len(entries), recipe, training)
        self.entries = entries

    def __getitem__(self, key: tuple[int, int]) -> Sample:
        entry, random, inputs = self.entries[key[1]], self.random(key), self.recipe.model.inputs
        scene = with_stack(entry.scene())
        assert scene.image
        assert entry.mask
        image, mask, stack = scene.image.read(), read_soft_mask(entry.mask), scene.stack
        if not self.recipe.model.reads_stack:
            stack = ()
        elif not stack:
            stack = _simulated(image, mask, inputs.stack_size, random)
        if self.augment:
            geometry = Geometry.draw(scene.image.size, random)
            image = recoloured(geometry.apply(image), random)
            mask = speckled(geometry.apply(mask), random)
            stack = [geometry.applied_to(picture) for picture in stack]
        return Sample(prepare(image, stack, inputs), _target(mask, inputs.image_size), key[1])


class CachedSamples(Samples):
    """Cached views, for the compact network's head."""

    def __init__(
        self, cache: ViewCache, recipe: Recipe, training: bool, with_stacks: bool = True
    ) -> None:
        super().__init__(len(cache), recipe, training)
        self.cache, self.with_stacks = cache, with_stacks

    def __getitem__(self, key: tuple[int, int]) -> Sample:
        image, mask, tokens, stacks = self.cache.load(key[1])
        sharpness = stacks[0] * self.with_stacks
        if self.augment:
            random = self.random(key)
            if self.cache.views[key[1]][0] == "held up":
                sharpness = random.choice(stacks)
                tokens *= random.random() >= TOKENS_HIDDEN
            else:
                choices = [*stacks, np.zeros_like(sharpness)]
                sharpness = choices[random.choice(3, p=list(STACK_SHARES.values()))]
            sharpness = self._varied(sharpness.astype(np.float32), random).transpose(1, 2, 0)
            image, mask, tokens, sharpness = self._cropped(
                [image, mask, tokens, sharpness], key[0], random
            )
            image, sharpness = recoloured(image, random), sharpness.transpose(2, 0, 1)
        tokens, sharpness = tokens.transpose(2, 0, 1), sharpness.astype(np.float32, "C")
        return Sample((normalised(image), tokens, sharpness), _target(mask, len(mask) // 2), key[1])

    def _varied(self, sharpness: Floats, random: Generator) -> Floats:
        """The sweep, perhaps shorter, reversed, weaker or stronger."""
        slices = len(sharpness)
        if random.random() < 0.4:
            first, last = int(random.integers(3)), slices - int(random.integers(3))
            kept = first + np.array(evenly(last - first, int(random.integers(2, 10))))
            sharpness = sharpness[kept[evenly(len(kept), slices)]]
            mean = sharpness.mean(axis=0)
            sharpness = (sharpness - mean) / (1 + mean + 1e-3)
        return sharpness[:: random.choice([1, -1])] * random.uniform(0.7, 1.8)

    def _cropped(self, planes: list[Pixels], epoch: int, random: Generator) -> list[Pixels]:
        """One crop for maps at any stride. The last epochs see whole views.

        There is no flip: each token would still tell of its patch as it was.
        """
        cells = self.recipe.model.input_size // 16
        early = epoch + 1 <= CROPPED_SHARE * self.recipe.epochs
        kept = 2 * round(0.4 * cells) if early else cells
        top, left = random.integers(cells - kept + 1, size=2)

        def crop(plane: Pixels) -> Pixels:
            cell = len(plane) // cells
            return plane[top * cell : (top + kept) * cell, left * cell : (left + kept) * cell]

        return [crop(plane) for plane in planes]


def _simulated(image: Pixels, mask: Pixels, side: int, random: Generator) -> Stack:
    surfaces = stage(to_unit(resized(mask, (side, side))), random)
    return [Picture.of(pixels) for pixels in sweep(resized(image, (side, side)), surfaces, random)]


def _target(mask: Pixels, side: int) -> Floats:
    return to_unit(resized(mask, (side, side)))[None]
