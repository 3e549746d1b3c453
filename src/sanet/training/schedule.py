"""The learning rate, as a pure function of how far the run has come."""

import math
from collections.abc import Sequence

from sanet.training.recipe import Optimiser

WARM_UP = 0.05


def compute_learning_rate(
    optimiser: Optimiser, stage: range, epochs_done: float, epoch_losses: Sequence[float]
) -> float:
    """`stage` holds the epochs of the stage in hand, each of which has a cycle of its own."""
    match optimiser.schedule:
        case "steps":
            factor = 0.1 ** (epochs_done // optimiser.step_epochs)
        case "plateau":
            factor = 0.9 ** _count_stalls(epoch_losses, optimiser.patience)
        case "one-cycle":
            share = (epochs_done - stage.start) / len(stage)
            factor = min(0.04 + share / WARM_UP, (1 + math.cos(math.pi * share)) / 2)
    return optimiser.learning_rate * factor


def _count_stalls(losses: Sequence[float], patience: int) -> int:
    """How often `patience` epochs in a row brought no new lowest loss."""
    lowest, waited, stalls = math.inf, 0, 0
    for loss in losses:
        waited = 0 if loss < lowest else waited + 1
        lowest = min(lowest, loss)
        if waited and waited % patience == 0:
            stalls += 1
    return stalls
