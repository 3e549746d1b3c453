"""Samples from the cache, for the head of a network whose backbone is frozen."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from sanet.io.picture import Floats, Pixels, evenly
from sanet.models.preprocess import normalised
from sanet.nn.layers import channels_last
from sanet.nn.loss import regret
from sanet.training.augment import recoloured
from sanet.training.cache import Cached
from sanet.training.doubts import Tokens, doubted
from sanet.training.recipe import Recipe
from sanet.training.samples import Sample, Samples, target
from sanet.training.stages import Stage

ABSENT_SHARES = {"whole": 0.35, "stack": 0.15}
CROPPED_SHARE = 0.8
UNLABELLED, AS_DRAFTED = -1, -2
SURE = 2.2
"""A logit of nine chances in ten."""


class CachedSamples(Samples):
    def __init__(
        self,
        cache: Sequence[Cached],
        recipe: Recipe,
        stage: Stage,
        training: bool,
        with_stacks: bool = True,
    ) -> None:
        self.drafting = stage.part == "photograph"
        self.cache = [each for each in cache if each.planned.labelled or not self.drafting]
        super().__init__(len(self.cache), recipe, training)
        self.stage, self.with_stacks = stage, with_stacks and not self.drafting

    def __getitem__(self, key: tuple[int, int]) -> Sample:
        cached, random, inputs = self.cache[key[1]], self.random(key), self.recipe.model.inputs
        (levels, steps), mask = cached.tokens(), cached.picture("mask")
        unused = self.drafting and self.augment
        image = np.zeros((*levels.shape[:2], 3), np.uint8) if unused else cached.picture("image")
        side = len(levels) * (1 if self.drafting else 4)
        sharpness = np.zeros((inputs.slices, side, side), np.float32)
        if self.with_stacks and not self.augment:
            sharpness = cached.sharpness()
        elif self.with_stacks and random.random() >= ABSENT_SHARES[self.stage.part]:
            sharpness = _varied(cached.sharpness(), random)
        tokens = Tokens(levels, steps, np.zeros(levels.shape[:2], bool))
        if self.augment and self.stage.part == "stack" and cached.planned.labelled:
            tokens = doubted(tokens, mask, sharpness, random)
        levels, steps, unsettled = tokens
        if self.augment:
            planes = [image, mask, levels, unsettled, sharpness.transpose(1, 2, 0)]
            image, mask, levels, unsettled, sharpness = self._cropped(planes, key[0], random)
            sharpness = sharpness.transpose(2, 0, 1)
            image = image if unused else recoloured(image, random)
        truth = target(mask, len(mask) // (4 if self.drafting else 2))
        cell = truth.shape[-1] // len(unsettled)
        truth[0, unsettled.repeat(cell, 0).repeat(cell, 1)] = AS_DRAFTED
        if not cached.planned.labelled:
            truth[:] = UNLABELLED
        arrays = normalised(image), levels, steps, sharpness.astype(np.float32, "C")
        return Sample(arrays, truth, key[1])

    def outputs(self, network: Any, inputs: list[Tensor]) -> tuple[Tensor, ...]:
        image, levels, steps, sharpness = inputs
        device = image.device.type
        dtype = (
            torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else steps.dtype
        )
        tokens = levels.to(dtype).mul_(steps[:, None, None].to(dtype)).permute(0, 3, 1, 2)
        if self.drafting:
            return tuple(reversed(network.head.drafted(tokens)[1]))
        return network.head(channels_last(image), tokens, channels_last(sharpness))

    def loss(self, outputs: tuple[Tensor, ...], mask: Tensor) -> Tensor:
        if self.drafting or not self.recipe.model.photograph_first:
            return self.criterion(outputs, mask)
        result = outputs[0].float()
        draft = functional.interpolate(outputs[-1].detach().float(), None, 2, "bilinear")
        # A scene without a mask is labelled by the draft where that is sure, and is free elsewhere.
        own = torch.where(draft.abs() > SURE, draft > 0, result.detach().sigmoid())
        mask = torch.where(
            mask == UNLABELLED, own, torch.where(mask == AS_DRAFTED, draft > 0, mask)
        )
        trained = [logits for logits in outputs if logits.requires_grad]
        return self.criterion(trained, mask) + regret(result, draft, mask)

    def _cropped(self, planes: list[Pixels], epoch: int, random: Generator) -> list[Pixels]:
        """One crop for maps at any stride. A stage's last epochs see whole variations.

        There is no flip: each token would still tell of its patch as it was.
        """
        cells, epochs = self.recipe.model.input_size // 16, self.stage.epochs
        early = epochs.index(epoch) + 1 <= CROPPED_SHARE * len(epochs)
        kept = 2 * round(0.4 * cells) if early else cells
        top, left = random.integers(cells - kept + 1, size=2)

        def crop(plane: Pixels) -> Pixels:
            cell = len(plane) // cells
            return plane[top * cell : (top + kept) * cell, left * cell : (left + kept) * cell]

        return [crop(plane) for plane in planes]


def _varied(sharpness: Floats, random: Generator) -> Floats:
    """The sweep, perhaps shorter, reversed, weaker or stronger."""
    slices = len(sharpness)
    if random.random() < 0.4:
        first, last = int(random.integers(3)), slices - int(random.integers(3))
        kept = first + np.array(evenly(last - first, int(random.integers(2, 10))))
        sharpness = sharpness[kept[evenly(len(kept), slices)]]
        mean = sharpness.mean(axis=0)
        sharpness = (sharpness - mean) / (1 + mean + 1e-3)
    return sharpness[:: random.choice([1, -1])] * random.uniform(0.7, 1.6)
