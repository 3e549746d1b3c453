"""The learning rate, as a pure function of how far the run has come."""

import math
from collections.abc import Sequence

from sanet.training.recipe import Recipe
from sanet.training.stages import stage_at

WARM_UP = 0.05


def learning_rate(recipe: Recipe, epochs_done: float, epoch_losses: Sequence[float]) -> float:
    optimiser = recipe.optimiser
    match optimiser.schedule:
        case "steps":
            factor = 0.1 ** (epochs_done // optimiser.step_epochs)
        case "plateau":
            factor = 0.9 ** _stalls(epoch_losses, optimiser.patience)
        case "one-cycle":
            epochs = stage_at(recipe, int(epochs_done)).epochs
            share = (epochs_done - epochs.start) / len(epochs)
            factor = min(0.04 + share / WARM_UP, (1 + math.cos(math.pi * share)) / 2)
    return optimiser.learning_rate * factor


def _stalls(losses: Sequence[float], patience: int) -> int:
    """How often `patience` epochs in a row brought no new lowest loss."""
    lowest, waited, stalls = math.inf, 0, 0
    for loss in losses:
        waited = 0 if loss < lowest else waited + 1
        lowest = min(lowest, loss)
        stalls += waited > 0 and waited % patience == 0
    return stalls
