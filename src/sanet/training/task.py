"""What the loop needs to know of a way of training: its samples, its stages and its start."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator
from torch import Tensor, nn
from torch.utils import data

from sanet.datasets import Dataset
from sanet.io.images import resize
from sanet.io.picture import Floats, Pixels, to_unit
from sanet.models.card import Card
from sanet.nn.registry import require_part
from sanet.nn.storage import load_tensors, read_tensors
from sanet.training.machine import Machine
from sanet.training.recipe import Recipe
from sanet.training.splits import Splits, split_scenes

Key = tuple[int, int]
"""A sample's epoch and index."""
Loss = Callable[[Sequence[Tensor], Tensor], Tensor]
"""From a batch's logits, of which the result is the first, and its masks to one number."""


class Sample(NamedTuple):
    inputs: tuple[Floats, ...]
    """What the stage's module takes; the normalised image is first."""
    mask: Floats
    """(1, H, W) in 0..1, at the size of the result."""
    number: int


class Samples(data.Dataset[Sample]):
    """Each is a pure function of the seed and its `Key`, so that any run can be replayed."""

    def __init__(self, count: int, recipe: Recipe, training: bool) -> None:
        self.count, self.seed = count, recipe.seed
        self.augment = training and recipe.data.augment

    def __len__(self) -> int:
        return self.count

    def make_random(self, key: Key) -> Generator:
        epoch, index = key
        return np.random.default_rng([self.seed, epoch, index] if self.augment else [index])


@dataclass(frozen=True)
class Stage:
    """Epochs that train the same layers on the same samples, with an optimiser of their own."""

    epochs: range
    training: Samples
    validation: Mapping[str, Samples]
    """By the name that their scores get."""
    loss: Loss
    select: Callable[[nn.Module], nn.Module]
    """From the network to a module that takes a sample's inputs. It freezes what is to stay."""
    gives_result: bool = True
    """Whether the network is fit for use after one of these epochs."""


class Start(NamedTuple):
    """The model that a recipe's `start_from` names."""

    path: Path
    card: Card


class Task(ABC):
    recipe_type: ClassVar[type[Recipe]] = Recipe
    """A subclass of it adds the task's own keys."""

    def __init__(self, recipe: Recipe, machine: Machine) -> None:
        self.recipe, self.machine = recipe, machine
        self.loss: Loss = require_part("loss", recipe.loss)

    def split(self, datasets: Sequence[Dataset]) -> Splits:
        return split_scenes(datasets, self.recipe)

    def load_start(self, network: nn.Module, start: Start) -> None:
        """Give the network the starting model's weights, or refuse them, before any slow work."""
        load_tensors(network, read_tensors(start.path), start.path)

    @abstractmethod
    def prepare(self, network: nn.Module, splits: Splits, start: Start | None) -> list[Stage]:
        """Do any slow work that comes before the epochs. `start` is given only to a new run."""


def to_target(mask: Pixels, side: int) -> Floats:
    """A uint8 mask as a sample holds it."""
    return to_unit(resize(mask, (side, side)))[None]
