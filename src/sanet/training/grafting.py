"""Move a trained head onto another frozen backbone."""

from collections.abc import Sequence

import torch
from torch import Tensor

from sanet.io.picture import evenly
from sanet.models.preprocess import normalised
from sanet.progress import tracked
from sanet.training.cache import Cached
from sanet.training.encoders import Encode

PROJECTION = "head.project.1.0.weight"
"""The one tensor whose shape depends on the backbone."""
VARIATIONS = 300
EVERY = 5
"""Neighbouring tokens say much the same."""
RIDGE = 0.01


def projection(encode: Encode, weights: Tensor, cache: Sequence[Cached]) -> Tensor:
    """What best gives, from cached tokens, what `weights` make of the old backbone's."""
    old, tokens, wanted = weights.flatten(1), [], []
    chosen = set(evenly(len(cache), VARIATIONS))
    for index in tracked(chosen, "Moving the head", len(chosen)):
        levels, steps = cache[index].tokens()
        tokens.append(torch.from_numpy(levels.reshape(-1, len(steps))[::EVERY] * steps))
        old_tokens = torch.from_numpy(encode(normalised(cache[index].picture("image"))))
        wanted.append((old @ old_tokens.flatten(1)).T[::EVERY])
    inputs = torch.cat(tokens)
    gram = inputs.T @ inputs
    gram.diagonal().add_(RIDGE * gram.diagonal().median())
    return torch.linalg.solve(gram, inputs.T @ torch.cat(wanted)).T[..., None, None]
