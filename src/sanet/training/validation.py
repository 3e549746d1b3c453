"""Scores on the validation scenes, at the network's own size."""

from collections.abc import Iterable, Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import default_collate

from sanet.metrics import score_map
from sanet.progress import tracked
from sanet.training.samples import Samples

Scored = dict[tuple[str, int], dict[str, float]]
"""By the name of a set of samples, and a scene's number."""


def maps_of(network: nn.Module, samples: Samples, inputs: list[Tensor]) -> Tensor:
    return samples.outputs(network, inputs)[0].float().sigmoid().nan_to_num().cpu()


def scores_of(saliency: Tensor, mask: Tensor) -> dict[str, float]:
    return score_map(saliency[0], mask[0] > 0.5).scores


def summary(scored: Scored, names: Iterable[str]) -> dict[str, float]:
    means: dict[str, float] = {}
    for name in names:
        rows = [scored[key] for key in sorted(scored) if key[0] == name]
        means["validation_scenes"] = len(rows)
        means |= {f"{name}_{key}": float(np.mean([r[key] for r in rows])) for key in ("s", "mae")}
    return means


@torch.no_grad()
def validated(
    network: nn.Module, validation: Mapping[str, Samples], device: torch.device
) -> dict[str, float]:
    """Outside a run's epochs, in one process."""
    network.to(device).eval()
    scored: Scored = {}
    for name, samples in validation.items():
        for number in tracked(range(len(samples)), "Scoring the start", len(samples)):
            inputs, masks, _ = default_collate([samples[0, number]])
            maps = maps_of(network, samples, [each.to(device) for each in inputs])
            scored[name, number] = scores_of(maps[0], masks[0])
    network.cpu()
    return summary(scored, validation)


def merit(scores: Mapping[str, float]) -> float:
    """The mean validation S; without validation all epochs tie, and the last one wins."""
    return float(np.mean([value for key, value in scores.items() if key.endswith("_s")] or [0]))


def for_card(scores: Mapping[str, float]) -> dict[str, float]:
    return {key: round(value, 4) for key, value in scores.items() if key.startswith("validation")}


def before_and_after(before: Mapping[str, float], after: Mapping[str, float]) -> list[str]:
    lines = [f"Before and after, on {before['validation_scenes']:.0f} validation scenes:"]
    for name, title in (("validation", "with stacks"), ("validation_no_stack", "without stacks")):
        if f"{name}_s" in before:
            s, mae = (
                f"{before[key]:.4f} to {after[key]:.4f}" for key in (f"{name}_s", f"{name}_mae")
            )
            lines.append(f"  {title}: S {s}, MAE {mae}")
    if for_card(before) == for_card(after):
        lines.append("No epoch did better than the starting model, so that is the result.")
    return lines
