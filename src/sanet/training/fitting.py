"""One stage of a run in Lightning's hands, and how a signal or a fault ends it."""

import multiprocessing
import os
import signal
import warnings
from typing import Any

import torch
from lightning.pytorch import Trainer
from lightning.pytorch.plugins import environments

from sanet.errors import SanetError
from sanet.models import plugins
from sanet.nn.devices import torch_device
from sanet.training.keeper import Keeper, quieten_lightning
from sanet.training.machine import Machine, launched
from sanet.training.module import Learner


def fit(learner: Learner, keeper: Keeper, machine: Machine) -> None:
    recipe, device, parallel = learner.recipe, torch_device(machine.device), machine.processes > 1
    strategy = "ddp" if launched() > 1 else "ddp_spawn"
    if plugins.registered(*recipe.model.part):
        strategy += "_find_unused_parameters_true"
    quieten_lightning()
    trainer = Trainer(
        accelerator=device.type,
        devices=machine.devices if parallel or device.index is None else [device.index],
        num_nodes=machine.nodes,
        strategy=strategy if parallel else "auto",
        plugins=[_cluster()],
        sync_batchnorm=parallel and device.type == "cuda",
        precision=machine.precision(recipe),
        max_epochs=learner.stage.epochs.stop - learner.progress.epoch,
        accumulate_grad_batches=recipe.accumulate,
        gradient_clip_val=recipe.optimiser.clip_value or None,
        gradient_clip_algorithm="value",
        benchmark=device.type == "cuda",
        callbacks=[keeper],
        limit_val_batches=None if learner.validation_samples else 0,
        reload_dataloaders_every_n_epochs=1,
        use_distributed_sampler=False,
        num_sanity_val_steps=0,
        # Under SLURM, Lightning would resume from any checkpoint of its own that lay here.
        default_root_dir=keeper.run.folder / "tensorboard",
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")
        try:
            trainer.fit(learner.train())
        except (SanetError, torch.multiprocessing.ProcessRaisedException) as error:
            # A loader's or a device's process sends its error wrapped in its traceback.
            last_line = str(error).strip().rpartition("\n")[2]
            kind, _, message = last_line.partition(": ")
            if kind in ("sanet.errors.SanetError", "OSError", "PermissionError"):
                raise SanetError(message) from None
            raise


def pass_on(number: int, _: Any) -> None:
    """A signal to stop: the processes that train get to save, and any other work just ends."""
    if not (children := multiprocessing.active_children()):
        raise SanetError(f"stopped by {signal.Signals(number).name}; the same command resumes")
    for child in children:
        assert child.pid
        os.kill(child.pid, number)


def _cluster() -> environments.ClusterEnvironment:
    if launched() == 1:
        return environments.LightningEnvironment()
    if environments.TorchElasticEnvironment.detect():
        return environments.TorchElasticEnvironment()
    return environments.SLURMEnvironment(auto_requeue=False)
