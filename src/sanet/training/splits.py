"""Which scenes train, which validate, and which are left for the test."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from sanet.datasets import Dataset, Entry
from sanet.errors import Remedy, SanetError, join_names
from sanet.training.recipe import Recipe

SPLIT_SEED = 0
"""Fixed, so that runs with different seeds are judged on the same scenes."""


@dataclass
class Splits:
    training: list[Entry] = field(default_factory=list)
    validation: list[Entry] = field(default_factory=list)
    unlabelled: list[Entry] = field(default_factory=list)
    """Scenes with a stack or a depth map but no mask, which the model labels as it trains."""
    held_out: dict[str, list[str]] = field(default_factory=dict)
    """For each data set whose split we drew, the names of its test scenes."""
    sources: list[str] = field(default_factory=list)
    """Each data set in words, for the card."""


def split_scenes(
    datasets: Sequence[Dataset], recipe: Recipe, takes_unlabelled: bool = False, copies: int = 1
) -> Splits:
    """`copies` is how many samples each training scene gives."""
    splits, pool = Splits(), []
    for dataset in datasets:
        if takes_unlabelled and _is_unlabelled(dataset):
            splits.unlabelled += dataset
            splits.sources.append(f"{dataset.name} ({len(dataset)} more scenes, model-labelled)")
            continue
        _require_usable(dataset, recipe)
        entries = list(dataset)
        count = recipe.data.draw.get(dataset.name, len(entries))
        if not dataset.split and count < len(entries):
            entries, rest = draw_entries(entries, count)
            splits.held_out[dataset.name] = [entry.name for entry in rest]
        pool += entries
        splits.sources.append(_describe(dataset, entries))
    pool = list({entry.files[0].resolve(): entry for entry in pool}.values())
    if 0 < recipe.data.limit < len(pool):
        pool = draw_entries(pool, recipe.data.limit)[0]
    share, least = recipe.data.validation, recipe.data.least_validation
    if share and least > 1 and len(pool) < 2 * least:
        raise SanetError(
            f"{len(pool)} scenes are too few to tell whether training helps",
            f"give {2 * least} or more, or lower data.least_validation",
        )
    count = max(least, round(share * len(pool))) if share else 0
    splits.validation, splits.training = draw_entries(pool, count)
    splits.training = _draw_share(splits.training, recipe.data.share)
    splits.unlabelled = _draw_share(splits.unlabelled, recipe.data.share)
    if len(splits.training) * copies < recipe.batch_size:
        raise SanetError(
            f"{len(splits.training)} training scenes with masks do not fill a batch of "
            f"{recipe.batch_size}",
            "add scenes or lower batch_size",
        )
    return splits


def draw_entries(entries: Sequence[Entry], count: int) -> tuple[list[Entry], list[Entry]]:
    """`count` entries at random, and the rest, both in their old order."""
    # RandomState's stream is frozen across NumPy releases.
    chosen = set(np.random.RandomState(SPLIT_SEED).permutation(len(entries))[:count].tolist())
    return (
        [entry for index, entry in enumerate(entries) if index in chosen],
        [entry for index, entry in enumerate(entries) if index not in chosen],
    )


def _draw_share(entries: Sequence[Entry], share: float) -> list[Entry]:
    return draw_entries(entries, round(share * len(entries)))[0]


def _is_unlabelled(dataset: Dataset) -> bool:
    return all((entry.stack or entry.depth) and not entry.mask for entry in dataset)


def _require_usable(dataset: Dataset, recipe: Recipe) -> None:
    dataset.require_masks()
    bare = [entry.name for entry in dataset if not entry.stack]
    if bare and recipe.model.reads_stack and not recipe.data.simulate:
        raise SanetError(
            f"{dataset.root}: {len(bare)} scenes have no stack ({join_names(bare, 5)})",
            "give --set data.simulate=true",
            Remedy("leave them out with", "--list"),
        )


def _describe(dataset: Dataset, entries: Sequence[Entry]) -> str:
    bare = sum(not entry.stack for entry in entries)
    remarks = [f"{len(entries)} scenes", *dataset.notes]
    if bare:
        remarks.append(f"{bare} without a captured stack")
    return f"{dataset.name} ({', '.join(remarks)})"
