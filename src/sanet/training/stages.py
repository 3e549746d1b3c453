"""A run's stages: which epochs train which part of the network."""

from typing import Literal, NamedTuple

from sanet.training.recipe import Recipe


class Stage(NamedTuple):
    part: Literal["whole", "photograph", "stack"]
    """All that can be trained; what drafts a map from the photograph; or all that follows it."""
    epochs: range


def stage_at(recipe: Recipe, epoch: int) -> Stage:
    """The stage of an epoch, counted from 0. The last epoch always trains the decoder."""
    share = recipe.photograph_share * recipe.model.photograph_first
    turn = min(round(share * recipe.epochs), recipe.epochs - 1)
    if epoch < turn:
        return Stage("photograph", range(turn))
    return Stage("stack" if turn else "whole", range(turn, recipe.epochs))
