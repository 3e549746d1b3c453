"""Head transfer: move a trained head onto another frozen backbone, by least squares."""

from collections.abc import Sequence

import torch
from torch import Tensor

from sanet.io.picture import spread_indices
from sanet.models.preprocess import normalise
from sanet.progress import track
from sanet.training.compact.cache import Cached
from sanet.training.compact.encoder import Encoder

PROJECTION = "head.project.1.0.weight"
"""The one tensor whose shape depends on the backbone."""
VARIATIONS = 300
EVERY = 5
"""Neighbouring tokens say much the same."""
RIDGE = 0.01


def fit_projection(encoder: Encoder, weights: Tensor, cache: Sequence[Cached]) -> Tensor:
    """The layer that best gives, from cached tokens, what `weights` make of the `encoder`'s."""
    old, tokens, wanted = weights.flatten(1), [], []
    chosen = set(spread_indices(len(cache), VARIATIONS))
    for index in track(chosen, "Moving the head", len(chosen)):
        levels, steps = cache[index].read_tokens()
        tokens.append(torch.from_numpy(levels.reshape(-1, len(steps))[::EVERY] * steps))
        old_tokens = torch.from_numpy(encoder.encode(normalise(cache[index].read_picture("image"))))
        wanted.append((old @ old_tokens.flatten(1)).T[::EVERY])
    inputs = torch.cat(tokens)
    gram = inputs.T @ inputs
    gram.diagonal().add_(RIDGE * gram.diagonal().median())
    return torch.linalg.solve(gram, inputs.T @ torch.cat(wanted)).T[..., None, None]
