"""Samples in batches, from loader processes if there are any."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from typing import Any

import cv2
from lightning.fabric import Fabric
from torch.utils.data import DataLoader, Dataset, default_collate

from sanet.errors import SanetError
from sanet.training import signals
from sanet.training.task import Key, Samples

Batches = AbstractContextManager[Iterator[Any]]
"""Leaving it ends the loader processes, which ignore signals and would outlast a stopped run."""


def load_batches(
    fabric: Fabric, samples: Samples, keys: Sequence[Key], size: int, workers: int
) -> Batches:
    """This process's share of the `keys`, as samples of `size` stacked tensors on its device."""
    own = keys[fabric.global_rank :: fabric.world_size]
    loader = DataLoader(
        _Collated(samples),
        batch_size=None,
        sampler=[own[first : first + size] for first in range(0, len(own), size)],
        num_workers=workers,
        pin_memory=fabric.device.type == "cuda",
        worker_init_fn=_start_loader,
    )
    return closing(_deliver(fabric, loader))


def _deliver(fabric: Fabric, loader: DataLoader[Any]) -> Generator[Any, None, None]:
    for batch in loader:
        if isinstance(batch, Exception):
            raise batch
        yield fabric.to_device(batch)


class _Collated(Dataset[Any]):
    def __init__(self, samples: Samples) -> None:
        self.samples = samples

    def __getitem__(self, keys: Sequence[Key]) -> Any:
        try:
            return default_collate([self.samples[key] for key in keys])
        except (SanetError, OSError) as error:
            return error  # if a loader process raised it, only its traceback's text would arrive


def _start_loader(_: int) -> None:
    # A signal reaches the whole job, but a loader must last until its run has saved.
    signals.ignore()
    cv2.setNumThreads(0)
