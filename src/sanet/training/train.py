"""Train a recipe on data sets, or carry on where its run stopped."""

import logging
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from lightning.pytorch import Trainer
from lightning.pytorch.plugins.environments import SLURMEnvironment, TorchElasticEnvironment
from torch import nn

from sanet.datasets import Dataset
from sanet.errors import SanetError
from sanet.inference.torch_engine import torch_device
from sanet.io.card import Card, CompactArchitecture
from sanet.nn import CompactSANet, storage
from sanet.progress import log
from sanet.training.cache import ViewCache
from sanet.training.keeper import Keeper
from sanet.training.module import Learner
from sanet.training.recipe import Data, Precision, Recipe
from sanet.training.run import Run
from sanet.training.samples import CachedSamples, Samples, SceneSamples
from sanet.training.splits import Splits, split_scenes


@dataclass(frozen=True)
class Machine:
    """Where and how a run executes. Unlike its recipe, this may change when it resumes."""

    device: str = "auto"
    devices: int = 1
    nodes: int = 1
    workers: int | None = None
    """Loader processes for each device; by default none on a CPU, and up to 8 for a GPU."""
    checkpoint_seconds: float = 300
    cache: Path | None = None
    backbones: Path | None = None


def train(
    recipe: Recipe, datasets: Sequence[Dataset], output: str | Path, machine: Machine | None = None
) -> Path:
    """Returns the run's result, `output`/model.safetensors."""
    machine, run = machine or Machine(), Run(Path(output))
    recipe, device = run.as_begun(recipe), torch_device(machine.device)
    _require_even_shares(recipe, machine)
    splits = split_scenes(datasets, recipe)
    network, card = _starting_point(recipe, splits, run, machine)
    run.claim(recipe, splits)
    if run.result.exists():
        log.info("%s has finished already", run.folder)
        return run.result
    progress, states = run.restore()
    if states:
        network.load_state_dict(network.state_dict() | states.pop("network"))
        log.info("Resuming in epoch %d, after step %d", progress.epoch + 1, progress.batch)
    log.info("Training on %s", card.training_data)
    if progress.epoch < recipe.epochs:
        training, validation = _samples(network, recipe, splits, run, machine)
        learner = Learner(network, recipe, training, validation, progress, _workers(machine))
        _fit(learner, Keeper(run, card, states, machine.checkpoint_seconds), machine, device)
    if int(os.environ.get("RANK", os.environ.get("SLURM_PROCID", 0))) == 0:
        run.finish()
    return run.result


def _require_even_shares(recipe: Recipe, machine: Machine) -> None:
    shares = machine.devices * machine.nodes * recipe.accumulate
    if recipe.batch_size % shares:
        raise SanetError(
            f"batch_size {recipe.batch_size} does not divide among {shares} shares "
            "(devices x nodes x accumulate); set it to a multiple"
        )


def _starting_point(
    recipe: Recipe, splits: Splits, run: Run, machine: Machine
) -> tuple[nn.Module, Card]:
    torch.manual_seed(recipe.seed)
    network = storage.build_network(
        recipe.model, recipe.pretrained and not recipe.start_from, machine.backbones
    )
    history = (
        f"{len(splits.training)} scenes, with {len(splits.validation)} more for validation, "
        f"from {'; '.join(splits.sources)}"
    )
    held_out = splits.held_out
    if recipe.start_from:
        start, earlier = storage.load_network(recipe.start_from, machine.backbones)
        if not run.checkpoint.exists():
            tensors, expected = storage.own_tensors(start), storage.own_tensors(network)
            storage.require_same_tensors(tensors, expected, Path(recipe.start_from))
            network.load_state_dict(network.state_dict() | tensors)
        history += f"; before that: {earlier.training_data}"
        held_out = earlier.held_out | held_out
    card = storage.new_card(run.folder.resolve().name, recipe.model)
    return network, card.model_copy(update={"training_data": history, "held_out": held_out})


def _samples(
    network: nn.Module, recipe: Recipe, splits: Splits, run: Run, machine: Machine
) -> tuple[Samples, dict[str, Samples]]:
    training: Samples
    validation: dict[str, Samples]
    if isinstance(network, CompactSANet) and isinstance(recipe.model, CompactArchitecture):
        folder = machine.cache or run.folder / "cache"
        seen = ViewCache(folder, splits.training, recipe.model, recipe.data)
        unseen = ViewCache(folder, splits.validation, recipe.model, Data())
        device = torch_device(machine.device)
        half = _precision(recipe, device) == "bf16-mixed"
        for cache in (unseen, seen):
            cache.fill(network.backbone, device, _workers(machine), half)
        training = CachedSamples(seen, recipe, training=True)
        validation = {
            "validation": CachedSamples(unseen, recipe, training=False),
            "validation_no_stack": CachedSamples(unseen, recipe, training=False, with_stacks=False),
        }
    else:
        training = SceneSamples(splits.training, recipe, training=True)
        validation = {"validation": SceneSamples(splits.validation, recipe, training=False)}
    return training, validation if splits.validation else {}


def _precision(recipe: Recipe, device: torch.device) -> Precision:
    if recipe.precision != "auto":
        return recipe.precision
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return "bf16-mixed" if native else "32-true"


def _workers(machine: Machine) -> int:
    if machine.workers is not None:
        return machine.workers
    on_cpu = torch_device(machine.device).type == "cpu"
    return 0 if on_cpu else min(8, (os.cpu_count() or 1) // machine.devices)


def _fit(learner: Learner, keeper: Keeper, machine: Machine, device: torch.device) -> None:
    recipe, parallel = learner.recipe, machine.devices * machine.nodes > 1
    launched = machine.nodes > 1 or SLURMEnvironment.detect() or TorchElasticEnvironment.detect()
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    trainer = Trainer(
        accelerator=device.type,
        devices=machine.devices if parallel or device.index is None else [device.index],
        num_nodes=machine.nodes,
        strategy=("ddp" if launched else "ddp_spawn") if parallel else "auto",
        sync_batchnorm=parallel and device.type == "cuda",
        precision=_precision(recipe, device),
        max_epochs=recipe.epochs - learner.progress.epoch,
        accumulate_grad_batches=recipe.accumulate,
        gradient_clip_val=recipe.optimiser.clip_value or None,
        gradient_clip_algorithm="value",
        benchmark=device.type == "cuda",
        callbacks=[keeper],
        limit_val_batches=None if learner.validation_samples else 0,
        reload_dataloaders_every_n_epochs=1,
        use_distributed_sampler=False,
        num_sanity_val_steps=0,
        default_root_dir=keeper.run.folder,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")
        try:
            trainer.fit(learner.train())
        except torch.multiprocessing.ProcessRaisedException as error:
            _, ours, message = str(error).strip().rpartition("sanet.errors.SanetError: ")
            if ours:
                raise SanetError(message) from None
            raise
