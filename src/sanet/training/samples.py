"""Training samples. Each is a pure function of (seed, epoch, index), so any run can be replayed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from torch import Tensor, nn
from torch.utils.data import Dataset

from sanet.capture.capture import Capture
from sanet.datasets import Entry
from sanet.io.images import resized
from sanet.io.masks import read_soft_mask
from sanet.io.picture import Floats, Picture, Pixels, Stack, to_uint8, to_unit
from sanet.models import plugins
from sanet.models.families import Family
from sanet.models.preprocess import prepare
from sanet.nn.layers import channels_last
from sanet.nn.loss import saliency_loss
from sanet.simulation.camera import sweep
from sanet.simulation.staging import stage
from sanet.training.augment import Geometry, recoloured, speckled
from sanet.training.recipe import Recipe


class Sample(NamedTuple):
    inputs: tuple[Floats, ...]
    """What `Samples.outputs` takes; the image is first."""
    mask: Floats
    """(1, H, W) in 0..1, at the size of the network's result."""
    number: int


class Samples(Dataset[Sample]):
    """Indexed by (epoch, index)."""

    def __init__(self, count: int, recipe: Recipe, training: bool) -> None:
        self.count, self.recipe = count, recipe
        self.augment = training and recipe.data.augment
        own = recipe.loss != "hybrid"
        self.criterion = plugins.required("loss", recipe.loss) if own else saliency_loss

    def __len__(self) -> int:
        return self.count

    def random(self, key: tuple[int, int]) -> Generator:
        epoch, index = key
        return np.random.default_rng([self.recipe.seed, epoch, index] if self.augment else [index])

    def outputs(self, network: nn.Module, inputs: list[Tensor]) -> tuple[Tensor, ...]:
        """The logits for a batch of these samples; the result is first."""
        return network(*map(channels_last, inputs))

    def loss(self, outputs: tuple[Tensor, ...], mask: Tensor) -> Tensor:
        return self.criterion(outputs, mask)


class SceneSamples(Samples):
    """Whole scenes from their files, for a network that is trained end to end."""

    def __init__(self, entries: Sequence[Entry], recipe: Recipe, training: bool) -> None:
        super().__init__(len(entries), recipe, training)
        self.entries = entries

    def __getitem__(self, key: tuple[int, int]) -> Sample:
        entry, family = self.entries[key[1]], self.recipe.model
        image, stack, mask = scene_arrays(entry, family, self.augment, True, self.random(key))
        return Sample((image, stack), mask, key[1])


def scene_arrays(
    entry: Entry, family: Family, augment: bool, simulate: bool, random: Generator
) -> tuple[Floats, Floats, Floats]:
    """The image, the stack and the mask, as a network of the `family` trains on them."""
    assert entry.mask
    capture, inputs = Capture(entry.scene()), family.inputs
    image, mask = to_uint8(capture.shown), read_soft_mask(entry.mask)
    stack = capture.shown_stack if family.reads_stack else ()
    if simulate and family.reads_stack and not stack:
        stack = _simulated(image, mask, inputs.stack_size, random)
    if augment:
        geometry = Geometry.draw(capture.size, random)
        image = recoloured(geometry.apply(image), random)
        mask = speckled(geometry.apply(mask), random)
        stack = [geometry.applied_to(picture) for picture in stack]
    return *prepare(image, stack, inputs), target(mask, inputs.image_size)


def _simulated(image: Pixels, mask: Pixels, side: int, random: Generator) -> Stack:
    surfaces = stage(to_unit(resized(mask, (side, side))), random)
    return [Picture.of(pixels) for pixels in sweep(resized(image, (side, side)), surfaces, random)]


def target(mask: Pixels, side: int) -> Floats:
    return to_unit(resized(mask, (side, side)))[None]
