"""Scores on the validation scenes, at the network's own size."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from lightning.fabric import Fabric
from torch import Tensor, distributed, nn

from sanet.metrics import score_map
from sanet.training.batches import Batches
from sanet.training.task import Key, Samples

EXAMPLES = 4


class Example(NamedTuple):
    """A scene for the log's pictures, each (C, h, w)."""

    image: Tensor
    mask: Tensor
    saliency: Tensor


@torch.no_grad()
def validate(
    fabric: Fabric,
    module: nn.Module,
    sets: Mapping[str, Samples],
    load: Callable[[Samples, Sequence[Key]], Batches],
) -> tuple[dict[str, float], list[Example]]:
    """The mean S and MAE of each set that has scenes. All processes call it, and share the work."""
    module.eval()
    if fabric.world_size > 1:  # only the first process's batch norm statistics are saved
        for buffer in module.buffers():
            distributed.broadcast(buffer, 0)
    means: dict[str, float] = {}
    examples: list[Example] = []
    for name, samples in sets.items():
        scores = {}
        with load(samples, [(0, index) for index in range(len(samples))]) as batches:
            for inputs, masks, numbers in batches:
                with fabric.autocast():
                    maps = module(*inputs)[0].float().sigmoid().nan_to_num().cpu()
                batch = list(map(Example, inputs[0].cpu(), masks[:, :1].cpu(), maps))
                examples += batch[: EXAMPLES - len(examples)]
                for number, (_, mask, saliency) in zip(numbers.tolist(), batch, strict=True):
                    scores[number] = score_map(saliency[0], mask[0] > 0.5).scores
        if rows := _gather(scores, fabric.world_size):
            means["validation_scenes"] = len(rows)
            for key in ("s", "mae"):
                means[f"{name}_{key}"] = float(np.mean([row[key] for row in rows]))
    return means, examples


def average_s(scores: Mapping[str, float]) -> float:
    """The mean validation S; without validation all epochs tie, and the last one wins."""
    return float(np.mean([value for key, value in scores.items() if key.endswith("_s")] or [0]))


def round_for_card(scores: Mapping[str, float]) -> dict[str, float]:
    return {key: round(value, 4) for key, value in scores.items() if key.startswith("validation")}


def describe_change(before: Mapping[str, float], after: Mapping[str, float]) -> list[str]:
    lines = [f"Before and after, on {before['validation_scenes']:.0f} validation scenes:"]
    for name, title in (("validation", "with stacks"), ("validation_no_stack", "without stacks")):
        if f"{name}_s" in before:
            s, mae = (
                f"{before[key]:.4f} to {after[key]:.4f}" for key in (f"{name}_s", f"{name}_mae")
            )
            lines.append(f"  {title}: S {s}, MAE {mae}")
    if round_for_card(before) == round_for_card(after):
        lines.append("No epoch did better than the starting model, so that is the result.")
    return lines


def _gather(scores: dict[int, dict[str, float]], processes: int) -> list[dict[str, float]]:
    """All processes' scores, in the scenes' order."""
    parts = [scores] * processes
    if processes > 1:
        distributed.all_gather_object(parts, scores)
    whole = {number: row for part in parts for number, row in part.items()}
    return [whole[number] for number in sorted(whole)]
