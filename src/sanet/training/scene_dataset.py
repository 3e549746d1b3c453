"""Any data set as a torch Dataset, for a training loop of your own."""

from typing import Any

import numpy as np
import torch
from torch.utils import data

from sanet.datasets import Dataset
from sanet.models.families import Family, Paper
from sanet.training.samples import scene_arrays


class SceneDataset(data.Dataset[dict[str, Any]]):
    """Gives "name", "image" (3, S, S), "stack" (3, 12, s, s) and "mask" (1, S, S) in 0..1.

    `model` is the side S of the paper's input, or a card's `architecture`. A scene without a stack
    gets a simulated one with `simulate`, and otherwise a black one.
    """

    def __init__(
        self,
        dataset: Dataset,
        model: int | Family = 352,
        augment: bool = False,
        simulate: bool = False,
    ) -> None:
        dataset.require_masks()
        self.entries, self.augment, self.simulate = dataset.entries, augment, simulate
        self.family = Paper(input_size=model) if isinstance(model, int) else model

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, index: int) -> dict[str, Any]:
        entry = self.entries[index]
        # A DataLoader seeds torch anew for each worker and epoch.
        random = np.random.default_rng(int(torch.randint(2**62, ())) if self.augment else index)
        arrays = scene_arrays(entry, self.family, self.augment, self.simulate, random)
        tensors = zip(("image", "stack", "mask"), map(torch.from_numpy, arrays), strict=True)
        return {"name": entry.name, **dict(tensors)}
