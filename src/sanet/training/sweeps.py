"""Simulated stacks for training views, each uint8 (T, s, s, 3)."""

import numpy as np
from numpy.random import Generator

from sanet.io.card import Inputs
from sanet.optics.simulate import held, stage, sweep
from sanet.scene import Floats, Pixels, to_unit
from sanet.training.views import View

CLOSE_SHARE = 0.35
"""Of misleading sweeps: the clearest kind must sometimes mislead too."""


def staged(view: View, inputs: Inputs, random: Generator) -> Pixels:
    """The subject among other things, which may share its depth or be nearer."""
    image, mask = _small(view, inputs)
    return np.stack(sweep(image, stage(mask, random, view.staging), random, inputs.slices))


def close(view: View, inputs: Inputs, random: Generator) -> Pixels:
    """The subject alone near the lens."""
    image, mask = _small(view, inputs)
    return np.stack(sweep(image, held(mask, random), random, inputs.slices, clear=True))


def misleading(view: View, other: View, inputs: Inputs, random: Generator) -> Pixels:
    """The near layer has the outline of `other`'s subject, which nothing in the image has."""
    swept = close if random.random() < CLOSE_SHARE else staged
    return swept(View(view.image, other.mask, "apart"), inputs, random)


def _small(view: View, inputs: Inputs) -> tuple[Pixels, Floats]:
    image, mask, _ = view.resize(inputs.stack_size, inputs.stack_size)
    return np.asarray(image), to_unit(np.asarray(mask))
