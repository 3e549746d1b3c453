"""Train a recipe on data sets, or carry on where its run stopped."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import torch

from sanet.datasets import Dataset
from sanet.models import hub
from sanet.models.card import Card
from sanet.models.files import read_card
from sanet.nn.storage import find_torch_model
from sanet.progress import log
from sanet.training import signals
from sanet.training.checkpoint import Checkpoint
from sanet.training.loop import Loop
from sanet.training.machine import Machine, is_first_process
from sanet.training.processes import launch
from sanet.training.recipe import Recipe
from sanet.training.run import Run
from sanet.training.splits import Splits
from sanet.training.task import Start, Task
from sanet.training.tasks import choose_task


def train(
    recipe: Recipe, datasets: Sequence[Dataset], output: str | Path, machine: Machine | None = None
) -> Path:
    """Train a recipe on data sets, or carry on where its run stopped.

    Parameters
    ----------
    recipe : Recipe
    datasets : sequence of Dataset
        Validation scenes are drawn from these.
    output : str or Path
        The run's folder.
    machine : Machine, optional

    Returns
    -------
    Path
        The run's result, model.safetensors.

    Raises
    ------
    SanetError
        If the data do not suit the recipe, the folder holds another run, the loss is not finite, or
        a signal has stopped the run, which is then saved.

    Examples
    --------
    >>> recipe, dataset = sanet.load_recipe("mine.toml"), sanet.open_dataset("shapes/")
    >>> sanet.train(recipe, [dataset], "run").as_posix()
    'run/model.safetensors'
    """
    machine, run = machine or Machine(), Run(Path(output))
    machine = replace(machine, cache=Path(machine.cache or run.folder / "cache"))
    recipe = run.adapt_recipe(recipe)
    machine.require_able(recipe)
    task = choose_task(recipe.model)(recipe, machine)
    splits = task.split(datasets)
    lock = run.lock() if is_first_process() else nullcontext()
    with signals.handle(signals.pass_on), lock, hub.use_folder(machine.backbones):
        _train_in_folder(task, splits, run)
    return run.result


def _train_in_folder(task: Task, splits: Splits, run: Run) -> None:
    recipe, is_new = task.recipe, not run.checkpoint.exists()
    torch.manual_seed(recipe.seed)
    network = recipe.model.build(pretrained=recipe.pretrained and not recipe.start_from)
    start = _find_start(recipe)
    if start and is_new:
        task.load_start(network, start)
    card = _make_card(recipe, splits, run, start)
    run.claim(recipe, splits)
    if is_new and run.result.exists():
        log.info("%s has finished already, and has no checkpoint to go on from", run.folder)
        return

    progress = Checkpoint.read(run.checkpoint).progress
    if progress.epoch >= recipe.epochs:
        log.info("%s has finished already", run.folder)
    else:
        log.info("Training on %s", card.training_data)
        if progress.epoch or progress.batch:
            log.info("Resuming in epoch %d, after step %d", progress.epoch + 1, progress.batch)
        stages = task.prepare(network, splits, start if is_new else None)
        loop = Loop(recipe, task.machine, run, card, stages)
        launch(loop.train, network, recipe, task.machine, has_plugin=bool(card.plugin))

    if is_first_process():
        run.finish(recipe.epochs)


def _find_start(recipe: Recipe) -> Start | None:
    if not recipe.start_from:
        return None
    path = find_torch_model(recipe.start_from)
    return Start(path, read_card(path))


def _make_card(recipe: Recipe, splits: Splits, run: Run, start: Start | None) -> Card:
    """It says what the model has seen, in this run and before."""
    history = (
        f"{len(splits.training)} scenes, with {len(splits.validation)} more for validation, "
        f"from {'; '.join(splits.sources)}"
    )
    held_out = splits.held_out
    seen = {entry.identity() for entry in splits.training + splits.validation + splits.unlabelled}
    if start:
        history += f"; before that: {start.card.training_data}"
        held_out = start.card.held_out | held_out
        seen |= set(start.card.seen.split())
    facts = {"training_data": history, "held_out": held_out, "seen": " ".join(sorted(seen))}
    return recipe.model.make_card(run.folder.resolve().name).model_copy(update=facts)
