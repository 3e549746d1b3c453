"""Train a recipe on data sets, or carry on where its run stopped."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import nn

from sanet.datasets import Dataset
from sanet.models.card import Card, new_card
from sanet.models.families import Family
from sanet.models.files import find_model, read_card
from sanet.nn import storage
from sanet.nn.devices import torch_device
from sanet.progress import log
from sanet.training import signals
from sanet.training.cache import Cached, fill_features, fill_sweeps
from sanet.training.cached_samples import CachedSamples
from sanet.training.encoders import encoder
from sanet.training.fitting import fit, pass_on
from sanet.training.grafting import PROJECTION, projection
from sanet.training.keeper import Keeper
from sanet.training.machine import Machine, is_first_process
from sanet.training.module import Learner
from sanet.training.plan import Planned, plan
from sanet.training.recipe import Data, Recipe
from sanet.training.run import Progress, Run
from sanet.training.samples import Samples, SceneSamples
from sanet.training.splits import Splits, split_scenes
from sanet.training.stages import Stage, stage_at
from sanet.training.validation import before_and_after, for_card, validated


def train(
    recipe: Recipe, datasets: Sequence[Dataset], output: str | Path, machine: Machine | None = None
) -> Path:
    """Returns the run's result, `output`/model.safetensors."""
    machine, run = machine or Machine(), Run(Path(output))
    recipe = run.as_begun(recipe)
    machine.require_able(recipe)
    splits = split_scenes(datasets, recipe)
    with signals.handled(pass_on), run.locked() if is_first_process() else nullcontext():
        _carry_out(recipe, splits, run, machine)
    return run.result


def _carry_out(recipe: Recipe, splits: Splits, run: Run, machine: Machine) -> None:
    network, card = _starting_point(recipe, splits, run, machine)
    run.claim(recipe, splits)
    progress, states = run.restore()
    if run.result.exists() and not states:
        log.info("%s has finished already, and has no checkpoint to go on from", run.folder)
        return
    if progress.epoch >= recipe.epochs:
        log.info("%s has finished already", run.folder)
    else:
        log.info("Training on %s", card.training_data)
        if progress.epoch or progress.batch:
            log.info("Resuming in epoch %d, after step %d", progress.epoch + 1, progress.batch)
    if recipe.start_from and not states and is_first_process():
        _take_over(network, card, recipe, splits, run, machine)
    remaining = range(progress.epoch, recipe.epochs)
    for stage in dict.fromkeys(stage_at(recipe, epoch) for epoch in remaining):
        # Spawned processes leave their work in the checkpoint alone.
        progress, states = run.restore()
        network.load_state_dict(network.state_dict() | states.pop("network", {}))
        _choose_trained(network, stage)
        training, validation = _samples(recipe, stage, splits, run, machine)
        learner = Learner(network, recipe, training, validation, progress, machine.loaders)
        fit(learner, Keeper(run, card, states, machine.checkpoint_seconds), machine)
    if is_first_process():
        run.finish(recipe.epochs)
        if start := run.restore()[0].start:
            for line in before_and_after(start, read_card(run.result).scores):
                log.info(line)


def _take_over(
    network: nn.Module, card: Card, recipe: Recipe, splits: Splits, run: Run, machine: Machine
) -> None:
    """The starting model is the best so far, until an epoch does better."""
    stage = stage_at(recipe, recipe.epochs - 1)
    training, validation = _samples(recipe, stage, splits, run, machine)
    path = find_model(recipe.start_from, ".safetensors")
    earlier = read_card(path)
    if earlier.frozen_backbone != card.frozen_backbone and isinstance(training, CachedSamples):
        side = training.recipe.model.input_size
        family = earlier.architecture.model_copy(update={"input_size": side})
        encode = encoder(family, recipe, machine)
        moved = projection(encode, load_file(path)[PROJECTION], training.cache)
        network.load_state_dict({PROJECTION: moved}, strict=False)
    scores = validated(network, validation, torch_device(machine.device))
    if scores:
        said = for_card(scores)
        log.info("The starting model: %s", ", ".join(f"{k} {v:g}" for k, v in said.items()))
        storage.save_network(network, card.model_copy(update={"scores": said}), run.best)
    run.save(Progress(start=scores), {"network": storage.own_tensors(network)})


def _starting_point(
    recipe: Recipe, splits: Splits, run: Run, machine: Machine
) -> tuple[nn.Module, Card]:
    torch.manual_seed(recipe.seed)
    network = recipe.model.build(recipe.pretrained and not recipe.start_from, machine.backbones)
    history = (
        f"{len(splits.training)} scenes, with {len(splits.validation)} more for validation, "
        f"from {'; '.join(splits.sources)}"
    )
    card, held_out = new_card(run.folder.resolve().name, recipe.model), splits.held_out
    seen = {entry.identity() for entry in splits.training + splits.validation + splits.unlabelled}
    if recipe.start_from:
        start, earlier = storage.load_network(recipe.start_from, machine.backbones)
        if not run.checkpoint.exists():
            tensors, expected = storage.own_tensors(start), storage.own_tensors(network)
            if card.frozen_backbone not in (None, earlier.frozen_backbone):
                tensors[PROJECTION] = expected[PROJECTION]
            storage.require_same_tensors(tensors, expected, Path(recipe.start_from))
            network.load_state_dict(network.state_dict() | tensors)
        history += f"; before that: {earlier.training_data}"
        held_out, seen = earlier.held_out | held_out, seen | set(earlier.seen.split())
    facts = {"training_data": history, "held_out": held_out, "seen": " ".join(sorted(seen))}
    return network, card.model_copy(update=facts)


def _choose_trained(network: Any, stage: Stage) -> None:
    if stage.part != "whole":
        network.head.requires_grad_(stage.part == "stack")
        for parameter in network.head.photograph_parameters():
            parameter.requires_grad_(stage.part == "photograph")


def _samples(
    recipe: Recipe, stage: Stage, splits: Splits, run: Run, machine: Machine
) -> tuple[Samples, dict[str, Samples]]:
    folder = machine.cache or run.folder / "cache"
    encoder_of = cache(partial(encoder, recipe=recipe, machine=machine))

    def cached(plans: list[Planned], family: Family) -> list[Cached]:
        variations = [Cached(folder, each, family) for each in plans]
        fill_features(variations, partial(encoder_of, family))
        return variations

    training: Samples
    validation: dict[str, Samples]
    if recipe.model.frozen_backbone:
        smaller = recipe.at_training_size()
        seen = cached(plan(splits.training + splits.unlabelled, recipe.data), smaller.model)
        unseen = cached(plan(splits.validation, Data()), recipe.model)
        if stage.part == "stack":
            seen = [each for each in seen if each.is_among(recipe.data.swept)]
        if stage.part != "photograph":
            fill_sweeps(seen + unseen)
        training = CachedSamples(seen, smaller, stage, training=True)
        validation = {
            name: CachedSamples(unseen, recipe, stage, training=False, with_stacks=with_stacks)
            for name, with_stacks in (("validation", True), ("validation_no_stack", False))
        }
    else:
        training = SceneSamples(splits.training, recipe, training=True)
        validation = {"validation": SceneSamples(splits.validation, recipe, training=False)}
    return training, validation if splits.validation else {}
