"""Any data set as a torch Dataset, for a training loop of your own."""

from typing import Any

import numpy as np
import torch
from torch.utils import data

from sanet.datasets import Dataset
from sanet.models.settings import Architecture
from sanet.nn.config import configure
from sanet.training.end_to_end.samples import read_scene


class SceneDataset(data.Dataset[dict[str, Any]]):
    """A data set as a torch Dataset, for a training loop of your own.

    Each item has "name", "image" (3, S, S), "stack" (3, 12, s, s), and "mask" (1, S, S) in 0..1.

    Parameters
    ----------
    dataset : Dataset
    model : int or Architecture
        The side S of the paper's input; or a card's `architecture`, for that model's input.
    augment : bool
        Whether to apply the paper's augmentation, drawn from torch's seed.
    simulate : bool
        Whether a scene without a stack gets a simulated one, and not a black one.

    Raises
    ------
    SanetError
        If a scene has no mask.

    Examples
    --------
    >>> sanet.SceneDataset(sanet.open_dataset("shapes/"), 64)[0]["stack"].shape
    torch.Size([3, 12, 64, 64])
    """

    def __init__(
        self,
        dataset: Dataset,
        model: int | Architecture = 352,
        augment: bool = False,
        simulate: bool = False,
    ) -> None:
        dataset.require_masks()
        self.entries, self.augment, self.simulate = dataset.entries, augment, simulate
        if isinstance(model, int):
            model = Architecture(kind="paper", input_size=model)
        self.model = configure(model)

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, index: int) -> dict[str, Any]:
        entry = self.entries[index]
        # A DataLoader seeds torch anew for each worker and epoch.
        random = np.random.default_rng(int(torch.randint(2**62, ())) if self.augment else index)
        arrays = read_scene(entry, self.model, random, self.augment, self.simulate)
        image, stack, mask = map(torch.from_numpy, arrays)
        return {"name": entry.name, "image": image, "stack": stack, "mask": mask}
