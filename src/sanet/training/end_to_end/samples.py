"""Whole scenes from their files."""

from collections.abc import Sequence

from numpy.random import Generator

from sanet.capture.capture import Capture
from sanet.datasets import Entry
from sanet.io.images import resize
from sanet.io.masks import read_soft_mask
from sanet.io.picture import Floats, Picture, Pixels, Stack, to_uint8, to_unit
from sanet.models.preprocess import prepare
from sanet.nn.config import NetworkConfig
from sanet.simulation.camera import simulate_sweep
from sanet.simulation.staging import stage_scene
from sanet.training.augment import Geometry, jitter_colours, speckle
from sanet.training.recipe import Recipe
from sanet.training.task import Key, Sample, Samples, to_target


class SceneSamples(Samples):
    def __init__(self, entries: Sequence[Entry], recipe: Recipe, training: bool) -> None:
        super().__init__(len(entries), recipe, training)
        self.entries, self.model = entries, recipe.model

    def __getitem__(self, key: Key) -> Sample:
        entry, random = self.entries[key[1]], self.make_random(key)
        image, stack, mask = read_scene(entry, self.model, random, self.augment, simulate=True)
        return Sample((image, stack), mask, key[1])


def read_scene(
    entry: Entry, model: NetworkConfig, random: Generator, augment: bool, simulate: bool
) -> tuple[Floats, Floats, Floats]:
    """The image, the stack and the mask, as that `model` trains on them."""
    assert entry.mask
    capture, inputs = Capture(entry.scene()), model.inputs
    image, mask = to_uint8(capture.shown), read_soft_mask(entry.mask)
    stack = capture.shown_stack if model.reads_stack else ()
    if simulate and model.reads_stack and not stack:
        stack = _simulate_stack(image, mask, inputs.stack_size, random)
    if augment:
        geometry = Geometry.draw(capture.size, random)
        image = jitter_colours(geometry.apply(image), random)
        mask = speckle(geometry.apply(mask), random)
        stack = [geometry.apply_lazily(picture) for picture in stack]
    return *prepare(image, stack, inputs), to_target(mask, inputs.image_size)


def _simulate_stack(image: Pixels, mask: Pixels, side: int, random: Generator) -> Stack:
    surfaces = stage_scene(to_unit(resize(mask, (side, side))), random)
    return list(map(Picture.of, simulate_sweep(resize(image, (side, side)), surfaces, random)))
